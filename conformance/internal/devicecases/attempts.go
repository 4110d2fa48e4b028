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

// tooOften makes attempts fail for a second. A slow machine can only make them fewer.
func tooOften(fail func(*session)) func(*run) {
	return func(r *run) {
		s, began := r.running(ample), time.Now()
		s.stream.Close(protocol.CloseServerRestart, "")
		for r.Watch(time.Second-time.Since(began), func() bool { return s.next < len(r.server.Streams) }) {
			if attempts, took := len(r.grants())-1, time.Since(began); attempts > 5 && took < time.Second {
				r.Fail(r.Rule, "at most 5 attempts in a second", "%d in %s", attempts, took.Round(time.Millisecond))
			} else if took >= time.Second {
				break
			}
			fail(s)
			s.stream.Close(protocol.CloseServerRestart, "")
		}
	}
}

func attemptCases() []suite.Case {
	cases := []suite.Case{
		extended("resume/attempts/link-events", "RES-19 RES-20", "the device says that the link is down, and then that it is up", func(r *run) {
			s := r.running(ample).cut()
			r.Within(15*time.Second, r.Rule, "a link event that is not up", s.down)
			s.connect().goOn(opened, ample)
			r.Wait(r.Rule, "a link event that is up", func() bool { links := s.events("link"); return links[len(links)-1].Up })
		}).TwinOf(cutAtRest),
		extended("resume/attempts/rate-of-failures", "RES-20", "attempts that fail at once are at most 5 in a second", tooOften(func(s *session) { s.dial() })).TwinOf(cutAtRest),
		extended("resume/attempts/rate-of-successes", "RES-20", "attempts whose channel is closed at once are at most 5 in a second", tooOften(func(s *session) {
			s.connect().goOn(opened, ample)
		})).TwinOf(cutAtRest),
		extended("resume/attempts/retry-after", "RES-20 DEV-20", "after 4008 the device waits as long as it was told, and then attaches", func(r *run) {
			s, began := r.running(ample), time.Now()
			s.stream.Close(protocol.CloseRateLimited, "retry_after=1")
			s.awaitAttempt()
			if took := time.Since(began); took < time.Second {
				r.Fail("DEV-20", "no attempt for 1 s", "one after %s", took.Round(time.Millisecond))
			}
		}).TwinOf(cutAtRest),
		extended("resume/attempts/session-closed", "RES-20 DEV-4", "the device stops when the server refuses the attach for good", func(r *run) {
			s := r.running(ample)
			s.refuse(peer.RouteAttach, peer.Problem(http.StatusConflict, api.CodeInvalidStateTransition, ""))
			s.stream.Drop()
			s.expectReaction(r.Rule, "report", "closed")
		}).TwinOf(cutAtRest),
	}
	for _, stop := range []struct {
		code     protocol.CloseCode
		reaction string
	}{{protocol.CloseNormal, "stop"}, {protocol.CloseSessionClosed, "closed"}, {protocol.CloseReplaced, "replaced"}, {protocol.CloseHandshakeFailed, "warn"}} {
		name := fmt.Sprint("resume/attempts/none-after-", int(stop.code))
		cases = append(cases, extended(name, "RES-20 DEV-20", "the device does not attach again, and reports "+stop.reaction, func(r *run) {
			s := r.running(ample)
			s.stream.Close(stop.code, "")
			r.Wait(r.Rule, "an end event", func() bool { return s.finished() || len(r.server.Grants) > 1 })
			s.expectNoRetry(r.Rule)
			s.expectReaction(r.Rule, stop.reaction)
		}).TwinOf(cutAtRest))
	}
	return cases
}

// refuse has the server give this answer on one route.
func (r *run) refuse(route peer.Route, answer *peer.Answer) {
	r.Update(func() {
		r.server.Intercept = func(asked peer.Route) *peer.Answer { return map[peer.Route]*peer.Answer{route: answer}[asked] }
	})
}
