package hostcases

import (
	"time"

	"bothy.example/terminal/conformance/internal/suite"
	"bothy.example/terminal/conformance/peer"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/frame"
)

// edgeCases try the rules of resume at their extremes, and with the rest of the protocol.
func edgeCases() []suite.Case {
	return []suite.Case{
		extended("resume/flow/many-frames", "CHN-8", "1,100 frames pass under one key", func(r *run) {
			s, text := r.running(1), peer.Numbered(1100)
			s.print(text)
			s.flow.Expect(r.Rule, text)
		}).In(protocol.ExtResume),
		extended("resume/flow/no-room", "RES-3", "a room of 0 is no room", func(r *run) {
			s := r.running(0)
			s.print("waits")
			r.Watch(settle, never)
			s.flow.Give(ample)
			s.flow.Expect(r.Rule, "waits")
		}),
		extended("resume/flow/one-past-the-limit", "RES-3 ADM-22", "one byte past the limit is refused", func(r *run) {
			s := r.running(ample)
			if _, full := s.fill(); full {
				s.flow.Send(peer.Data("x"))
				limit := peer.Read(r.Script, func() uint64 { return s.flow.Limit })
				if s.flow.AwaitAckOrClose(r.Rule) {
					s.expectRefused()
				} else if peer.Read(r.Script, func() bool { return s.flow.Limit <= limit+1 && limit < s.flow.Sent }) { // else room was on its way
					r.Fail(r.Rule, "close 4104", "an ack of that byte")
				}
			}
		}).TwinOf(stuckInput),
		extended("resume/cut/sent-and-kept", "RES-11", "output that was sent and never acknowledged is kept, however large the room", func(r *run) {
			const size = 48 * floodBlock
			s := r.running(2 * size)
			s.flow.Set(peer.AcksLost)
			s.program.tell(order{Flood: size})
			r.awaitStandstill(func() int { return len(s.flow.Live) }, size)
			s.cut().rejoin(opened, 1).expectResumed(r.Rule, opened)
		}).TwinOf(cutAtRest),
		extended("resume/refuse/past-the-end-in-another-turn", "RES-10 ADM-22", "an output past the end is refused whichever turn is named", func(r *run) {
			s := r.running(ample).exchange().cut().rejoin(peer.Position{Turn: 9, Output: 5}, ample)
			r.Wait(r.Rule, "close 4104", func() bool { return s.flow.Over || s.flow.Has(frame.Resumed) })
			if !peer.Read(r.Script, func() bool { return s.flow.Over }) {
				r.Fail(r.Rule, "close 4104", "resumed: %s", s.flow.Position(r.Rule))
			}
		}).TwinOf(cutAtRest),
		extended("resume/refuse/no-start", "ADM-19", "resume without start does not lift the deadline", func(r *run) {
			a, since := r.hurried(func() *peer.Attempt { return with(r.newOpen(), claim("ext", protocol.ExtResume)) })
			a.SendFrames(opened.Resume(ample))
			r.expectTimeout(a, since)
		}).In(protocol.ExtResume),
		afterFirstResume(bare("resume/refuse/not-confirmed", "HST-16", "a denied confirmation starts no PTY with resume either", func(r *run) {
			r.settings.LocalConfirm = "deny"
			r.boot()
			a, flow := r.agree(r.newOpen(), protocol.ExtResume, protocol.ExtResume)
			flow.Send(opened.Resume(ample), peer.Start(80, 24))
			r.server.Control.ExpectEnded(r.Rule, a.Attempt.Session, protocol.ReasonOpenFailed, protocol.DetailLocalConfirmDenied)
		})).In(protocol.ExtResume),
		afterFirstResume(bare("resume/flow/input-is-input", "LIF-13", "input with resume keeps a session from being idle", typesWithResume)).In(protocol.ExtResume),
		extended("resume/end/exit-behind-output", "RES-24", "exit waits behind output for which a new attachment has no room", func(r *run) {
			s := r.running(ample).cut().exit().expectWaiting().rejoin(opened, 1)
			s.expectExit("bye")
		}).TwinOf(exitAway),
	}
}

// typesWithResume holds the host to the last input that it has acknowledged.
func typesWithResume(r *run) {
	r.server.Settings.IdleTimeoutMS, r.late = 2*shortLimit.Milliseconds(), true
	r.boot()
	a, flow := r.agree(r.newOpen(), protocol.ExtResume, protocol.ExtResume)
	since := time.Now()
	flow.Send(opened.Resume(ample), peer.Start(80, 24))
	r.server.Control.ExpectStarted(a.Attempt.Session)
	r.Wait("RES-9", "resumed", func() bool { return flow.Has(frame.Resumed) || flow.Over })
	r.Watch(shortLimit, never)
	typed := time.Now()
	flow.Send(peer.Data("k"))
	if !flow.AwaitAckOrClose(r.Rule) {
		since = typed
	}
	r.server.Control.ExpectEnded(r.Rule, a.Attempt.Session, protocol.ReasonIdleTimeout, "")
	r.expectNoEarlier("the end", since, 2*shortLimit)
}
