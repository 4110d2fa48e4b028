package devicecases

import (
	"net/http"
	"sync/atomic"

	"bothy.example/terminal/conformance/internal/adapter"
	"bothy.example/terminal/conformance/internal/suite"
	"bothy.example/terminal/conformance/peer"
	"bothy.example/terminal/reference/protocol/api"
)

// aFew is how often a device may repeat a request before that counts as without end.
const aFew = 10

// refuseGrants answers every request for a grant with what refuse returns.
func (r *run) refuseGrants(refuse func() *peer.Answer) {
	var count atomic.Int32
	r.Update(func() {
		r.server.Intercept = func(route peer.Route) *peer.Answer {
			if route != peer.RouteOpen && route != peer.RouteAttach {
				return nil
			}
			if count.Add(1) > aFew {
				r.Fail(r.Rule, "the device gives up", "more than %d requests", aFew)
			}
			return refuse()
		}
	})
}

func (r *run) nonceRefusals() int {
	return peer.Read(r.Script, func() int { return r.server.NonceRefusals })
}

func (r *run) needStepUp() { r.Update(func() { r.server.NeedsStepUp = true }) }

func authCases() []suite.Case {
	const nonce, stepUp = "http/nonce", "step-up/open"
	return []suite.Case{
		live("http/proofs", "DEV-1", "every request has the token and a new proof of its method and URL", everyRoute).Only(adapter.Native),
		live("http/cookie", "DEV-3 DEV-10", "every request has the cookie and no token, and every write X-Console-Request", everyRoute).Only(adapter.Cookie),
		live(nonce, "DEV-2 DEV-1", "after use_dpop_nonce the request is repeated with the nonce, in a new proof", func(r *run) {
			r.server.NewNonce()
			r.open().establish()
		}).Only(adapter.Native),
		live("http/nonce-kept", "DEV-2", "the nonce of a successful answer goes into later proofs", func(r *run) {
			r.refuseGrants(func() *peer.Answer { r.server.NewNonce(); return nil })
			r.open().establish().leave()
			r.open().establish()
			peer.Equal(r.Script, r.Rule, "proofs without the latest nonce", 0, r.nonceRefusals())
		}).Only(adapter.Native),
		live("http/nonce-endless", "DEV-2", "a server that refuses every nonce is given up on", func(r *run) {
			r.refuseGrants(func() *peer.Answer {
				r.server.NewNonce()
				return peer.Problem(http.StatusUnauthorized, api.CodeUseDPoPNonce, "")
			})
			r.open().expectNoStream()
		}).Only(adapter.Native).TwinOf(nonce),
		live("http/token-expired", "DEV-4 DEV-10", "after token_expired the renewed token is used, on the stream too, or the error is reported", tokenExpired).Only(adapter.Native),
		live(stepUp, "DEV-5 DEV-4", "an open that needs a step-up gets one", func(r *run) {
			r.needStepUp()
			r.open().establish()
		}),
		live("step-up/attach", "DEV-5 DEV-4", "an attach that needs a step-up gets one, from a new challenge", func(r *run) {
			r.needStepUp()
			r.attach(r.open().establish().leave()).establish()
		}),
		live("step-up/with-nonce", "DEV-5 DEV-2", "a step-up survives a change of nonce between challenge and answer", func(r *run) {
			r.needStepUp()
			r.server.NewNonce()
			var challenged atomic.Bool
			r.Update(func() {
				r.server.Intercept = func(route peer.Route) *peer.Answer {
					if route != peer.RouteDeviceKey || challenged.Swap(true) {
						return nil
					}
					r.server.NewNonce()
					return peer.Problem(http.StatusUnauthorized, api.CodeUseDPoPNonce, "")
				}
			})
			r.open().establish()
		}).Only(adapter.Native),
		live("step-up/endless", "DEV-5", "a server that takes no step-up for enough is given up on", func(r *run) {
			r.refuseGrants(r.server.StepUpRequired)
			r.open().expectNoStream()
		}).TwinOf(stepUp),
	}
}

func everyRoute(r *run) {
	session := r.open().establish().leave()
	r.attach(session).establish().leave()
	r.Do("close_session", adapter.Members{"session_id": session, "reason": "done"})
	peer.Equal(r.Script, r.Rule, "the reason of the close", "done", peer.Read(r.Script, func() string { return r.server.Closed[session] }))
}

func tokenExpired(r *run) {
	r.Update(func() { r.server.TokenExpired = true })
	a := r.open()
	if !a.dialled() {
		peer.Equal(r.Script, r.Rule, "the problem that is reported", api.CodeTokenExpired, a.end().Problem)
		return
	}
	a.stream.Send(a.stream.Hello())
	if a.stream.ExpectIdentify().AccessToken != r.server.RenewedToken {
		r.Fail("DEV-10", "the renewed token in identify", "the expired one")
	}
}
