package devicecases

import (
	"strings"
	"time"

	"bothy.example/terminal/conformance/internal/adapter"
	"bothy.example/terminal/conformance/internal/suite"
	"bothy.example/terminal/conformance/peer"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/frame"
)

// waitCases are further timers of resume, each for one clause. They would take over a minute without spare adapters.
func waitCases() []suite.Case {
	cases := []suite.Case{
		extended("resume/timer/output-is-life", "RES-19", "output alone, with no ack, keeps the link up", func(r *run) {
			s := r.running(ample)
			s.flow.Set(peer.Silent)
			for range 16 {
				if s.flow.Write("."); r.Watch(time.Second, s.down) {
					r.Fail(r.Rule, "the link stays up while data comes every second", "a link that is down")
				}
			}
		}),
		extended("resume/timer/outages-add-up", "RES-16", "two outages of 6 s, between which no input is acknowledged, bring a hold", outagesAddUp),
		extended("resume/timer/waited-for-plain-host", "RES-16", "input that has waited is held on a channel without the extension too", func(r *run) {
			s := r.running(ample).cut()
			s.write("typed")
			r.Watch(pastHold, s.finished)
			s.inForce = ""
			s.connect().answerHold("waited", true)
		}),
		extended("resume/timer/close-unanswered", "RES-27", "a close that nothing answers is reported as unconfirmed within 10 s", func(r *run) {
			s := r.running(ample)
			r.disturb(anyRequest, stall)
			r.Start("close", nil)
			s.expectConfirmed(func() bool { return false })
		}),
		extended("resume/timer/typing-into-silence", "RES-19", "further keys do not put off the moment at which the link is down", typingIntoSilence),
		extended("resume/timer/silence-after-start", "RES-19 RES-20", "a link on which nothing answers start is given up", func(r *run) {
			s := r.opening()
			s.dial().stream.Greet()
			s.flow = s.stream.Agree(protocol.ExtResume)
			s.flow.Set(peer.Silent)
			s.flow.Await("DEV-13", frame.Start)
			r.Within(15*time.Second, r.Rule, "a link event that is not up, or a new attempt", func() bool { return s.down() || s.next < len(r.server.Streams) })
		}),
	}
	for i, c := range cases {
		cases[i] = c.TwinOf(typedWhileDown).Needs(adapter.Timers).Slow()
	}
	return cases
}

func outagesAddUp(r *run) {
	const outage = 6 * time.Second
	s := r.running(ample)
	s.flow.Set(peer.AcksLost)
	typed := time.Now()
	s.write("typed")
	s.expectInput("FRM-6", "typed")
	s.cut().lostAt = typed
	r.Watch(outage, s.finished)
	s.connect().flow.Set(peer.AcksLost)
	if s.goOn(opened, ample).expectInput("RES-12", "typed"); s.holds > 0 {
		return // the machine is so slow that one outage was enough
	}
	s.cut()
	r.Watch(outage, s.finished)
	s.connect().goOn(opened, ample).answerHold("waited", true)
}

// typingIntoSilence judges by a key that is sent too late, since the runner's patience would reach to the limit for an idle link.
func typingIntoSilence(r *run) {
	began := time.Now()
	s, limit := r.running(ample), 5*time.Second
	if s.exchange(); time.Since(began) >= 2*time.Second { // the device may take the link for slow
		limit = 15 * time.Second
	}
	s.flow.Set(peer.Silent)
	s.write("k")
	s.expectInput("FRM-6", "pingk")
	for first := time.Now(); !r.Watch(time.Second, s.down); {
		if time.Since(first) < limit+3*time.Second {
			s.write("k")
			continue
		}
		s.write("!")
		r.Wait(r.Rule, "a link event that is not up", s.down)
		if strings.HasSuffix(s.flow.Text(), "!") {
			r.Fail(r.Rule, "no input on a link that has left a key unanswered for "+limit.String(), "a key 3 s later still")
		}
	}
}
