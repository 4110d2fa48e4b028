package scenarios

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"bothy.example/terminal/conformance/instance"
	"bothy.example/terminal/internal/testkit"
	"bothy.example/terminal/reference/device"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
)

func init() {
	register(openingSteps, "TM-T06", "TM-T07", "TM-T08", "TM-T09", "TM-T11", "TM-T12", "TM-T15", "TM-T17", "TM-T19", "TM-T20", "TM-T23")
}

// An opening is a host, the latest terminal on it, and the server's latest answer.
type opening struct {
	*world
	host     *instance.Host
	starts   string // a file to which each shell adds its process ID
	started  int    // the shells that the scenario has opened
	terminal *device.Attachment
	output   *bufio.Scanner
	shell    int // the process ID
	answer   error
}

func theOpening(w *world) *opening {
	o := part[opening](w)
	o.world = w
	return o
}

func openingSteps(sc stepper, w *world) {
	o := theOpening(w)
	sc.Step(`^a host(?: that is assigned to (\w+))?(?: and (is declared|finds that it is) the server's machine)?$`, o.addHost)
	sc.Step(`^(\w+) opens a terminal$`, o.open)
	sc.Step(`^(\w+) has a terminal$`, func(name string) { o.open(name); o.wantShell(name) })
	sc.Step(`^a shell runs as (\w+)$`, o.wantShell)
	sc.Step(`^the device detaches$`, o.detach)
	sc.Step(`^(\w+) attaches$`, func(name string) { o.attach(w.instance().Person(name).Client) })
	sc.Step(`^(\w+) attaches without a step-up$`, func(name string) { o.attach(neverSteppingUp(w.instance().Person(name))) })
	sc.Step(`^the same shell answers$`, o.wantSameShell)
	sc.Step(`^the request succeeds$`, func() error { return o.answer })
	sc.Step(`^the answer is (\d+) (\w+)(?: with (\w+))?$`, o.wantProblem)
	sc.Step(`^the stream is closed with (\d+)(?: (\w+))?$`, o.wantStreamClosed)
	sc.Step(`^the session is detached$`, func() { o.await(api.SessionDetached) })
	sc.Step(`^the session ends with (\w+), and its shell is gone$`, o.wantEnd)
	sc.Step(`^nothing has started, and the denial is in the audit with (\w+)$`, func(why string) {
		o.wantNoStart()
		o.wantRecord(o.started, 1, why)
	})
	sc.Step(`^no further shell has started$`, o.wantNoStart)
	sc.Step(`^the host's process is frozen$`, func() {
		o.host.Signal(syscall.SIGSTOP)
		w.T.Cleanup(func() { o.host.Signal(syscall.SIGCONT) })
	})
	sc.Step(`^the host's process runs again$`, func() { o.host.Signal(syscall.SIGCONT) })
}

func neverSteppingUp(p *instance.Person) *device.Client {
	return p.With(func(c *device.Config) { c.StepUp = nil })
}

func (o *opening) addHost(assignee, serverMachine string) {
	i := o.instance()
	o.starts = filepath.Join(o.T.TempDir(), "starts")
	options := instance.HostOptions{
		Commands:     map[string][]string{"counted": {"/bin/sh", "-c", `echo $$ >> "$0"; exec /bin/sh`, o.starts}},
		Assign:       map[*instance.Person]string{i.Owner(): "owner"},
		IsServerHost: serverMachine == "finds that it is",
		Confirm:      func(r *api.ConfirmHostRequest) { r.DeclaredServerHost = serverMachine == "is declared" },
		Wrap:         part[cluster](o.world).trust,
	}
	if assignee != "" {
		options.Assignee, options.Assign[i.Person("alice")], options.Assign[i.Person("bob")] = i.Person(assignee), "alice", "bob"
	}
	o.host = i.AddHost(options)
}

var countedShell = device.Options{Profile: "counted", Cols: 200, Rows: 24}

func (o *opening) open(name string) {
	ctx, cancel := context.WithTimeout(o.ctx, testkit.Patience)
	defer cancel()
	options := countedShell
	options.StepUp = true // so that a refusal is the server's, not one that the client foresees
	o.adopt(o.instance().Person(name).Open(ctx, o.host.ID, options))
}

