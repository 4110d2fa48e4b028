package devicecases

import (
	"slices"
	"strings"

	"bothy.example/terminal/conformance/internal/adapter"
	"bothy.example/terminal/conformance/internal/suite"
	"bothy.example/terminal/conformance/peer"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/frame"
)

const declined = "resume/offer/declined"

// plain returns a session that is up, on a host without the extension.
func (r *run) plain() *session {
	s := r.opening()
	s.inForce = ""
	s.connect().call.Result(r.Rule)
	return s
}

func offerCases() []suite.Case {
	cases := []suite.Case{
		extended(firstResume, "EXT-1 RES-2 RES-7", "the offer, resume with turn 1 and start, then input and output", func(r *run) {
			s := r.opening().connect().names(opened).goOn(opened, ample)
			s.call.Result(r.Rule)
			s.exchange().expectReplays()
		}),
		extended(declined, "EXT-7", "a host that gives no answer gets the frames of the base alone", func(r *run) {
			s := r.plain().exchange()
			r.Do("detach", nil)
			s.expectClose(protocol.CloseNormal)
		}),
		extended("resume/offer/frame-not-in-force", "EXT-7", "an ack from a host that gave no answer is refused", func(r *run) {
			s := r.plain()
			s.flow.Send(peer.Ack(0, 0), peer.Data("never"))
			s.expectRefused("")
		}).TwinOf(declined),
		extended("resume/offer/anew", "EXT-7 RES-7", "every attach agrees anew, and a channel without resume leaves no turn and no position", func(r *run) {
			s := r.running(ample)
			s.flow.Write("one")
			s.expectShown("FRM-6", "", "one")
			s.inForce = ""
			s.cut().connect().flow.Send(peer.Bare(frame.ReplayBegin), peer.Data("one"), peer.Bare(frame.ReplayEnd), peer.Data("two"))
			s.expectShown(r.Rule, "one", "onetwo")
			s.inForce = protocol.ExtResume
			s.cut().connect().names(peer.Position{Replay: true})
		}).TwinOf(declined),
	}
	for _, bad := range []struct{ name, about, answer string }{
		{"not-offered", "a name that was not offered", `"resume,never-offered"`},
		{"empty", "no name", `""`},
		{"name-twice", "a name twice", `"resume,resume"`},
		{"trailing-comma", "a comma at its end", `"resume,"`},
		{"array", "an array in place of a string", `["resume"]`},
		{"null", "null in place of a string", `null`},
	} {
		cases = append(cases, extended("resume/offer/answer-"+bad.name, "EXT-6 DEV-14", "an answer with "+bad.about+" fails the handshake", func(r *run) {
			a := r.opening().greet()
			a.stream.SendBinary(a.stream.Message2(peer.Answering(bad.answer), nil))
			a.expectRefusal("")
		}).TwinOf(firstResume))
	}
	return cases
}

func terminalCases() []suite.Case {
	const facts = "terminal/facts"
	described := func(r *run, inForce protocol.Extensions) *session {
		s := r.opening(adapter.Members{"terminal": map[string]string{"TERM": "xterm-kitty", "LANG": "de_DE.UTF-8"}})
		s.inForce = inForce
		return s.connect()
	}
	expectFacts := func(s *session) {
		body := string(s.flow.Await(s.Rule, frame.Terminal).Data)
		for _, fact := range []string{"TERM=xterm-kitty\n", "LANG=de_DE.UTF-8\n"} {
			if !slices.Contains(strings.SplitAfter(body, "\n"), fact) {
				s.Fail(s.Rule, "a terminal frame with the line "+peer.Quote(fact), "%q", body)
			}
		}
	}
	return []suite.Case{
		extended(facts, "TRM-1 EXT-1", "the facts come between resume and start", func(r *run) {
			s := described(r, "terminal,resume").goOn(opened, ample)
			expectFacts(s)
			s.call.Result(r.Rule)
			s.exchange()
		}),
		extended("terminal/alone", "TRM-1 RES-22 EXT-7", "without resume the facts come first, and no data has 12 bytes", func(r *run) {
			s := described(r, protocol.ExtTerminal)
			expectFacts(s)
			s.call.Result(r.Rule)
			s.write(twelve)
			s.expectInput("RES-22", twelve)
		}).TwinOf(facts),
		extended("terminal/declined", "EXT-7 TRM-1", "a host that answers with resume alone gets no facts", func(r *run) {
			s := described(r, protocol.ExtResume).goOn(opened, ample)
			s.call.Result(r.Rule)
			s.exchange()
		}).In(protocol.ExtTerminal).TwinOf(facts),
		extended("terminal/declined-later", "EXT-7 TRM-1", "nor does it when an earlier channel had the extension", func(r *run) {
			s := described(r, "resume,terminal").goOn(opened, ample)
			s.call.Result(r.Rule)
			s.inForce = protocol.ExtResume
			s.cut().connect().goOn(opened, ample).exchange()
		}).In(protocol.ExtTerminal).TwinOf("terminal/declined"),
		extended("terminal/from-host", "TRM-1 FRM-3", "a terminal frame from the host is refused", func(r *run) {
			s := described(r, "resume,terminal").goOn(opened, ample)
			s.flow.Send(peer.Terminal("TERM=dumb\n"), peer.Data("never"))
			s.expectRefused("")
		}).TwinOf(facts),
	}
}
