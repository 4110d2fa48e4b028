package devicecases

import (
	"bothy.example/terminal/conformance/internal/suite"
	"bothy.example/terminal/conformance/peer"
	"bothy.example/terminal/reference/protocol/frame"
)

type frames = [][]byte

type untrue struct {
	name, requirement, about string
	frames                   frames
}

var resumed = opened.Resumed(ample)

// untrueAtFirst follow the start of an open.
var untrueAtFirst = []untrue{
	{"resume-from-host", "RES-1", "resume from the host", frames{resumed, opened.Resume(ample)}},
	{"detach-from-host", "RES-1", "detach from the host", frames{resumed, peer.Bare(frame.Detach)}},
	{"short-resumed", "RES-1", "resumed with 24 bytes", frames{resumed[:25]}},
	{"long-resumed", "RES-1", "resumed with 26 bytes", frames{append(opened.Resumed(ample), 0)}},
	{"short-ack", "RES-1", "an ack with 11 bytes", frames{resumed, peer.Ack(0, ample)[:12]}},
	{"long-ack", "RES-1", "an ack with 13 bytes", frames{resumed, append(peer.Ack(0, ample), 0)}},
	{"replay-2", "RES-1", "resumed with replay 2", frames{append(append(resumed[:17:17], 2), resumed[18:]...)}},
	{"turn-0", "RES-1", "resumed with turn 0", frames{peer.Position{}.Resumed(ample)}},
	{"inexact-position", "RES-1", "resumed with an output of 2^53", frames{peer.Position{Turn: 1, Output: 1 << 53, Replay: true}.Resumed(ample), peer.Bare(frame.ReplayBegin)}},
	{"data-first", "RES-2", "data before resumed", nil},
	{"exit-first", "RES-2", "exit before resumed", frames{peer.Exit(0)}},
	{"resumed-twice", "RES-2", "a second resumed", frames{resumed, resumed}},
	{"replay-not-announced", "RES-2", "a replay that resumed has not announced", frames{resumed, peer.Bare(frame.ReplayBegin)}},
	{"replay-missing", "RES-2", "data in place of the replay that resumed has announced", frames{peer.Position{Turn: 1, Output: 9, Replay: true}.Resumed(ample)}},
	{"early-ack-with-room", "RES-4", "an ack before resumed that gives room", frames{peer.Ack(0, 1), resumed}},
}

// untrueAcks follow 4 bytes of input that were acknowledged with ample room, and 6 that were not.
var untrueAcks = []untrue{
	{"ack-of-unsent", "RES-4", "an ack of more than was sent", frames{peer.Ack(11, ample)}},
	{"ack-goes-back", "RES-4", "an ack of less than an earlier one", frames{peer.Ack(3, 2*ample)}},
	{"limit-falls", "RES-4", "an ack that lowers the limit", frames{peer.Ack(10, ample-7)}},
}

// untrueResumptions follow the same input, 5 bytes of output, and a cut.
var untrueResumptions = []untrue{
	{"input-below-acknowledged", "RES-13", "resumed with less input than was acknowledged", frames{peer.Position{Turn: 1, Output: 5, Input: 3}.Resumed(ample)}},
	{"input-above-sent", "RES-13", "resumed with more input than was sent", frames{peer.Position{Turn: 1, Output: 5, Input: 11}.Resumed(ample)}},
	{"input-in-another-turn", "RES-13", "resumed with another turn that has input", frames{peer.Position{Turn: 2, Output: 5, Input: 4}.Resumed(ample)}},
	{"output-ahead", "RES-13", "resumed with a later output and no replay", frames{peer.Position{Turn: 1, Output: 6, Input: 4}.Resumed(ample)}},
	{"output-behind", "RES-13", "resumed with an earlier output and no replay", frames{peer.Position{Turn: 1, Output: 4, Input: 4}.Resumed(ample)}},
}

func untrueCases() (cases []suite.Case) {
	add := func(list []untrue, twin, before string, prepare func(*run) *session) {
		for _, bad := range list {
			cases = append(cases, extended("resume/refuse/"+bad.name, bad.requirement+" DEV-14", bad.about+" is refused, and nothing more is delivered", func(r *run) {
				s := prepare(r)
				s.flow.Send(append(bad.frames, peer.Data("never"))...)
				s.expectRefused(before)
			}).TwinOf(twin))
		}
	}
	add(untrueAtFirst, firstResume, "", func(r *run) *session { return r.opening().connect() })
	add(untrueAcks, acksLost, "pong!", (*run).unacknowledged)
	add(untrueResumptions, acksLost, "pong!", func(r *run) *session { return r.unacknowledged().cut().connect() })
	return cases
}
