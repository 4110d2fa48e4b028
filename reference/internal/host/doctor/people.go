package doctor

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"time"

	"bothy.example/terminal/reference/internal/host/boundary/probe"
	"bothy.example/terminal/reference/internal/host/location"
	"bothy.example/terminal/reference/internal/host/machine"
	"bothy.example/terminal/reference/internal/host/state"
	"bothy.example/terminal/reference/protocol"
)

const (
	callTimeout = 45 * time.Second
	maxGroups   = 1 << 16 // as in Linux
)

// An inspection is what a full run learns inside one account.
type inspection struct {
	findings []Finding
	workdirs map[int]location.ID
	logins   []Finding // of the latest run that reached the helper
}

// inspect is HD2, HD3, HD8, HD9 and part of HD10 for one session user.
func (d *Doctor) inspect(ctx context.Context, p *person) {
	if p.findings = nil; p.inspection != nil || p.impostor != nil {
		return
	}
	request := probe.InspectRequest{
		StateDir: d.Config.StateDir, KeyFile: filepath.Join(d.Config.StateDir, state.KeyFile), Workdirs: paths(d.Config.ClaudeWorkdirs[p.Name]),
	}
	for _, h := range d.homes {
		request.Homes = append(request.Homes, h.path)
	}
	in, ok := ask(ctx, d, p, probe.Inspect, request)
	if !ok {
		return
	}
	d.addGroups(p, in.Groups[:min(len(in.Groups), maxGroups)])
	found := d.checkGroups(p.User)
	if in.Sudo {
		found = append(found, hasSudo(p.Name))
	}
	if in.ReadsState { // HST-25
		found = append(found, failure(hd8, "helper_reads_state", "%s can read in %s", p.Name, request.StateDir).
			of(p.Name).at(request.StateDir).mend("chmod -R go= %s", request.StateDir))
	}
	if !in.Protected {
		found = append(found, failure(hd10, "helper_unprotected", "the helper of %s is open to debuggers", p.Name).of(p.Name).mend("bothy-host restart"))
	}
	for i, h := range d.homes { // HST-26
		if slices.Contains(in.Listable, i) {
			f := failure(hd9, codeForeignHome, "a session user can list %s", h.path).of(h.account).at(h.path).mend("chmod go= %s", h.path)
			f.former = h.former
			found = append(found, f)
		}
	}
	p.inspection = &inspection{findings: found, workdirs: in.Workdirs}
}

// ask makes a call, and records a failure as HD10's finding.
func ask[Request, Response any](ctx context.Context, d *Doctor, p *person, call probe.Call[Request, Response], request Request) (response Response, ok bool) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	err := errors.New("a helper does not serve root")
	if os.Geteuid() != 0 {
		response, err = call.Ask(ctx, d.Helpers, p.Name, request)
	}
	if errors.Is(err, machine.ErrPeerMismatch) { // HST-4
		p.impostor = impostor(p.Name, err)
	} else if err != nil {
		p.findings = append(p.findings, failure(hd10, codeUnreachable, "%v", err).of(p.Name).mend("bothy-host restart"))
	}
	return response, err == nil
}

func impostor(user string, err error) *Finding {
	f := failure(hd10, codePeerMismatch, "%v", err).of(user).mend("pkill -KILL -u %s; bothy-host restart", user)
	return &f
}

// watch is HD6 and HD11 for one session user, and gathers all of that user's findings.
func (d *Doctor) watch(ctx context.Context, p *person, s machine.Situation, programs *programs) {
	skipped := []string{hd6, hd11}
	if p.inspection != nil && p.impostor == nil {
		request := probe.WatchRequest{Locations: d.locations(p), Logins: s.LLMCredentials != protocol.LLMPersonal}
		if seen, ok := ask(ctx, d, p, probe.Watch, request); ok {
			skipped, p.inspection.logins = nil, nil
			if request.Logins {
				p.inspection.logins = d.judgeLoginFiles(p.Name, seen.LoginFiles, programs)
			}
			p.findings = append(p.findings, d.judgeLocations(p, seen)...)
		}
	}
	agent := d.inquire(ctx, p, s, programs, skipped == nil)
	if p.inspection == nil {
		skipped = append(skipped, hd3, hd8, hd9)
		p.findings = append(p.findings, d.checkGroups(p.User)...)
	} else {
		p.findings = slices.Concat(p.findings, p.inspection.findings, p.inspection.logins)
	}
	p.findings = append(p.findings, agent...) // after the files, since its remedy may remove one
	if p.impostor != nil {
		p.findings = append(p.findings, *p.impostor)
	}
	for _, check := range skipped {
		p.findings = append(p.findings, Finding{Check: check, Code: codeUnreachable, Account: p.Name})
	}
}

func (d *Doctor) locations(p *person) probe.Locations {
	return probe.Locations{Workdirs: paths(p.workdirs), Others: d.Others(p.Name)}
}

// judgeLocations is HD11 at a person's locations (HST-29).
func (d *Doctor) judgeLocations(p *person, seen probe.Observation) []Finding {
	findings := d.explain(hd11, codeSharedLocation, p.Name, seen.Faults)
	if !seen.HomeResolves {
		findings = append(findings, failure(hd11, "home_unresolvable", "%s finds no folder at %s", p.Name, p.Home).at(p.Home).
			mend("mkhomedir_helper %s 0077", p.Name))
	}
	return ofAccount(p.Name, findings)
}
