package devicecases

import (
	"io"
	"net/http"
	"time"

	"bothy.example/terminal/conformance/internal/adapter"
	"bothy.example/terminal/conformance/internal/suite"
	"bothy.example/terminal/conformance/peer"
	"bothy.example/terminal/reference/protocol"
)

// The bounds of DEV-35.
const (
	shortestWait = 10 * time.Second
	longestWait  = 60 * time.Second
)

// stall keeps the connection open, and sends nothing more on it until the case ends.
func stall(r *run, w http.ResponseWriter, request *http.Request) {
	_, _ = io.Copy(io.Discard, request.Body)
	if conn, _, err := http.NewResponseController(w).Hijack(); err == nil {
		r.Defer(func() { conn.Close() })
	}
}

func stallAnswer(r *run, w http.ResponseWriter, request *http.Request) {
	halfAnswer(r, w, request)
	stall(r, w, request)
}

// expectGivenUp fails unless the attempt, which began at began and now waits in vain, ends in time.
func (a *attempt) expectGivenUp(began time.Time, reactions []string) {
	a.Within(longestWait, a.Rule, "an end event within 60 s", a.finished)
	if took := time.Since(began); took < shortestWait {
		a.Fail(a.Rule, "the device waits for at least 10 s", "%s after %s", a.end().Text, took.Round(time.Millisecond))
	}
	a.expectReaction(a.Rule, reactions...)
}

func timeoutCases() []suite.Case {
	stalled := func(chosen target, meet fault, reactions []string) func(*run) {
		return func(r *run) {
			r.disturb(chosen, meet)
			began, a := time.Now(), r.open()
			r.Wait(r.Rule, "a request", func() bool { return r.disturbed > 0 })
			a.expectGivenUp(began, reactions)
			r.expectDisturbed("DEV-4", 1)
			r.mend()
			r.open().establish()
		}
	}
	silent := func(reach func(*attempt) *attempt) func(*run) {
		return func(r *run) {
			began, a := time.Now(), reach(r.open())
			a.expectGivenUp(began, noCode)
			if closing := a.stream.AwaitClose(r.Rule, "the device closes the stream"); closing.Code >= protocol.CloseInternalError {
				r.Fail(r.Rule, "close 1000, or no code", "close %s", closing)
			}
		}
	}
	cases := []suite.Case{
		live("timeout/quiet-session", "DEV-35 DEV-15", "a stream on which no frame comes for over a minute stays open", func(r *run) {
			a := r.open().establish()
			for range 4 {
				if r.Watch((longestWait+2*time.Second)/4, a.finished) {
					r.Fail(r.Rule, "the stream stays open", "%s", a.end().Text)
				}
				a.stream.Ping("DEV-15")
			}
			before := peer.Read(r.Script, func() int64 { return r.server.LatestIat })
			r.attach(a.echo().leave()).establish()
			if passed := peer.Read(r.Script, func() int64 { return r.server.LatestIat }) - before; !r.console() && passed < 60 {
				r.Fail("DEV-1", "an iat that is a minute later", "one that is %d s later", passed)
			}
		}),
		live("timeout/request", "DEV-35 DEV-4", "a request that is never answered is given up", stalled(asksForGrant, stall, noAnswer)),
		live("timeout/body", "DEV-35 DEV-4", "an answer that stops in its body is given up", stalled(asksForGrant, stallAnswer, noAnswer)),
		live("timeout/upgrade", "DEV-35 DEV-34", "an upgrade that is never answered is given up", stalled(upgrades, stall, noCode)),
		live("timeout/hello", "DEV-35", "a stream on which no hello comes is given up", silent((*attempt).dial)),
		live("timeout/message-2", "DEV-35", "a stream on which no message 2 comes is given up", silent((*attempt).greet)),
		extended("timeout/back-off-requests", "DEV-36 RES-20", "while every request gets 502, at most 20 attempts begin in 10 s", backsOff(anyRequest, 10*time.Second, 20)),
		extended("timeout/back-off-dials", "DEV-36 DEV-34", "while every upgrade gets 502, at most 20 attempts begin in 10 s", backsOff(upgrades, 10*time.Second, 20)),
	}
	for i, c := range cases {
		cases[i] = c.Needs(adapter.Timers).Slow()
	}
	return cases
}

// backsOff fails the attempts of a device that attaches by itself for a time, and then lets one through.
// A slow machine can only make them fewer.
func backsOff(chosen target, span time.Duration, most int) func(*run) {
	return func(r *run) {
		s := r.running(ample)
		r.disturb(chosen, page(http.StatusBadGateway))
		s.lostAt = time.Now()
		s.stream.Drop()
		if r.Watch(span, func() bool { return r.disturbed > most }) && time.Since(s.lostAt) < span {
			r.expectDisturbed(r.Rule, most)
		}
		if peer.Read(r.Script, s.finished) {
			r.Fail("RES-20", "the device goes on trying", "%s", s.end().Text)
		}
		r.mend()
		r.Within(30*time.Second, r.Rule, "another attempt", func() bool { return s.next < len(r.server.Streams) || s.finished() })
		s.connect().goOn(opened, ample).exchange()
	}
}