func (o *opening) attach(client *device.Client) {
	ctx, cancel := context.WithTimeout(o.ctx, testkit.Patience)
	defer cancel()
	o.adopt(client.Attach(ctx, o.terminal.Session.ID, countedShell))
}

func (o *opening) adopt(a *device.Attachment, err error) {
	if o.answer = err; err == nil {
		o.terminal, o.output = a, bufio.NewScanner(a)
		o.T.Cleanup(a.Detach)
	}
}

func (o *opening) detach() {
	o.terminal.Detach()
	o.await(api.SessionDetached)
}

// readUntil returns the submatches of the first line that matches, or how the stream ended.
func (o *opening) readUntil(pattern string) ([]string, error) {
	defer time.AfterFunc(testkit.Patience, o.terminal.Detach).Stop()
	for want := regexp.MustCompile(pattern); o.output.Scan(); {
		if match := want.FindStringSubmatch(o.output.Text()); match != nil {
			return match[1:], nil
		}
	}
	return nil, errors.Join(o.output.Err(), io.EOF)
}

// identify has the shell say who it is. The mark keeps a replayed answer from counting.
func (o *opening) identify() (user string, pid int) {
	o.check(o.answer)
	mark := protocol.NewID()
	_, err := fmt.Fprintf(o.terminal, "echo %s $BOTHY_SESSION_USER $$ .\n", mark)
	o.check(err)
	match, err := o.readUntil(mark.String() + ` (\w+) (\d+) \.`)
	o.check(err)
	pid, _ = strconv.Atoi(match[1])
	return match[0], pid
}

func (o *opening) wantShell(name string) {
	var user string
	if user, o.shell = o.identify(); user != name {
		o.T.Fatalf("the shell runs as %s", user)
	}
	o.started++
	o.wantNoStart()
	o.await(api.SessionActive)
}

func (o *opening) wantSameShell() {
	if _, pid := o.identify(); pid != o.shell {
		o.T.Fatalf("process %d answers, not %d", pid, o.shell)
	}
}

func (o *opening) wantNoStart() {
	pids, _ := os.ReadFile(o.starts) // it is missing until a shell starts
	if n := len(strings.Fields(string(pids))); n != o.started {
		o.T.Fatalf("%d shells have started, want %d", n, o.started)
	}
}

func (o *opening) wantProblem(status int, code, reason string) {
	if p, ok := errors.AsType[*api.Problem](o.answer); !ok || p.Status != status || p.Code != code || p.Reason != reason {
		o.T.Fatalf("the answer is %v", o.answer)
	}
}

func (o *opening) wantStreamClosed(code int, reason string) {
	_, err := o.readUntil(`$.`) // matches nothing
	o.check(cutOffWith(err, code, reason))
}

func (o *opening) await(state api.SessionState) api.Session {
	return o.awaitSession(o.terminal.Session.ID, state)
}

func (o *opening) wantEnd(reason string) {
	if got := o.await(api.SessionClosed).CloseReason; string(got) != reason {
		o.T.Fatalf("the session ended with %s", got)
	}
	testkit.Eventually(o.T, "the shell to be gone", func() bool { return syscall.Kill(o.shell, 0) != nil })
}

// wantRecord checks how many sessions there are, and that each denied opening is audited with why.
func (o *opening) wantRecord(wantSessions, wantDenials int, why string) {
	sessions, err := o.instance().Owner().Sessions(o.ctx, nil)
	o.check(err)
	denials := o.audited("terminal.open", api.AuditDenied)
	if len(sessions) != wantSessions || len(denials) != wantDenials ||
		slices.ContainsFunc(denials, func(row api.AuditEntry) bool { return !strings.Contains(string(row.Detail), why) }) {
		o.T.Fatalf("sessions: %+v; denials: %+v", sessions, denials)
	}
}

// awaitCloseCode waits until a host has logged the code. The time and ports on a line could hold the same digits.
func (w *world) awaitCloseCode(h *instance.Host, code string) {
	logged := regexp.MustCompile(`[ =]` + code + `\b`)
	testkit.Eventually(w.T, "the host to log the close code "+code, func() bool { return logged.MatchString(h.Log.String()) })
}
