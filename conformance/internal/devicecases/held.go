package devicecases

import (
	"bothy.example/terminal/conformance/internal/suite"
	"bothy.example/terminal/conformance/peer"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/frame"
)

const typedWhileDown = "resume/held/typed-while-down"

// answerHold expects the device to ask about the input "typed", to send nothing meanwhile, and to do as it is told.
func (s *session) answerHold(reason string, send bool) {
	expected := "a held event with the reason " + reason + ", and no input"
	s.flow.Wait(s.Rule, expected, func() bool { return len(s.events("held")) > 0 || len(s.flow.Live) > 0 })
	s.write(" on")
	s.sync("RES-6")
	if got := s.flow.Text(); got != "" {
		s.Fail(s.Rule, expected, "the input %s", peer.Quote(got))
	}
	peer.Equal(s.Script, s.Rule, "the reason of the hold", reason, peer.Read(s.Script, func() string { return s.events("held")[0].Reason }))
	s.release(send)
	s.write("next")
	s.expectInput(s.Rule, map[bool]string{true: "typed on"}[send]+"next")
}

// doubts are the ways in which input that was sent may have been lost.
var doubts = []struct {
	name, about, twin string
	lose              func(*run) *session
}{
	{"another-turn", "in another turn", typedWhileDown, func(r *run) *session {
		s := r.unacknowledged().cut()
		s.write("typed")
		s.connect().repaint(peer.Position{Turn: 3, Output: 5}, "screen")
		return s
	}},
	{"host-without", "with a host that lacks the extension", declined, func(r *run) *session {
		return r.plain().exchange().cut().connectPlain()
	}},
	{"next-without", "when the next channel lacks the extension", declined, func(r *run) *session {
		return r.unacknowledged().cut().connectPlain()
	}},
	{"next-without-acknowledged", "when a channel without the extension follows input that was all acknowledged", declined, func(r *run) *session {
		return r.acknowledged().cut().connectPlain()
	}},
	{"last-without", "when the last channel lacked the extension", declined, func(r *run) *session {
		s := r.plain().exchange().cut()
		s.inForce = protocol.ExtResume
		s.write("typed")
		s.connect().repaint(peer.Position{Turn: 3, Output: 4}, "screen")
		return s
	}},
}

// acknowledged is a session whose device has sent input, and knows that all of it has arrived.
func (r *run) acknowledged() *session {
	s := r.running(ample).exchange()
	s.flow.Set(peer.Reading)
	s.flow.Write("!") // once this is shown, the ack before it has been read
	s.expectShown("FRM-6", "", "pong!")
	return s
}

// connectPlain types, and lets the device attach without the extension.
func (s *session) connectPlain() *session {
	s.inForce = ""
	s.write("typed")
	s.connect().flow.Send(peer.Bare(frame.ReplayBegin), peer.Data("screen"), peer.Bare(frame.ReplayEnd))
	return s
}

func heldCases() []suite.Case {
	cases := []suite.Case{
		extended(typedWhileDown, "RES-15 RES-16", "1 MiB that is typed during a short outage is kept, and sent without a question", func(r *run) {
			s, text := r.running(ample).cut(), peer.Numbered(1<<20)
			s.write(text)
			s.connect().goOn(opened, ample).expectInput(r.Rule, text)
		}).TwinOf(cutAtRest),
		extended("resume/held/nothing-sent-before", "RES-15 RES-17", "with a host that lacks the extension, input is not in doubt unless some was sent", func(r *run) {
			r.plain().cut().connectPlain().expectInput(r.Rule, "typed")
		}).TwinOf(declined),
	}
	for _, doubt := range doubts {
		for _, answer := range []string{"send", "discard"} {
			about := doubt.about + ", input is not sent again, and what waits is held until the answer: " + answer
			cases = append(cases, extended("resume/held/"+doubt.name+"-"+answer, "RES-17 RES-12", about, func(r *run) {
				doubt.lose(r).answerHold("in_doubt", answer == "send")
			}).TwinOf(doubt.twin))
		}
	}
	return append(cases, extended("resume/held/across-a-cut", "RES-17 RES-7", "a hold outlasts the next cut, after which the device names its new turn", func(r *run) {
		s, at := doubts[0].lose(r), peer.Position{Turn: 3, Output: 9}
		s.flow.Write("live")
		s.expectShown("RES-14", "screen", "pong!live")
		s.cut().connect().names(at).goOn(at, ample).answerHold("in_doubt", true)
	}).TwinOf("resume/held/another-turn-send"))
}
