package hostcases

import (
	"time"

	"bothy.example/terminal/conformance/internal/suite"
	"bothy.example/terminal/conformance/peer"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/frame"
)

const stuckInput = "resume/flow/stuck-input"

func flowCases() []suite.Case {
	return []suite.Case{
		extended("resume/flow/ack", "RES-5 RES-4", "one byte of input is acknowledged, and there is room for more", func(r *run) {
			s := r.running(ample)
			s.flow.Write("x")
			s.flow.Wait(r.Rule, "an ack of 1 byte, with room", func() bool { return s.flow.Acked == 1 && s.flow.Limit > 1 })
		}),
		extended("resume/flow/room-of-one", "RES-3", "live output and a replay pass a byte at a time", func(r *run) {
			r.running(1).exchange().cut().rejoin(peer.Position{Turn: 1, Replay: true}, 1).expectReplay("pong").exchange()
		}),
		extended("resume/flow/megabytes", "RES-3 RES-5 RES-6", "2 MiB pass in each direction at once, the output under a room of 5,000 bytes", func(r *run) {
			s, text := r.running(5000), peer.Numbered(2<<20)
			s.print(text)
			s.flow.Write(text)
			s.flow.Expect(r.Rule, text)
			s.program.expectInput(r.Rule, text)
		}),
		extended(stuckInput, "RES-6 RES-5", "while the program reads nothing, resize and acks pass, and no input is dropped", func(r *run) {
			s := r.running(2)
			sent, _ := s.fill()
			s.flow.Send(peer.Resize(90, 20))
			s.print("needs acks")
			s.flow.Expect(r.Rule, "needs acks")
			s.expectSize(90, 20)
			s.listen()
			s.flow.Write("and more")
			s.program.expectInput(r.Rule, sent+"and more")
		}),
		extended("resume/flow/close-passes", "RES-6 FRM-8", "close passes input that is stuck", func(r *run) {
			s := r.running(ample)
			s.fill()
			s.flow.Send(peer.Bare(frame.Close))
			s.expectEnded(protocol.ReasonClientClosed, "")
		}).TwinOf(stuckInput),
		extended("resume/flow/past-the-limit", "RES-3 ADM-22", "input past the limit is refused", func(r *run) {
			s := r.running(ample)
			if _, full := s.fill(); full {
				for range 4 { // more than a PTY can still have made room for
					s.flow.Send(peer.Data(peer.Pattern(frame.MaxData)))
				}
				s.expectRefused()
			}
		}).TwinOf(stuckInput),
		extended("resume/flow/program-waits", "RES-11", "4 MiB of output wait for a device that has no room, and then no link", func(r *run) {
			s, text := r.running(5), peer.Numbered(4<<20)
			s.flow.Set(peer.AcksLost)
			s.print(text)
			s.flow.Expect("RES-3", text[:5])
			printed := func() bool { return s.program.done > 0 }
			r.Watch(settle, printed)
			s.cut()
			r.Watch(3*settle, printed)
			s.rejoin(peer.Position{Turn: 1, Output: 2}, 1<<20).expectResumed(r.Rule, peer.Position{Turn: 1, Output: 2}).flow.Expect(r.Rule, text[2:])
		}),
		afterFirstResume(bare("resume/flow/acks-are-no-input", "RES-22 LIF-13", "a session that gets only acks ends at the idle limit", func(r *run) {
			r.server.Settings.IdleTimeoutMS, r.late = shortLimit.Milliseconds(), true
			r.boot()
			a, flow := r.agree(r.newOpen(), protocol.ExtResume, protocol.ExtResume)
			flow.Send(opened.Resume(ample), peer.Start(80, 24))
			r.server.Control.ExpectStarted(a.Attempt.Session)
			r.Wait("RES-9", "resumed", func() bool { return flow.Has(frame.Resumed) || flow.Over })
			flow.Beat(shortLimit / 8)
			r.server.Control.ExpectEnded(r.Rule, a.Attempt.Session, protocol.ReasonIdleTimeout, "")
		})),
		afterFirstResume(bare("resume/flow/local-confirm", "RES-18 RES-4 HST-16", "a host that asks for local confirmation answers start, and then resumes", func(r *run) {
			r.settings.LocalConfirm = "agree"
			r.boot()
			r.running(ample).exchange()
		})),
		extended("resume/timer/signs-of-life", "RES-18", "a host repeats its ack, twice running: when idle, with output unacknowledged, and in a replay that has no room", func(r *run) {
			idle, unacknowledged, replaying := r.running(ample), r.running(ample), r.running(ample).exchange().cut()
			unacknowledged.flow.Set(peer.AcksLost)
			unacknowledged.print("lost")
			replaying.rejoin(peer.Position{Replay: true}, 0).flow.Await("FRM-10", frame.ReplayBegin)
			for acks := range 2 {
				r.Within(5*time.Second, r.Rule, "an ack on each channel", func() bool {
					return min(idle.flow.Acks, unacknowledged.flow.Acks, replaying.flow.Acks) > acks
				})
			}
		}).Slow(),
	}
}
