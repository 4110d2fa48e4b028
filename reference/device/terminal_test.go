//go:build linux

package device_test

import (
	"crypto/rand"
	"errors"
	"io"
	"strings"
	"sync/atomic"
	"testing"

	"bothy.example/terminal/internal/testkit"
	"bothy.example/terminal/reference/device"
	"bothy.example/terminal/reference/internal/demo"
	"bothy.example/terminal/reference/internal/host"
	"bothy.example/terminal/reference/internal/server/config"
	"bothy.example/terminal/reference/protocol/api"
)

var shell = device.TerminalOptions{Options: device.Options{Profile: demo.Profile, Cols: 80, Rows: 24}, RawReplay: true}

// behind starts an instance whose streams have the kind "stream" in n. So many of them are refused first.
func behind(t *testing.T, n *testkit.Network, refusals int32, scrollback int, script string) *demo.Demo {
	t.Helper()
	var streams atomic.Int32
	instance, err := demo.Start(t.Context(), demo.Options{
		Command: []string{"sh", "-c", script},
		Host:    func(o *host.Options) { o.Config.ScrollbackBytes = scrollback },
		Server: func(cfg *config.Config) {
			server := cfg.Server.Listen
			cfg.Server.PublicURL = "http://" + n.Listen(t, func(requestLine func() string) testkit.Route {
				if !strings.Contains(requestLine(), "/stream ") {
					return testkit.Route{To: server}
				} else if streams.Add(1) <= refusals {
					return testkit.Route{}
				}
				return testkit.Route{To: server, Kind: "stream"}
			})
		},
	})
	testkit.Check(t, err)
	t.Cleanup(instance.Close)
	return instance
}

func open(t *testing.T, instance *demo.Demo) *device.Terminal {
	t.Helper()
	terminal, err := instance.Client.OpenTerminal(t.Context(), instance.HostID, shell)
	testkit.Check(t, err)
	t.Cleanup(terminal.Detach)
	return terminal
}

func expect(t *testing.T, r io.Reader, want string) {
	t.Helper()
	got := make([]byte, len(want))
	if _, err := io.ReadFull(r, got); err != nil || string(got) != want {
		t.Fatalf("got %q and %v, want %q", got, err, want)
	}
}

// RES-7, RES-20
func TestACutFirstHandshakeLeadsBackToTheSameSession(t *testing.T) {
	t.Parallel()
	instance := behind(t, &testkit.Network{}, 2, 1<<20, "printf first; cat")
	expect(t, open(t, instance), "first")
	if sessions, err := instance.Client.Sessions(t.Context(), nil); len(sessions) != 1 {
		t.Errorf("there are %d sessions: %v", len(sessions), err)
	}
}

func TestAStreamThatNeverGetsThroughIsGivenUp(t *testing.T) {
	t.Parallel()
	_, err := open(t, behind(t, &testkit.Network{}, 1000, 1<<20, "cat")).Next()
	if cut, ok := errors.AsType[*device.CutOff](err); !ok || cut.Code != device.CloseLost {
		t.Errorf("got %v", err)
	}
}

// RES-6, RES-27
func TestInputAndCloseGoOnWhileNobodyReads(t *testing.T) {
	t.Parallel()
	instance := behind(t, &testkit.Network{}, 0, 1<<20, "stty raw -echo; printf ready; yes & cat >/dev/null")
	terminal := open(t, instance)
	expect(t, terminal, "ready")
	_, err := terminal.Write(make([]byte, 3<<20))
	testkit.Check(t, err)
	testkit.Eventually(t, "the input to be acknowledged", func() bool { return terminal.Status().Waiting == 0 })
	testkit.Check(t, terminal.CloseSession(t.Context()))
	if session, err := instance.Client.Session(t.Context(), terminal.Session.ID); session.State != api.SessionClosed {
		t.Errorf("the session is %s: %v", session.State, err)
	}
}

// RES-14, RES-17, DEV-21
func TestWithoutResumeACutBringsAGapAndAHold(t *testing.T) {
	t.Parallel()
	var n testkit.Network
	terminal := open(t, behind(t, &n, 0, 32<<10, "stty raw -echo; printf ready; cat"))
	expect(t, terminal, "ready")
	_, _ = io.WriteString(terminal, "a")
	expect(t, terminal, "a")
	n.Cut("stream")
	if _, err := terminal.Read(make([]byte, 1)); !errors.Is(err, device.ErrGap) {
		t.Fatalf("got %v", err)
	}
	expect(t, terminal, "readya")
	_, _ = io.WriteString(terminal, "b")
	if status := terminal.Status(); status != (device.Status{Up: true, Waiting: 1, Hold: device.InDoubt}) {
		t.Errorf("got %+v", status)
	}
	terminal.Discard()
	_, _ = io.WriteString(terminal, "c")
	expect(t, terminal, "c")
}

func TestADetachDoesNotWaitForInputWithoutEnd(t *testing.T) {
	t.Parallel()
	terminal := open(t, behind(t, &testkit.Network{}, 0, 1<<20, "stty raw -echo; printf ready; cat >/dev/null"))
	expect(t, terminal, "ready")
	stopped := make(chan error, 1)
	go func() { _, err := io.Copy(terminal, rand.Reader); stopped <- err }()
	testkit.Eventually(t, "input to wait", func() bool { return terminal.Status().Waiting > 0 })
	var detached atomic.Bool
	go func() { terminal.Detach(); detached.Store(true) }()
	testkit.Eventually(t, "the detach", detached.Load)
	if err := <-stopped; !errors.Is(err, device.ErrDetached) || terminal.Status().Waiting > 0 {
		t.Errorf("got %v, and %+v", err, terminal.Status())
	}
}
