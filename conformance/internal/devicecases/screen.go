package devicecases

import (
	"fmt"

	"bothy.example/terminal/conformance/internal/suite"
	"bothy.example/terminal/conformance/peer"
	"bothy.example/terminal/reference/protocol/frame"
)

func screenCases() []suite.Case {
	return []suite.Case{
		extended("screen/replay", "SCR-1 EXT-1", "start has the latest size, and the replay is announced and passed on with the sequence that it leaves open", func(r *run) {
			const replay, live = "screen\x1b[3", "1mlive"
			s := r.opening()
			s.inForce = "resume,screen"
			s.connect().goOn(opened, ample).call.Result(r.Rule)
			s.exchange().sync(r.Rule)
			start := s.cut().connect().flow.Await(r.Rule, frame.Start)
			peer.Equal(s.Script, r.Rule, "the size in start", fmt.Sprint(100, s.syncs), fmt.Sprint(start.Cols, start.Rows))
			s.repaint(peer.Position{Turn: 1, Output: 900, Input: 4}, replay)
			s.flow.Write(live)
			s.expectShown(r.Rule, replay, "pong"+live)
			s.expectReplays(true)
		}),
	}
}
