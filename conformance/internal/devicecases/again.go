package devicecases

import (
	"net/http"
	"sync/atomic"

	"bothy.example/terminal/conformance/internal/adapter"
	"bothy.example/terminal/conformance/internal/suite"
	"bothy.example/terminal/conformance/peer"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
	"bothy.example/terminal/reference/protocol/frame"
)

// refuseOnce gives this answer to the next request on the route.
func (r *run) refuseOnce(route peer.Route, answer *peer.Answer) {
	var done atomic.Bool
	r.Update(func() {
		r.server.Intercept = func(asked peer.Route) *peer.Answer {
			if asked != route || done.Swap(true) {
				return nil
			}
			return answer
		}
	})
}

// againCases look for state that outlives the request or the connection to which it belongs.
func againCases() []suite.Case {
	return []suite.Case{
		live("again/request", "DEV-7 DEV-13", "an open takes no size, profile or working directory from the one before", func(r *run) {
			a := r.open(adapter.Members{"profile": "claude", "workdir_index": 2, "cols": 90}).establish()
			if index := a.stream.Grant.Request.WorkdirIndex; index == nil || *index != 2 {
				r.Fail(r.Rule, "workdir_index 2 in the request", "none, or another")
			}
			r.Do("resize", adapter.Members{"cols": 100, "rows": 30})
			a.stream.ExpectFrame("DEV-13", peer.Resize(100, 30))
			a.leave()
			a = r.open().establish()
			request := a.stream.Grant.Request
			peer.Equal(r.Script, r.Rule, "the profile shell and no workdir_index", true, request.Profile == "shell" && request.WorkdirIndex == nil)
			r.Do("resize", adapter.Members{"cols": 100, "rows": 30})
			a.stream.ExpectFrame("DEV-13", peer.Resize(100, 30))
		}),
		live("again/after-cut-replay", "DEV-17", "a replay that was cut off does not go on on the next channel", func(r *run) {
			a := r.attach(r.server.AddSession(r.host)).establish()
			a.stream.SendFrames(peer.Bare(frame.ReplayBegin), peer.Data("old"))
			r.attach(a.leave()).establish().echo()
		}).TwinOf("output/replay"),
		live("again/replay", "DEV-17", "every channel may have a replay, after an open too", func(r *run) {
			a := r.open()
			for range 2 {
				a.establish().stream.SendFrames(peer.Bare(frame.ReplayBegin), peer.Data("old"), peer.Bare(frame.ReplayEnd))
				a.echo()
				peer.SameBytes(r.Script, r.Rule, "replayed output", "old", peer.Read(r.Script, func() string { return a.delivered(true) }))
				a = r.attach(a.leave())
			}
			a.establish().echo()
		}).TwinOf("output/replay"),
		live("again/after-exit", "DEV-20 DEV-18", "the exit of one session says nothing about the next", func(r *run) {
			exits(7, processExited)(r)
			a := r.open().establish().echo()
			a.stream.Drop()
			a.expectReaction(r.Rule, "reattach")
		}).TwinOf("end/exit"),
		live("again/after-leaving", "DEV-21 DEV-20", "after a detach or a failed channel, the next attachment works and repeats no input", func(r *run) {
			a := r.open().establish().echo()
			r.Do("detach", nil)
			a.end()
			a = r.attach(a.stream.Grant.Session).establish().echo()
			a.stream.SendBinary(peer.Flip(-1)(a.stream.Seal(peer.Data("bad"))))
			a.end()
			a = r.attach(a.stream.Grant.Session).establish().echo()
			a.stream.Close(protocol.CloseServerRestart, "")
			a.expectReaction("DEV-20", "reattach")
			r.attach(a.stream.Grant.Session).establish().echo()
		}).TwinOf("end/detach"),
		live("again/key-after-refusal", "DEV-6", "the key of a request that was refused with another status than 401 is not used again", func(r *run) {
			for _, answer := range []*peer.Answer{
				peer.Problem(http.StatusConflict, api.CodeHostUnavailable, ""), peer.Problem(http.StatusServiceUnavailable, api.CodeUnavailable, ""),
			} {
				r.refuseOnce(peer.RouteOpen, answer)
				r.open().expectNoStream()
				r.refuseOnce(peer.RouteAttach, answer)
				r.attach(r.server.AddSession(r.host)).expectNoStream()
			}
			r.open().establish()
		}),
		live("again/key-after-login", "DEV-6", "a new client does not begin with the key of the one before", func(r *run) {
			r.open().establish().leave()
			r.server.NewLogin()
			r.login()
			r.open().establish()
		}),
		live("again/many-sessions", "DEV-5 DEV-2 DEV-6", "the twelfth open still follows a new nonce and steps up", func(r *run) {
			r.needStepUp()
			for range aFew + 2 {
				r.server.NewNonce()
				r.open().establish().leave()
			}
		}).TwinOf("step-up/open"),
		live("again/token-expired", "DEV-4", "a device that can renew its token keeps the new one, and renews again on any route", expiresAgain).
			Only(adapter.Native).TwinOf("http/token-expired"),
		live("again/token-expires-anywhere", "DEV-4", "a device that can renew its token repeats any request with the new one", expiresAnywhere).
			Only(adapter.Native).TwinOf("http/token-expired"),
		live("again/nonce-of-refusal", "DEV-2", "the nonce of any refusal is kept, also past answers that have none", func(r *run) {
			r.refuseGrants(func() *peer.Answer {
				r.server.NewNonce()
				return peer.Problem(http.StatusConflict, api.CodeHostUnavailable, "")
			})
			r.open().expectNoStream()
			r.open().expectNoStream()
			r.Update(func() { r.server.Intercept, r.server.HidesNonce = nil, true })
			everyRoute(r)
			peer.Equal(r.Script, r.Rule, "proofs without the latest nonce", 0, r.nonceRefusals())
		}).Only(adapter.Native).TwinOf("http/nonce-kept"),
		live("again/nonce-on-every-route", "DEV-2", "an attach and a request to close are repeated with a new nonce too", func(r *run) {
			r.server.NewNonce()
			session := r.attach(r.server.AddSession(r.host)).establish().leave()
			r.server.NewNonce()
			r.Do("close_session", adapter.Members{"session_id": session, "reason": "done"})
		}).Only(adapter.Native).TwinOf("http/nonce"),
	}
}

