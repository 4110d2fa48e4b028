package modeltest

import (
	"testing"
	"time"

	"bothy.example/terminal/internal/must"
	"bothy.example/terminal/internal/testkit"
	"bothy.example/terminal/reference/internal/host/lifecycle"
	"bothy.example/terminal/reference/internal/host/link"
	"bothy.example/terminal/reference/internal/server/servertest"
	"bothy.example/terminal/reference/internal/server/sessions"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
	"bothy.example/terminal/reference/protocol/message"
)

// lifecycleStep is a step of Lifecycle.tla. Server or Host names the event, if the step has one.
type lifecycleStep struct {
	Do, Server, Host string
	Generation       int64
	Conn             lifecycle.Conn
	Reason           protocol.CloseReason
}

var outages = map[string]func(*testing.T, []lifecycleStep){
	"without-live-sessions":         hostIsToldToClose,           // WSC-27
	"without-late-start":            hostIsToldToClose,           // WSC-32
	"without-live-sessions-restart": serverSeesTheRestart,        // WSC-26
	"without-second-open":           secondOpenTokenHarmsNothing, // RLY-20
	"without-host-timer":            hostEndsThePTYAlone,         // LIF-14
	"without-ended-ack":             lostEndComesAgain,           // END-2
	"without-late-pty": func(t *testing.T, steps []lifecycleStep) { // LIF-20
		if !replay(steps).effects.EndPTY {
			t.Error("the PTY that came late runs on")
		}
	},
	"without-generation": lastStepChangesNothing, // RLY-16
	"without-final":      lastStepChangesNothing, // LIF-10
	"lifecycle-reattach": func(t *testing.T, steps []lifecycleStep) { // LIF-9
		if r := replay(steps); r.row.State != api.SessionActive || r.row.Generation != 2 || r.session.Conn != 2 {
			t.Errorf("%+v is not attached again", r)
		}
	},

	// The code does these just as the model does.
	"lifecycle-reopen": func(t *testing.T, steps []lifecycleStep) {
		if r := replay(steps); r.ptys != 2 || r.row.State != api.SessionOpening {
			t.Errorf("%+v has not started a second PTY", r)
		}
	},
	"lifecycle-late-attach": func(t *testing.T, steps []lifecycleStep) {
		if r := replay(steps); r.session.Reason != protocol.ReasonProcessExited || r.row.Reason != protocol.ReasonOpenFailed {
			t.Errorf("%+v has other reasons", r)
		}
	},
}

func TestLifecycleCounterexamples(t *testing.T) {
	eachCounterexample(t, "Lifecycle", outages, func(t *testing.T, steps []lifecycleStep, run func(*testing.T, []lifecycleStep)) { run(t, steps) })
}

// replayed is where the events of some steps lead the two shipping step functions.
type replayed struct {
	row     row
	session hostSession
	effects lifecycle.Effects // of the last step
	ptys    int
}

func replay(steps []lifecycleStep) replayed {
	opened := sessions.Opened(epoch, sessions.Limits{})
	r := replayed{row: row{opened.State, opened.Generation, opened.SessionGrant, ""}, session: hostSessionOf(lifecycle.State{})}
	for _, s := range steps {
		r.effects = lifecycle.Effects{}
		if s.Server != "" {
			r.row, _ = r.row.step(event{Kind: s.Server, Generation: s.Generation, Reason: s.Reason})
		}
		if s.Host != "" {
			r.session, r.effects = r.session.step(event{Kind: s.Host, Conn: s.Conn, Reason: s.Reason})
		}
		if r.effects.StartPTY {
			r.ptys++
		}
		if s.Do == "RestartHost" {
			r.session = hostSessionOf(lifecycle.State{})
		}
	}
	return r
}

func lastStepChangesNothing(t *testing.T, steps []lifecycleStep) {
	if before, after := replay(steps[:len(steps)-1]).row, replay(steps).row; before != after {
		t.Errorf("%+v became %+v", before, after)
	}
}

// The host is cut off for good, so nothing but its own timer can end the session.
func hostEndsThePTYAlone(t *testing.T, _ []lifecycleStep) {
	r := newRecorder(t, 500*time.Millisecond)
	r.begin()
	r.play("away")
	r.await("the grace to end the session", func() bool { return r.state.End.Reason == protocol.ReasonDetachExpired })
}

func lostEndComesAgain(t *testing.T, _ []lifecycleStep) {
	r := newRecorder(t, limit)
	r.record("lose-end", "settle")
	if s := r.session(r.id); s.CloseReason != protocol.ReasonProcessExited {
		t.Errorf("the session has ended with %q", s.CloseReason)
	}
}

// An outage plays the host's side of a counterexample against a real server.
type outage struct {
	*instance
	id      protocol.ID
	control *link.Socket
}

func playOutage(t *testing.T, steps []lifecycleStep) *outage {
	o := &outage{instance: newInstance(t, servertest.Config(t))}
	o.admitAlice()
	o.control = o.login()
	o.id = must.Get(o.open(o.alice))
	o.await(&message.SessionOpen{})
	var listed []protocol.ID
	for i, s := range steps {
		switch s.Do {
		case "Revoke":
			check(t, o.revoke(o.olga))
		case "LoseControl", "RestartHost":
			o.control.Close(protocol.CloseGoingAway, "")
			o.control.Release()
			o.awaitHost(false)
		case "Login":
			if listed = nil; replay(steps[:i]).session.state().Listed() {
				listed = append(listed, o.id)
			}
		case "AcceptLogin":
			o.control = o.login(listed...)
		case "ServerReceive": // no PTY ends in these counterexamples
			check(t, o.control.Write(message.SessionStarted{SessionID: o.id}))
			testkit.Eventually(t, "the session to leave opening", func() bool { return o.session(o.id).State != api.SessionOpening })
		}
	}
	return o
}

// await reads the control connection up to a message of want's kind.
func (o *outage) await(want message.Message) message.Message {
	o.control.SetReadDeadline(time.Now().Add(testkit.Patience))
	for {
		m, err := o.control.Read(message.Control)
		if err != nil {
			o.t.Fatalf("waiting for %s: %v", want.Op(), err)
		}
		if m.Op() == want.Op() {
			return m
		}
	}
}

func hostIsToldToClose(t *testing.T, steps []lifecycleStep) {
	o := playOutage(t, steps)
	want := message.SessionClose{SessionID: o.id, CloseReason: protocol.ReasonAccessRevoked}
	if got := o.await(want).(*message.SessionClose); *got != want {
		t.Errorf("got %+v, want %+v", *got, want)
	}
}

func serverSeesTheRestart(t *testing.T, steps []lifecycleStep) {
	o := playOutage(t, steps)
	if s := o.session(o.id); s.CloseReason != protocol.ReasonHostRestarted {
		t.Errorf("the session is %s, with the reason %q", s.State, s.CloseReason)
	}
}
