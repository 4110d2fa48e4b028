package hostcases

import (
	"fmt"

	"bothy.example/terminal/conformance/peer"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/frame"
	"bothy.example/terminal/reference/protocol/token"
)

// A terminal is a session that has a PTY, with its latest attachment.
type terminal struct {
	*peer.Attachment
	r       *run
	id      protocol.ID
	program *program
}

func (r *run) newOpen() *peer.Attempt { return r.newOpenOf(protocol.NewID()) }

func (r *run) newOpenOf(session protocol.ID) *peer.Attempt {
	return r.server.NewAttempt(session, token.Open)
}

func (t *terminal) newAttach() *peer.Attempt {
	a := t.r.server.NewAttempt(t.id, token.Attach)
	for _, claim := range []string{"sub", "osu", "prf"} {
		a.Claims[claim] = t.Attempt.Claims[claim]
	}
	return a
}

func (r *run) admit(a *peer.Attempt) *peer.Attachment { return a.Expect(r.Rule, peer.Admitted) }

func (r *run) open() *terminal { return r.start(r.admit(r.newOpen())) }

// start sends start on an admitted open, and waits for the PTY.
func (r *run) start(a *peer.Attachment) *terminal {
	r.expectNoProgram("ADM-18")
	a.SendFrames(peer.Start(132, 50))
	return r.started(a)
}

func (r *run) started(a *peer.Attachment) *terminal {
	r.server.Control.ExpectStarted(a.Attempt.Session)
	t := &terminal{a, r, a.Attempt.Session, r.nextProgram("ADM-20")}
	peer.Equal(r.Script, "ADM-20", "the profile that runs", fmt.Sprint(a.Attempt.Claims["prf"]), t.program.first.Profile)
	return t
}

// echo shows that the attachment works in both directions.
func (t *terminal) echo(requirement string) *terminal {
	t.SendFrames(peer.Data("ping"))
	t.program.expectInput(requirement, "ping")
	t.program.tell(order{Print: []byte("pong")})
	t.ExpectData(requirement, "pong")
	return t
}

// detach closes the data connection as the relay does when the device has gone.
func (t *terminal) detach() *terminal {
	t.Close(protocol.CloseNormal, "")
	t.AwaitClose(t.r.Rule, "the answer to a close")
	return t
}

// attach returns the scrollback that is replayed.
func (t *terminal) attach() string { return t.resume(t.r.admit(t.newAttach())) }

func (t *terminal) resume(a *peer.Attachment) string {
	t.Attachment = a
	t.SendFrames(peer.Start(100, 30))
	return t.replay()
}

func (t *terminal) replay() (scrollback string) {
	t.ExpectFrame("FRM-10", peer.Bare(frame.ReplayBegin))
	for {
		f := t.NextFrame("FRM-10", "data or replay_end")
		if f.Type == frame.ReplayEnd {
			return scrollback
		}
		scrollback += string(f.Data)
	}
}

// expectSize needs the size to have been set: it comes after input that followed it.
func (t *terminal) expectSize(cols, rows int) {
	seen := t.program.do("FRM-7", order{})
	peer.Equal(t.r.Script, "FRM-7", "the PTY's size", fmt.Sprintf("%dx%d", cols, rows), fmt.Sprintf("%dx%d", seen.Cols, seen.Rows))
}

// expectAlive shows that the session has outlived what was done to it.
func (t *terminal) expectAlive() {
	t.attach()
	t.echo(t.r.Rule)
	t.r.server.Control.ExpectNoNews(t.r.Rule, t.id)
}

func (t *terminal) expectEnded(reason protocol.CloseReason, detail protocol.CloseDetail) {
	t.r.server.Control.ExpectEnded(t.r.Rule, t.id, reason, detail)
	t.program.expectEnd(t.r.Rule)
}