// renews lets the token expire, and reports whether the device comes by a new one, if only for its next attempt.
// Of one that cannot, http/token-expired has judged the report.
func (r *run) renews() bool {
	r.Update(func() { r.server.TokenExpired = true })
	for range 2 {
		if a := r.open(); a.dialled() {
			a.leave()
			return true
		}
	}
	return false
}

// expiresAnywhere lets the token of a new login expire at each route in turn.
func expiresAnywhere(r *run) {
	if !r.renews() {
		return
	}
	r.needStepUp()
	for _, route := range []peer.Route{peer.RouteChallenge, peer.RouteDeviceKey, peer.RouteOpen, peer.RouteAttach, peer.RouteClose} {
		r.server.NewLogin()
		r.login()
		r.Update(func() {
			r.server.TokenExpired = false
			r.server.Intercept = func(asked peer.Route) (answer *peer.Answer) {
				r.Update(func() {
					if asked == route && !r.server.TokenExpired {
						r.server.TokenExpired, answer = true, unauthorized(api.CodeTokenExpired)
					}
				})
				return answer
			}
		})
		everyRoute(r)
	}
}

func expiresAgain(r *run) {
	if !r.renews() {
		return
	}
	session, refused := r.server.AddSession(r.host), peer.Read(r.Script, func() int { return r.server.TokenRefusals })
	r.open().establish().leave()
	peer.Equal(r.Script, r.Rule, "further requests with the expired token", 0, peer.Read(r.Script, func() int { return r.server.TokenRefusals })-refused)
	for range mostRenewals + 1 {
		r.refuseOnce(peer.RouteAttach, unauthorized(api.CodeTokenExpired))
		r.attach(session).establish().leave()
	}
	r.refuseOnce(peer.RouteClose, unauthorized(api.CodeTokenExpired))
	r.Do("close_session", adapter.Members{"session_id": session, "reason": "done"})
}
