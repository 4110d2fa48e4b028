package hostcases

import (
	"time"

	"bothy.example/terminal/conformance/internal/suite"
	"bothy.example/terminal/conformance/peer"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/token"
)

// hurried presents attempts with a short deadline, and doubles it for as long as the machine is too slow to get message 2.
func (r *run) hurried(next func() *peer.Attempt) (a *peer.Attachment, since time.Time) {
	for timeout := shortLimit; ; timeout *= 2 {
		attempt, since := next(), time.Now()
		attempt.Timeout = timeout
		a, outcome := attempt.Present()
		if outcome == peer.Admitted {
			return a, since
		}
		if time.Since(since) < timeout {
			r.Fail(r.Rule, "the answer to message 1: "+peer.Admitted, "%s", outcome)
		}
	}
}

func (r *run) expectTimeout(a *peer.Attachment, since time.Time) {
	a.AwaitClose(r.Rule, "the data connection is closed at expires_at")
	a.Silent("ADM-18", "no frame before start")
	r.expectNoEarlier("the close", since, a.Attempt.Timeout)
}

func (r *run) expectOpenTimeout() {
	a, since := r.hurried(r.newOpen)
	r.expectTimeout(a, since)
	r.server.Control.ExpectEnded(r.Rule, a.Attempt.Session, protocol.ReasonOpenFailed, protocol.DetailOpenTimeout)
}

// expectLateRefusal sends a start that must get no PTY.
func (r *run) expectLateRefusal(a *peer.Attachment) {
	a.SendFrames(peer.Start(80, 24))
	r.Wait(r.Rule, "the data connection is closed", func() bool { return a.Closed() || len(r.programs) > 0 })
	r.expectNoProgram(r.Rule)
	r.server.Control.ExpectNoStart(r.Rule, a.Attempt.Session)
}

func startCases() []suite.Case {
	twoOpens := func(r *run) (*terminal, *peer.Attachment) {
		first := r.admit(r.newOpen())
		second := r.admit(r.server.NewAttempt(first.Attempt.Session, token.Open))
		return r.start(first), second
	}
	return []suite.Case{
		live("start/awaited", "ADM-18", "a handshake gets no PTY and no frame until start, however long others take", func(r *run) {
			waiting := r.admit(r.newOpen())
			r.admit(with(r.newOpen(), claim("prf", "other"))).SendFrames(peer.Start(80, 24))
			other := r.nextProgram("ADM-20")
			peer.Equal(r.Script, r.Rule, "the only profile that runs", "other", other.first.Profile)
			other.do(r.Rule, order{})
			r.server.Control.ExpectNoNews(r.Rule, waiting.Attempt.Session)
			waiting.Silent(r.Rule, "no frame before start")
			r.start(waiting).echo("FRM-6")
		}).TwinOf(openCase),
		live("start/awaited-on-attach", "ADM-18", "an attach without start gets no replay, and displaces nobody", func(r *run) {
			t := r.open()
			waiting := r.admit(t.newAttach())
			t.echo(r.Rule).echo(r.Rule)
			waiting.Silent(r.Rule, "no frame before start")
			peer.SameBytes(r.Script, "FRM-10", "the replay", "pongpong", t.resume(waiting))
		}).TwinOf(attachCase),
		live("start/timeout", "ADM-19 ADM-18 WSC-22", "an open without start is closed at expires_at and reported as open_timeout", (*run).expectOpenTimeout).TwinOf(openCase),
		live("start/timeout-by-server-clock", "ADM-19", "the time left is measured against server_time", func(r *run) {
			r.Update(func() { r.server.Clock = time.Now().Add(5 * time.Minute) })
			r.expectOpenTimeout()
		}).TwinOf(openCase),
		live("start/timeout-on-attach", "ADM-19 WSC-22", "an attach without start is closed, nothing is reported, and the PTY runs on", func(r *run) {
			t := r.open().detach()
			r.expectTimeout(r.hurried(t.newAttach))
			r.server.Control.ExpectNoNews(r.Rule, t.id)
			t.expectAlive()
		}).TwinOf(attachCase),
		live("start/two-opens", "ADM-20", "of two handshakes that wait to open one session, only the first start gets a PTY", func(r *run) {
			t, second := twoOpens(r)
			r.expectLateRefusal(second)
			t.program.do(r.Rule, order{})
		}).TwinOf(openCase),
		live("start/open-after-end", "ADM-20", "a session whose PTY has ended gets no second one", func(r *run) {
			t := r.open()
			t.program.tell(order{Exit: new(0)})
			t.expectExitReported(0)
			if again, outcome := r.server.NewAttempt(t.id, token.Open).Present(); outcome == peer.Admitted {
				r.expectLateRefusal(again)
			}
		}).TwinOf(openCase),
		live("start/two-people", "ADM-20 ADM-9", "of two people who wait to open as one account, only the first start gets a PTY", func(r *run) {
			first, second := r.admit(r.newOpen()), r.admit(with(r.newOpen(), claim("sub", protocol.NewID())))
			r.start(first)
			r.expectLateRefusal(second)
		}).TwinOf("open/two-sessions"),
	}
}
