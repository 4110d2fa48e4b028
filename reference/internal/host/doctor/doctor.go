// Package doctor runs the host's eleven checks, HD1 to HD11. Separate accounts
// keep people apart; the checks confirm that the machine is set up that way.
package doctor

import (
	"context"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"bothy.example/terminal/reference/internal/host/account"
	"bothy.example/terminal/reference/internal/host/config"
	"bothy.example/terminal/reference/internal/host/location"
	"bothy.example/terminal/reference/internal/host/machine"
	"bothy.example/terminal/reference/protocol/message"
)

// parallelAccounts bounds how many copies of the coding agent are asked at once.
const parallelAccounts = 8

// A Doctor implements [machine.Checks] for the process of the service's user.
type Doctor struct {
	Config     config.Config
	ConfigPath string
	Program    string // the binary that the helpers run
	Helpers    machine.Caller
	// Expired asks root, who alone can read it, whether an account has expired. If it is nil, none has.
	Expired func(ctx context.Context, user string) (bool, error)

	// The rest is the outcome of the last full run.
	standing   []Finding
	serverHost []Finding
	located    bool // whether the server's address is known
	homes      []home

	mu     sync.Mutex // for what the launcher and the scans touch: people, and each one's Account and scan
	people []*person

	inquirers sync.Map // of *inquirer, by session user

	tries      *Doctor  // the one in force, if this is its trial
	metInTrial sync.Map // of *Finding, by session user
}

// A person is a session user that has passed HD1.
type person struct {
	account.Account
	inspection *inspection // nil until its helper has answered
	impostor   *Finding    // a wrong peer stays on record until the next full run
	scan       *scan
	expired    bool  // as root last said
	expiryErr  error // why root has not said it in the latest run; it needs Doctor.mu
	// These are renewed in every run.
	workdirs []config.Workdir
	findings []Finding
}

// Full implements [machine.Checks].
func (d *Doctor) Full(ctx context.Context, s machine.Situation) machine.Verdict {
	if runtime.GOOS != "linux" {
		return unproved()
	}
	d.renew(ctx, s)
	return d.run(ctx, s)
}

// Quick implements [machine.Checks].
func (d *Doctor) Quick(ctx context.Context, s machine.Situation) machine.Verdict {
	if runtime.GOOS != "linux" {
		return unproved()
	}
	d.refreshGroups()
	return d.run(ctx, s)
}

// Abandon ends the scans of a Doctor that will make no more runs.
func (d *Doctor) Abandon() {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, p := range d.people {
		p.scan.abandon()
		d.inquirerOf(p.Name).retire()
	}
}

// unproved fails closed on a platform whose checks no run has proved (HST-42).
func unproved() machine.Verdict {
	var findings []Finding
	for _, check := range message.Checks() {
		findings = append(findings, failure(check, codeNoPeerCheck, "bothy-host keeps accounts apart on Linux only"))
	}
	return judge(findings)
}

// renew forgets what the helpers have said, and runs the checks that need none of them.
func (d *Doctor) renew(ctx context.Context, s machine.Situation) {
	people, findings := d.checkUsers()
	d.mu.Lock()
	for _, p := range d.people {
		p.scan.abandon()
		d.inquirerOf(p.Name).renew()
	}
	d.people = people
	d.mu.Unlock()
	var unlisted []Finding
	d.homes, unlisted = d.foreignHomes(ctx, s.EverBound)
	d.standing = slices.Concat(findings, d.checkService(ctx), d.checkStateDir(), checkPtraceScope(), unlisted)
	d.located = false
}

// run is every run's share. Whatever a helper has not yet answered since the last full run is asked again.
func (d *Doctor) run(ctx context.Context, s machine.Situation) machine.Verdict {
	if !d.located && !s.Opening {
		d.serverHost, d.located = checkServerHost(ctx, s.ServerURL)
	}
	d.passOnImpostors()
	defer d.passOnImpostors()
	programs := d.checkPrograms(s.LLMCredentials)
	d.each(func(p *person) { d.inspect(ctx, p) })
	dropped := d.chooseWorkdirs()
	d.each(func(p *person) { d.watch(ctx, p, s, programs) })
	findings := slices.Concat(d.standing, d.checkLinger(), d.checkExpiry(ctx), d.serverHost, programs.findings, dropped, d.scanAll(ctx, s.Recheck))
	var users []machine.SessionUser
	for _, p := range d.people {
		findings = append(findings, p.findings...)
		users = append(users, machine.SessionUser{Name: p.Name, Workdirs: p.workdirs})
	}
	d.confineLogins(findings)
	v := judge(findings)
	v.Profiles, v.SessionUsers, v.ClaudeBin, v.SearchPath = programs.offered, users, programs.claudeBin, programs.searchPath
	return v
}

func (d *Doctor) each(f func(*person)) {
	var group errgroup.Group
	group.SetLimit(parallelAccounts)
	for _, p := range d.people {
		group.Go(func() error { f(p); return nil })
	}
	_ = group.Wait()
}

// refreshGroups only adds, because a running process keeps a group that its user has left.
func (d *Doctor) refreshGroups() {
	for _, p := range d.people {
		if now, err := account.Lookup(p.Name); err == nil {
			d.addGroups(p, now.Groups)
		}
	}
}

func (d *Doctor) addGroups(p *person, groups []uint32) {
	d.mu.Lock()
	defer d.mu.Unlock()
	p.Groups = slices.Compact(slices.Sorted(slices.Values(slices.Concat(p.Groups, groups))))
}

// Others returns the session users other than user.
func (d *Doctor) Others(user string) (others []location.User) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, p := range d.people {
		if p.Name != user {
			others = append(others, p.User)
		}
	}
	return others
}

// check applies the location rule against all session users.
func (d *Doctor) check(kind location.Kind, path string) location.Result {
	return location.Check(location.System{}, location.Query{Kind: kind, Path: path, Others: d.Others("")})
}
