package modeltest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"slices"
	"sync"
	"testing"
	"time"

	"bothy.example/terminal/internal/must"
	"bothy.example/terminal/internal/testkit"
	"bothy.example/terminal/reference/device"
	"bothy.example/terminal/reference/internal/host"
	"bothy.example/terminal/reference/internal/host/lifecycle"
	"bothy.example/terminal/reference/internal/server/servertest"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
)

// A recorder runs a real server, host and device, and notes what can be seen of a session.
type recorder struct {
	*instance
	options  host.Options
	stopHost func()
	terminal *device.Attachment
	grants   int

	mu       sync.Mutex
	trace    []object
	id       protocol.ID
	past     map[protocol.ID]bool // the sessions of earlier traces
	state    lifecycle.State
	stopping bool
	dialed   []net.Conn
	control  net.Conn
	loggedIn bool // on that connection
	away     bool // every dial fails
	lossy    bool // what is written to the control connection is lost
	lost     int  // writes, since the session has ended
}

func newRecorder(t *testing.T, detachGrace time.Duration) *recorder {
	cfg := servertest.Config(t)
	cfg.Terminal.DetachGrace = detachGrace
	r := &recorder{instance: newInstance(t, cfg), past: map[protocol.ID]bool{}}
	r.options = host.Options{Config: r.hostConfig, MinBackoff: 50 * time.Millisecond, MaxBackoff: 50 * time.Millisecond, Observe: r.observe, Dial: r.dial}
	r.options.Log = slog.New(slog.NewTextHandler(r, nil))
	r.stopHost = runHost(t, r.options)
	r.admitAlice()
	return r
}

func (r *recorder) locked(f func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	f()
}

func (r *recorder) dial(ctx context.Context, network, address string) (net.Conn, error) {
	conn, err := new(net.Dialer).DialContext(ctx, network, address)
	if err != nil {
		return nil, err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.away {
		return nil, errors.Join(errors.New("the host is away"), conn.Close())
	}
	r.dialed = append(r.dialed, conn)
	return watched{conn, r}, nil
}

// A watched connection tells its recorder when it becomes the control connection.
type watched struct {
	net.Conn
	r *recorder
}

func (w watched) Write(p []byte) (int, error) {
	r, lose := w.r, false
	r.locked(func() {
		if bytes.HasPrefix(p, []byte("GET "+api.ControlPath)) {
			r.control, r.lossy = w.Conn, false
		}
		if lose = r.lossy && r.control == w.Conn; lose && r.state.Phase == lifecycle.Ended {
			r.lost++
		}
	})
	if lose {
		return len(p), nil
	}
	return w.Conn.Write(p)
}

// observe runs before the effects of a step, so nothing that follows from it is seen earlier.
func (r *recorder) observe(id protocol.ID, e lifecycle.Event, s lifecycle.State) {
	r.locked(func() {
		if r.past[id] || s.Phase == r.state.Phase && s.Conn == r.state.Conn {
			return
		}
		if r.state = s; r.stopping && e.Kind == lifecycle.Closed { // part of the restart
			return
		}
		r.trace = append(r.trace, object{"see": "Host", "event": hostEvents[e.Kind], "phase": phases[s.Phase], "reason": s.End.Reason})
	})
}

func (r *recorder) may(action string) {
	r.locked(func() { r.trace = append(r.trace, object{"see": "May", "action": action}) })
}

// look records the row, as it was between two of the host's steps.
func (r *recorder) look() (s api.Session) {
	for seen := false; !seen; {
		var before int
		r.locked(func() { before = len(r.trace) })
		s = r.session(r.id)
		entry := object{"see": "Row", "state": s.State, "reason": s.CloseReason}
		r.locked(func() {
			if seen = len(r.trace) == before; seen && fmt.Sprint(r.trace[before-1]) != fmt.Sprint(entry) {
				r.trace = append(r.trace, entry)
			}
		})
	}
	return s
}

// await waits until a condition on the recorder's guarded fields is true.
func (r *recorder) await(what string, condition func() bool) {
	r.t.Helper()
	testkit.Eventually(r.t, what, func() (done bool) {
		r.locked(func() { done = condition() })
		return done
	})
}

func (r *recorder) begin() {
	r.connected()
	r.locked(func() { r.past[r.id], r.trace, r.state = true, nil, lifecycle.State{} })
	r.terminal, r.grants = must.Get(r.alice.Open(r.t.Context(), r.host, device.Options{Profile: "shell", Cols: 80, Rows: 24})), 1
	r.id = r.terminal.Session.ID
	must.Get(r.terminal.Next())
}

func (r *recorder) record(moves ...string) []object {
	r.begin()
	for _, kind := range moves {
		r.play(kind)
		r.look()
	}
	r.play("revoke")
	r.await("the revoked session's PTY to end", func() bool { return r.state.Phase == lifecycle.Ended || r.state.Phase == lifecycle.Waiting })
	if s := r.look(); s.State != api.SessionClosed {
		r.t.Fatalf("the revoked session is %s", s.State)
	}
	r.terminal.Detach()
	check(r.t, r.grant(r.olga, "user", r.alice.ID()))
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.trace)
}

