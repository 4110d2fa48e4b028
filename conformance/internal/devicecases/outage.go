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
	"bothy.example/terminal/reference/protocol/frame"
)

// outageCases hold a device that attaches again by itself to the duties of every attach.
func outageCases() []suite.Case {
	cases := []suite.Case{
		extended("resume/outage/requests-fail", "RES-20", "while requests get 502 there are at most 5 attempts in a second, and then the device is back",
			backsOff(anyRequest, time.Second, 5)),
		extended("resume/outage/dials-fail", "RES-20", "while upgrades get 502 there are at most 5 attempts in a second, and then the device is back",
			backsOff(upgrades, time.Second, 5)),
		extended("resume/outage/grant-lost", "RES-20 DEV-6", "after an attach whose answer is lost, the device attaches with a new key", func(r *run) {
			s := r.running(ample)
			r.disturb(asksForGrant, func(r *run, w http.ResponseWriter, request *http.Request) {
				r.mend()
				loseAnswer(r, w, request)
			})
			s.cut().connect().goOn(opened, ample).exchange()
		}),
		extended("resume/outage/typed-in-handshake", "RES-15 DEV-13 DEV-12", "input and a new size from during the handshake of an attach arrive", func(r *run) {
			s := r.running(ample).cut()
			s.dial().stream.Greet()
			s.write("early")
			r.Do("resize", adapter.Members{"cols": 101, "rows": 41})
			s.flow = s.stream.Agree(protocol.ExtResume)
			s.flow.Await("DEV-13", frame.Start)
			s.goOn(opened, ample).expectInput(r.Rule, "early")
			s.flow.Wait("DEV-13", "start or resize with 101x41", func() bool {
				last := s.flow.Seen[len(s.flow.Seen)-1]
				return last.Cols == 101 && last.Rows == 41
			})
		}),
		extended("resume/outage/key-changed", "RES-20 DEV-23", "an attach that the device makes by itself compares the host's key", func(r *run) {
			s, old := r.running(ample), *r.host
			r.Update(r.host.Rekey)
			s.stream.Drop()
			s.expectDeclined(old)
		}),
		extended("resume/outage/other-host", "DEV-39", "an attach that the device makes by itself does not follow a grant to another host", func(r *run) {
			s := r.running(ample)
			r.grantAnotherHost()
			s.stream.Drop()
			s.expectNoStream()
		}),
		extended("resume/outage/renews-after-4004", "RES-20 DEV-20", "after 4004 the device attaches with a renewed token, or leaves that to its caller", func(r *run) {
			s := r.running(ample)
			if s.stream.Close(protocol.CloseAuthFailed, ""); !s.dialled() {
				s.expectReaction("DEV-20", "refresh")
				return
			}
			s.stream.Send(s.stream.Hello())
			peer.Equal(r.Script, "DEV-20", "the renewed token in identify", true, s.stream.ExpectIdentify().AccessToken == r.server.RenewedToken)
		}).Only(adapter.Native),
		extended("resume/outage/steps-up-after-4101", "RES-20 DEV-20", "after 4101 the device steps up before it attaches, or leaves that to its caller", func(r *run) {
			s := r.running(ample)
			before := peer.Read(r.Script, func() int { return r.server.StepUps })
			if s.stream.Close(protocol.CloseTokenStale, string(protocol.DetailTokenExpired)); !s.dialled() {
				s.expectReaction("DEV-20", "step_up")
				return
			}
			peer.Equal(r.Script, "DEV-20", "a new step-up", true, peer.Read(r.Script, func() bool { return r.server.StepUps > before }))
		}),
		extended("resume/outage/rate-limited", "RES-20 DEV-4", "after 429 the device asks for no grant before Retry-After has passed", func(r *run) {
			s, limited := r.running(ample), peer.Problem(http.StatusTooManyRequests, api.CodeRateLimited, "")
			limited.Header.Set("Retry-After", "2")
			r.refuseOnce(peer.RouteAttach, limited)
			began := time.Now()
			if s.cut(); time.Since(began) < 2*time.Second {
				r.Fail("DEV-4", "no attach for 2 s", "one after %s", time.Since(began).Round(time.Millisecond))
			}
		}),
		extended("resume/outage/revoked", "DEV-40 RES-20", "after 4012 the device stops, and its tokens are not sent again", func(r *run) {
			r.running(ample).closedWith(protocol.CloseLoginRevoked)
			r.expectLoggedOut()
		}).Only(adapter.Native),
		extended("resume/outage/unknown-code", "DEV-33 RES-20", "the device does not attach again after a code that it does not know", func(r *run) {
			s := r.running(ample)
			s.stream.Close(4999, "")
			s.expectNoStream()
			s.expectReaction(r.Rule, "report")
		}),
	}
	for _, code := range []protocol.CloseCode{protocol.CloseAuthFailed, protocol.CloseTokenStale} {
		cases = append(cases, extended(fmt.Sprintf("resume/outage/endless-%d", int(code)), "DEV-37", "the device gives up when every stream is closed with this code", func(r *run) {
			s := r.running(ample)
			for n := 0; ; n++ {
				if s.stream.Close(code, ""); !s.dialled() {
					return
				} else if n == mostRenewals {
					r.Fail(r.Rule, fmt.Sprintf("at most %d further attaches", mostRenewals), "one more")
				}
			}
		}))
	}
	for i, c := range cases {
		cases[i] = c.TwinOf(cutAtRest)
	}
	return cases
}

// grantAnotherHost has every grant name a host and a key of which the device knows nothing, and fails on a stream.
func (r *run) grantAnotherHost() {
	other := r.server.AddHost()
	r.Update(func() { r.server.BeforeGrant = func(g *peer.SessionGrant) { g.Host = *other } })
	r.disturb(upgrades, forbidden(r.Rule, "no stream is dialled"))
}
