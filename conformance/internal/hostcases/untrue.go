package hostcases

import (
	"bothy.example/terminal/conformance/internal/suite"
	"bothy.example/terminal/conformance/peer"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/frame"
)

// untrueFirstFrames take the place of resume in an open.
var untrueFirstFrames = []badFrame{
	{"short-resume", "RES-1", "resume with 16 bytes", opened.Resume(ample)[:17]},
	{"long-resume", "RES-1", "resume with 18 bytes", append(opened.Resume(ample), 0)},
	{"replay-2", "RES-1", "resume with replay 2", append(opened.Resume(ample)[:17], 2)},
	{"start-first", "RES-2", "start without resume", peer.Start(80, 24)},
	{"ack-first", "RES-2", "an ack before resume", peer.Ack(0, 0)},
}

// untrueFrames follow 4 bytes of output that were acknowledged with ample room.
var untrueFrames = []badFrame{
	{"resumed-from-device", "RES-1", "resumed from the device", echoed.Resumed(ample)},
	{"short-ack", "RES-1", "an ack with 11 bytes", peer.Ack(4, ample)[:12]},
	{"detach-with-body", "RES-1", "detach with a body", append(peer.Bare(frame.Detach), 0)},
	{"resume-twice", "RES-2", "a second resume", echoed.Resume(ample)},
	{"ack-of-unsent", "RES-4", "an ack of more than was sent", peer.Ack(5, ample)},
	{"ack-goes-back", "RES-4", "an ack of less than an earlier one", peer.Ack(3, 2*ample)},
	{"limit-falls", "RES-4", "an ack that lowers the limit", peer.Ack(4, ample-1)},
}

// untrueResumptions follow the same output, and a cut.
var untrueResumptions = []badFrame{
	{"output-past-the-end", "RES-10", "resume with an output past the end", peer.Position{Turn: 1, Output: 5}.Resume(ample)},
	{"replay-with-position", "RES-1", "resume with both a position and replay", peer.Position{Turn: 1, Output: 4, Replay: true}.Resume(ample)},
}

func untrueCases() (cases []suite.Case) {
	add := func(list []badFrame, twin string, steps func(*run, []byte)) {
		for _, bad := range list {
			cases = append(cases, extended("resume/refuse/"+bad.name, bad.requirement+" ADM-22", bad.about+" is refused", func(r *run) { steps(r, bad.frame) }).TwinOf(twin))
		}
	}
	add(untrueFirstFrames, firstResume, func(r *run, bad []byte) {
		a, flow := r.agree(r.newOpen(), protocol.ExtResume, protocol.ExtResume)
		flow.Send(bad, peer.Start(80, 24))
		r.expectRefused(a, flow, nil)
	})
	add(untrueFrames, firstResume, func(r *run, bad []byte) {
		s := r.running(ample).exchange()
		s.flow.Set(peer.Reading)
		s.flow.Send(bad, peer.Data("never"))
		s.expectRefused()
	})
	add(untrueResumptions, cutAtRest, func(r *run, bad []byte) {
		s := r.running(ample).exchange().cut()
		a, flow := r.agree(with(s.newAttach(), claim("dev", s.device)), protocol.ExtResume, protocol.ExtResume)
		flow.Send(bad, peer.Start(80, 24))
		r.Wait(r.Rule, "close 4104", func() bool { return flow.Over || flow.Has(frame.Resumed) })
		if !peer.Read(r.Script, func() bool { return flow.Over }) {
			r.Fail(r.Rule, "close 4104", "resumed: %s", flow.Position(r.Rule))
		}
		r.expectRefused(a, flow, s.program)
	})
	return cases
}
