package devicecases

import (
	"fmt"
	"net/http"
	"time"

	"bothy.example/terminal/conformance/internal/suite"
	"bothy.example/terminal/conformance/peer"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
)

const pastHold = holdAfter + 300*time.Millisecond

// expectDown fails unless the device shows its link as down, from least to most after since.
func (s *session) expectDown(since time.Time, least, most time.Duration) {
	expected := fmt.Sprintf("a link event that is not up, after %s to %s of silence", least, most)
	s.Within(most, s.Rule, expected, func() bool { return s.down() || s.finished() })
	if took := time.Since(since); took < least {
		s.Fail(s.Rule, expected, "one, or the end, after %s", took.Round(time.Millisecond))
	}
	s.lostAt = since
}

// replace lets the next attempt succeed. A silent stream that the device has kept is closed as the relay would.
func (s *session) replace(from peer.Position) {
	old := s.stream
	s.connect()
	old.Close(protocol.CloseReplaced, "")
	s.goOn(from, ample)
}

// timerCases wait for the device's real timers, so there are few, and each shows several things.
func timerCases() []suite.Case {
	cases := []suite.Case{
		extended("resume/timer/no-false-alarm", "RES-19 RES-16", "repeated acks keep the link up, and time without room does not count toward a hold", func(r *run) {
			s := r.stuck()
			staysUp := func(span time.Duration) {
				if r.Watch(span, func() bool { return s.down() || s.flow.Over }) {
					r.Fail(r.Rule, "the link stays up while a frame comes every second", "a link that is down")
				}
			}
			staysUp(holdAfter / 2)
			s.flow.Set(peer.AcksLost) // as if the next bytes were slow to arrive
			unanswered := time.Now()
			s.flow.Give(4)
			staysUp(pastHold - holdAfter/2)
			s.cut().lostAt = unanswered.Add(-time.Second) // the sign of life before it
			s.connect().goOn(peer.Position{Turn: 1, Input: 5}, ample).expectInput("RES-16", " and stuck")
		}).TwinOf(cutAtRest),
		extended("resume/timer/silence-after-key", "RES-19 RES-20", "3 to 5 s after a key that has no answer the link is down, carries no more input, and is replaced", func(r *run) {
			s := r.running(ample)
			s.flow.Set(peer.Silent)
			r.Watch(2500*time.Millisecond, s.down) // silence before the key does not count
			typed, old := time.Now(), s.flow
			s.write("key")
			s.expectDown(typed, 3*time.Second, 5*time.Second)
			s.write(" and more")
			s.replace(opened)
			s.expectInput("RES-12", "key and more")
			peer.SameBytes(r.Script, r.Rule, "input on the silent link", "key", old.Text())
		}).TwinOf(cutAtRest),
		extended("resume/timer/silence-when-idle", "RES-19 RES-20", "after 10 to 15 s without a frame the link is down, and is replaced", func(r *run) {
			s := r.running(ample).exchange()
			s.flow.Set(peer.Silent)
			last := time.Now()
			s.flow.Send(peer.Ack(4, ample))
			s.expectDown(last, 10*time.Second, 15*time.Second)
			s.replace(peer.Position{Turn: 1, Output: 4, Input: 4})
			s.write("back")
			s.expectInput("RES-12", "back")
		}).TwinOf(cutAtRest),
		extended("resume/timer/input-waited", "RES-16 RES-15", "input that has waited for a link for more than 10 s is held, and discarded on request", func(r *run) {
			s := r.running(ample).cut()
			s.write("typ")
			r.Watch(pastHold-2*time.Second, s.finished)
			s.write("ed") // the wait counts from the first key
			r.Watch(2*time.Second, s.finished)
			s.connect().goOn(opened, ample).answerHold("waited", false)
		}).TwinOf(typedWhileDown),
		extended("resume/timer/close-unconfirmed", "RES-27", "a close that is answered by 1000 and by an error of the server is reported as unconfirmed", func(r *run) {
			s := r.closing()
			s.stream.Close(protocol.CloseNormal, "")
			s.expectConfirmed(func() bool { return false })
		}).TwinOf(closeConfirmed),
	}
	for _, answer := range []*peer.Answer{
		{Status: http.StatusOK, Body: "<h1>Log in to this network</h1>"},
		peer.Problem(http.StatusForbidden, api.CodeForbidden, ""),
		peer.Problem(http.StatusNotFound, api.CodeNotFound, ""),
	} {
		cases = append(cases, extended(fmt.Sprint("resume/timer/close-answered-", answer.Status), "RES-27", "an answer that does not show the session as closed confirms nothing", func(r *run) {
			s := r.running(ample)
			s.refuse(peer.RouteClose, answer)
			s.cut()
			r.Start("close", nil)
			s.expectConfirmed(func() bool { return false })
		}).TwinOf(closeConfirmed))
	}
	for i, c := range cases {
		cases[i] = c.Slow()
	}
	return cases
}
