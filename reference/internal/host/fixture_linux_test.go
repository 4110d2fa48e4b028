package host_test

import (
	"bytes"
	"context"
	"errors"
	"log/slog"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"bothy.example/terminal/conformance/peer"
	"bothy.example/terminal/internal/testkit"
	"bothy.example/terminal/reference/internal/host"
	"bothy.example/terminal/reference/internal/host/asuser/ptyhelper"
	"bothy.example/terminal/reference/internal/host/config"
	"bothy.example/terminal/reference/internal/host/machine"
	"bothy.example/terminal/reference/internal/host/solo"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/frame"
	"bothy.example/terminal/reference/protocol/token"
)

// A rig is the real service, facing a scripted server and scripted checks.
type rig struct {
	*peer.HostServer
	t       *testing.T
	s       *peer.Script
	web     *httptest.Server
	options host.Options
	cancel  context.CancelFunc

	mu      sync.Mutex
	log     bytes.Buffer
	finding func(*machine.Verdict, machine.Situation)
	runs    []string // such as "full none"

	stopped bool // under the script's lock
	result  error
}

// script runs steps against a host that is neither paired nor started. Its
// profile prints its process ID, and then echoes.
func script(t *testing.T, steps func(*rig)) {
	t.Helper()
	r := &rig{t: t, s: peer.NewScript(context.Background(), testkit.Patience), cancel: func() {}}
	r.HostServer = peer.NewHostServer(r.s)
	r.SessionUser, r.Profile, r.web = "term-a", "echo", httptest.NewUnstartedServer(r.HostServer)
	c := config.Default()
	c.StateDir, c.SessionUsers = filepath.Join(t.TempDir(), "state"), []string{"term-a", "term-b"}
	c.Profiles = []config.Profile{command("echo", "stty raw -echo; printf '%s.' $$; exec cat")}
	r.options = host.Options{Config: c, Checks: r, Log: slog.New(slog.NewTextHandler(r, nil)), MinBackoff: 10 * time.Millisecond, MaxBackoff: time.Minute}
	defer r.web.Close()
	defer r.s.Close()
	if err := r.s.Run(func() { steps(r) }); err != nil || t.Failed() {
		t.Fatalf("%v\n%s\n%s", err, strings.Join(r.s.Wire(), "\n"), r.logged())
	}
}

func command(name, script string) config.Profile {
	return config.Profile{Name: name, DisplayName: name, Kind: protocol.KindCommand, Command: []string{"/bin/sh", "-c", script}}
}

func (r *rig) check(err error) {
	if err != nil {
		r.t.Helper()
		r.t.Error(err)
		r.s.Abort(err)
	}
}

func (r *rig) Write(p []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.log.Write(p)
}

func (r *rig) logged() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.log.String()
}

func (r *rig) Full(ctx context.Context, s machine.Situation) machine.Verdict {
	return r.verdict(ctx, "full", s)
}

func (r *rig) Quick(ctx context.Context, s machine.Situation) machine.Verdict {
	return r.verdict(ctx, "quick", s)
}

func (r *rig) verdict(ctx context.Context, kind string, s machine.Situation) machine.Verdict {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.runs = append(r.runs, kind+" "+string(s.LLMCredentials))
	v := solo.Machine{Config: r.options.Config}.Full(ctx, s)
	if v.Local = []byte(strings.Join(r.runs, ", ")); r.finding != nil {
		r.finding(&v, s)
	}
	return v
}

// find changes the verdicts from now on.
func (r *rig) find(finding func(*machine.Verdict, machine.Situation)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.finding = finding
}

func (r *rig) pair(server string) (string, error) {
	return host.Pair(r.t.Context(), host.PairOptions{Config: r.options.Config, ServerURL: server, Code: r.PairingCode, Dial: r.options.Dial})
}

// start pairs the host, unless the web server is already up, and runs it.
func (r *rig) start() {
	if r.web.URL == "" {
		r.web.Start()
		_, err := r.pair(r.web.URL)
		r.check(err)
	}
	ctx, cancel := context.WithCancel(r.t.Context())
	done := make(chan struct{})
	r.cancel = cancel
	r.t.Cleanup(func() { <-done })
	r.s.Update(func() { r.stopped = false })
	go func() {
		defer close(done)
		err := solo.Run(ctx, r.options)
		r.s.Update(func() { r.stopped, r.result = true, err })
	}()
}

func (r *rig) expectStop(want error) error {
	r.s.Wait("WSC-30", "the service to stop", func() bool { return r.stopped })
	if !errors.Is(r.result, want) {
		r.s.Fail("WSC-30", "another result", "%v, want %v", r.result, want)
	}
	return r.result
}

// A shell is a session of the profile echo.
type shell struct {
	*peer.Attachment
	id  protocol.ID
	pid string
}

// ask takes a session as far as its start frame.
func (r *rig) ask(id protocol.ID, att token.Att, user string) shell {
	attempt := r.NewAttempt(id, att)
	attempt.Claims["osu"] = user
	a := attempt.Expect("ADM-14", peer.Admitted)
	a.SendFrames(peer.Start(80, 24))
	return shell{Attachment: a, id: id}
}

func (r *rig) open(user string) shell {
	sh := r.ask(protocol.NewID(), token.Open, user)
	r.Control.ExpectStarted(sh.id)
	for !strings.HasSuffix(sh.pid, ".") {
		sh.pid += string(sh.NextFrame("FRM-6", "the process ID").Data)
	}
	return sh
}

func (sh shell) echoes() {
	sh.SendFrames(peer.Data("ping"))
	sh.ExpectData("FRM-6", "ping")
}

func (sh shell) expectReplay(want string) {
	sh.ExpectFrame("FRM-10", peer.Bare(frame.ReplayBegin))
	sh.ExpectData("FRM-10", want)
	sh.ExpectFrame("FRM-10", peer.Bare(frame.ReplayEnd))
}

func (sh shell) gone() bool {
	_, err := os.Stat("/proc/" + strings.TrimSuffix(sh.pid, "."))
	return err != nil
}

func (r *rig) expectGone(sh shell) {
	sh.AwaitClose("WSC-24", "the end of the data connection")
	testkit.Eventually(r.t, "the program to end", sh.gone)
}

func TestMain(m *testing.M) { ptyhelper.ReapIfAsked(); m.Run() }