// connected waits until the server has had a report on a control connection that is not cut.
func (r *recorder) connected() {
	r.await("the host to log in", func() bool { return r.loggedIn })
	r.awaitHost(true)
}

// Write takes the host's log, which tells when the server has accepted its login.
func (r *recorder) Write(line []byte) (int, error) {
	if bytes.Contains(line, []byte(`msg="logged in"`)) {
		r.locked(func() { r.loggedIn = true })
	}
	return len(line), nil
}

// cut breaks the host's connections without a close code.
func (r *recorder) cut(all bool) {
	r.connected()
	r.may("LoseControl")
	r.locked(func() {
		for _, conn := range r.dialed {
			if all || conn == r.control {
				conn.Close()
			}
		}
		r.loggedIn = false
	})
}

// play ignores refusals: the session may be closed by now, or its host away.
func (r *recorder) play(kind string) {
	switch kind {
	case "attach", "ask":
		r.attach(kind == "attach")
	case "detach":
		r.terminal.Detach()
	case "leave":
		r.terminal.Detach()
		r.await("the host to see the device go", func() bool { return r.state.Phase == lifecycle.Detached })
	case "away":
		r.connected()
		r.locked(func() { r.away = true })
		r.cut(true)
		r.awaitHost(false)
	case "back":
		r.locked(func() { r.away = false })
	case "lose-end":
		r.locked(func() { r.lossy, r.lost = true, 0 })
		r.play("exit")
		r.await("the host to write session.ended", func() bool { return r.lost > 0 })
		r.cut(false)
	case "settle": // BothAgree
		r.connected()
		testkit.Eventually(r.t, "the row to tell whether the PTY runs", func() (agree bool) {
			closed := r.look().State == api.SessionClosed
			r.locked(func() { agree = closed != r.state.Running() })
			return agree
		})
	case "exit":
		_, _ = r.terminal.Write([]byte("\n"))
	case "close":
		_ = r.terminal.CloseSession()
	case "revoke":
		r.may("Revoke")
		check(r.t, r.revoke(r.olga))
	case "cut-control", "cut-all":
		r.cut(kind == "cut-all")
	case "restart":
		r.locked(func() { r.stopping = true })
		r.stopHost()
		r.locked(func() {
			r.trace = append(r.trace, object{"see": "Restart"})
			r.state, r.stopping, r.loggedIn = lifecycle.State{}, false, false
		})
		r.stopHost = runHost(r.t, r.options)
	}
}

// attach without complete gets a grant, and leaves it unused.
func (r *recorder) attach(complete bool) {
	if r.grants++; r.grants > maxGrants {
		return
	}
	r.connected()
	r.may("Grant")
	check(r.t, r.alice.StepUp(r.t.Context(), r.alice.StepUpKey))
	if !complete {
		_ = r.alice.Send(fmt.Sprintf("POST /terminal/sessions/%s/attach", r.id), api.AttachRequest{Cols: 80, Rows: 24, ClientEphemeralKeyHash: protocol.Random32()}, nil)
		return
	}
	ctx, cancel := context.WithTimeout(r.t.Context(), testkit.Patience)
	defer cancel()
	if next, err := r.alice.Attach(ctx, r.id, device.Options{Cols: 80, Rows: 24}); err == nil {
		r.terminal.Detach()
		r.terminal = next
	}
}

// maxGrants is that of LifecycleTrace.cfg.
const maxGrants = 3
