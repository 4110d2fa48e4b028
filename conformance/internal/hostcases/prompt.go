package hostcases

import (
	"fmt"
	"time"

	"bothy.example/terminal/conformance/internal/suite"
	"bothy.example/terminal/conformance/peer"
)

// promptCases hold a host to bounds that are shorter than the patience, which a busy machine needs on any one try.
func promptCases() []suite.Case {
	return []suite.Case{
		live("control/heartbeat-pace", "WSC-16", "heartbeats come no slower than the interval", func(r *run) {
			const interval = 100 * time.Millisecond
			c := r.identify(r.redial(), r.helloBeating(interval, 1000))
			c.Ask()
			beats := func(n int) {
				before := peer.Read(r.Script, func() int { return c.Acks })
				r.Within(time.Duration(n)*interval, r.Rule, "heartbeats", func() bool { return c.Acks >= before+n })
			}
			beats(1)
			r.expectOnceWithin(6*interval, "four heartbeats", func() { beats(4) })
		}).TwinOf("control/heartbeat"),
		extended("resume/flow/prompt-ack", "RES-5", "input is acknowledged within 1 s, and not with the next sign of life", func(r *run) {
			s := r.running(ample)
			r.expectOnceWithin(time.Second, "an ack", func() {
				s.flow.Write("x")
				s.flow.AwaitAck()
			})
		}),
		extended("resume/flow/prompt-room", "RES-5", "so is the room that the program makes", func(r *run) {
			s, began := r.running(ample), time.Now()
			for {
				sent, full := s.fill()
				since := time.Now()
				s.listen()
				s.flow.Wait(r.Rule, "an ack that gives room", func() bool { return s.flow.Limit > s.flow.Sent })
				if !full || r.inTime(since, began, time.Second, "room") {
					return
				}
				s.program.expectInput(r.Rule, sent)
			}
		}).TwinOf(stuckInput),
	}
}

// expectOnceWithin repeats try until it is quick enough once.
func (r *run) expectOnceWithin(limit time.Duration, what string, try func()) {
	for began := time.Now(); ; {
		since := time.Now()
		if try(); r.inTime(since, began, limit, what) {
			return
		}
	}
}

// inTime judges the latest try, and fails when the tries since began have used up the patience.
func (r *run) inTime(since, began time.Time, limit time.Duration, what string) bool {
	took := time.Since(since)
	if took > limit && time.Since(began) > r.Patience() {
		r.Fail(r.Rule, fmt.Sprintf("%s within %s, in one try at least", what, limit), "%s in the last", took.Round(time.Millisecond))
	}
	return took <= limit
}
