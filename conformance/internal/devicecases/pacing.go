package devicecases

import (
	"fmt"
	"net/http"
	"time"

	"bothy.example/terminal/conformance/internal/adapter"
	"bothy.example/terminal/conformance/internal/suite"
	"bothy.example/terminal/conformance/peer"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
)

// longRetry is more seconds than a device that follows RES-20 pauses by itself.
const longRetry = 8

// pacingCases hold a device that attaches by itself to its pauses, at each step at which an attempt can fail.
func pacingCases() []suite.Case {
	cases := []suite.Case{
		extended("resume/pace/long-retry-after", "DEV-20 RES-20", "a retry_after that is longer than the device's own pauses is waited out", func(r *run) {
			s, began := r.running(ample), time.Now()
			s.stream.Close(protocol.CloseRateLimited, fmt.Sprint("retry_after=", longRetry))
			s.expectAttemptAfterRetry(began)
		}),
		extended("resume/pace/attach-limited", "DEV-4 RES-20", "so is such a Retry-After in the answer to an attach", func(r *run) {
			s, began := r.running(ample), time.Now()
			limited := peer.Problem(http.StatusTooManyRequests, api.CodeRateLimited, "")
			limited.Header.Set("Retry-After", fmt.Sprint(longRetry))
			r.refuseOnce(peer.RouteAttach, limited)
			s.stream.Drop()
			s.expectAttemptAfterRetry(began)
		}),
		extended("resume/pace/any-request-limited", "DEV-4 DEV-36 RES-20", "Retry-After counts on whichever route the device asks first", anyRequestLimited),
		extended("resume/pace/closed-before-hello", "DEV-36 RES-20", "while every stream is closed before hello, at most 20 attempts begin in 10 s", failsAt(func(s *session) { s.dial() })),
		extended("resume/pace/closed-after-start", "DEV-36 RES-20", "so it is while every stream is closed before resumed", failsAt(func(s *session) { s.handshake() })),
	}
	for i, c := range cases {
		cases[i] = c.TwinOf(cutAtRest).Needs(adapter.Timers).Slow()
	}
	return cases
}

func (s *session) expectAttemptAfterRetry(began time.Time) {
	s.Watch(longRetry*time.Second, func() bool { return s.next < len(s.server.Streams) || s.finished() })
	s.awaitAttempt()
	if took := time.Since(began); took < longRetry*time.Second {
		s.Fail(s.Rule, fmt.Sprintf("no attempt for %d s", longRetry), "one after %s", took.Round(time.Millisecond))
	}
}

// anyRequestLimited allows for requests that were on their way when the first was refused, and for one that was slow.
func anyRequestLimited(r *run) {
	const onTheWay = 2 * time.Second
	var first time.Time
	s, early := r.running(ample), 0
	r.disturb(anyRequest, func(r *run, w http.ResponseWriter, request *http.Request) {
		r.Update(func() {
			if first.IsZero() {
				first = time.Now()
			} else if since := time.Since(first); since > onTheWay && since < longRetry*time.Second {
				early++
			}
		})
		w.Header().Set("Retry-After", fmt.Sprint(longRetry))
		page(http.StatusTooManyRequests)(r, w, request)
	})
	s.stream.Drop()
	r.Wait("RES-20", "a request", func() bool { return !first.IsZero() })
	if r.Watch(longRetry*time.Second-onTheWay/4, func() bool { return early > 1 }) {
		r.Fail(r.Rule, fmt.Sprintf("no new request for %d s", longRetry), "two")
	}
	r.mend()
	r.Within(30*time.Second, "RES-20", "another attempt", func() bool { return s.next < len(r.server.Streams) || s.finished() })
	s.connect().goOn(opened, ample).exchange()
}

// failsAt takes each attempt as far as reach does, and closes it. A slow machine can only make them fewer.
func failsAt(reach func(*session)) func(*run) {
	const span, most = 10 * time.Second, 20
	return func(r *run) {
		s, began := r.running(ample), time.Now()
		s.stream.Drop()
		for time.Since(began) < span && r.Watch(span-time.Since(began), func() bool { return s.next < len(r.server.Streams) }) {
			if attempts, took := len(r.grants())-1, time.Since(began); attempts > most && took < span {
				r.Fail(r.Rule, "at most 20 attempts in 10 s", "%d in %s", attempts, took.Round(time.Millisecond))
			}
			reach(s)
			s.stream.Close(protocol.CloseServerRestart, "")
		}
		if peer.Read(r.Script, s.finished) {
			r.Fail("RES-20", "the device goes on trying", "%s", s.end().Text)
		}
	}
}
