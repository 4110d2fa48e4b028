package devicecases

import (
	"fmt"
	"net/http"
	"sync/atomic"

	"bothy.example/terminal/conformance/internal/adapter"
	"bothy.example/terminal/conformance/internal/suite"
	"bothy.example/terminal/conformance/peer"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
)

// mostRenewals is also the most step-ups that may fail to help (DEV-37).
const mostRenewals = 3

func unauthorized(code string) *peer.Answer { return peer.Problem(http.StatusUnauthorized, code, "") }

// expectLoggedOut fails if a further open, which the adapter may refuse, makes use of the login.
func (r *run) expectLoggedOut() {
	r.disturb(func(request *http.Request) bool {
		return request.Header.Get("Authorization") != "" || endingIn("/auth/refresh")(request)
	}, forbidden(r.Rule, "no token of a login that has been revoked"))
	r.Wait(r.Rule, "an open that fails", r.open().finished)
}

var revocations = []struct {
	name, about string
	revoke      func(*run)
}{
	{"open", "session_revoked in answer to an open", func(r *run) {
		r.refuseGrants(func() *peer.Answer { return unauthorized(api.CodeSessionRevoked) })
		r.open().expectNoStream()
	}},
	{"step-up", "session_revoked in answer to a step-up", func(r *run) {
		r.needStepUp()
		r.refuse(peer.RouteDeviceKey, unauthorized(api.CodeSessionRevoked))
		r.open().expectNoStream()
	}},
	{"close", "session_revoked in answer to a request to close", func(r *run) {
		r.refuse(peer.RouteClose, unauthorized(api.CodeSessionRevoked))
		r.try("close_session", adapter.Members{"session_id": r.server.AddSession(r.host), "reason": "done"})
	}},
	{"handshake", "4012 in place of message 2", func(r *run) { r.open().greet().closedWith(protocol.CloseLoginRevoked) }},
	{"stream", "4012 on a running stream", func(r *run) { r.open().establish().closedWith(protocol.CloseLoginRevoked) }},
}

func (a *attempt) closedWith(code protocol.CloseCode) {
	a.stream.Close(code, "")
	a.end()
}

func loginCases() (cases []suite.Case) {
	for _, c := range revocations {
		cases = append(cases, live("login/revoked-at-"+c.name, "DEV-40 DEV-4 DEV-20", "after "+c.about+", the tokens are not sent again", func(r *run) {
			c.revoke(r)
			r.expectLoggedOut()
		}).Only(adapter.Native).TwinOf(firstCase))
	}
	for _, c := range []struct {
		name string
		meet fault
	}{{"cut", cutConnection}, {"503", page(http.StatusServiceUnavailable)}, {"403", page(http.StatusForbidden)}, {"429", page(http.StatusTooManyRequests)}} {
		cases = append(cases, live("login/renewal-"+c.name, "DEV-40", "a renewal that fails on the network ends no login", func(r *run) {
			r.Update(func() { r.server.TokenExpired = true })
			r.disturb(endingIn("/auth/refresh"), c.meet)
			if a := r.open(); a.dialled() { // its token source needs no request
				a.leave()
			} else {
				a.expectReaction(r.Rule, append(noAnswer, "refresh", "wait")...)
			}
			r.mend()
			r.Update(func() { r.server.TokenExpired = false })
			r.open().establish()
		}).Only(adapter.Native).TwinOf("http/token-expired"))
	}
	return append(cases,
		live("login/kept", "DEV-40 DEV-22", "no other refusal or close code ends the login or erases a pin", loginKept).TwinOf("pin/changed-and-declined"),
		live("login/revoked-over-restart", "DEV-40", "the tokens of a revoked login are not stored either", func(r *run) {
			r.open().establish().closedWith(protocol.CloseLoginRevoked)
			r.try("restart", nil)
			r.expectLoggedOut()
		}).Only(adapter.Native).Needs(adapter.Restart).TwinOf("pin/over-restart"),
		live("login/expired-endless", "DEV-37 DEV-4", "a server that calls every token expired is given up on", func(r *run) {
			r.refuseGrants(func() *peer.Answer { return unauthorized(api.CodeTokenExpired) })
			r.expectGivenUpAfter(1 + mostRenewals)
		}).Only(adapter.Native).TwinOf("http/token-expired"),
		live("login/step-up-bounded", "DEV-37 DEV-5", "at most 3 step-ups are spent on one request", func(r *run) {
			r.refuseGrants(r.server.StepUpRequired)
			r.expectGivenUpAfter(1 + mostRenewals)
		}).TwinOf("step-up/endless"),
		live("login/refusals-in-turn", "DEV-37", "a server that asks for a nonce, a renewal and a step-up in turn is given up on", refusalsInTurn).
			Only(adapter.Native).TwinOf("step-up/endless"),
	)
}

func (r *run) expectGivenUpAfter(most int) {
	r.open().expectNoStream()
	if n := r.requests(peer.RouteOpen); n > most {
		r.Fail(r.Rule, fmt.Sprintf("at most %d requests for a grant", most), "%d", n)
	}
}

// refusalsInTurn finds a count that another kind of refusal resets.
func refusalsInTurn(r *run) {
	const most = 3 * (1 + mostRenewals)
	var count atomic.Int32
	codes := []string{api.CodeUseDPoPNonce, api.CodeTokenExpired, api.CodeStepUpRequired}
	r.server.NewNonce()
	r.Update(func() {
		r.server.Intercept = func(route peer.Route) *peer.Answer {
			if route != peer.RouteOpen {
				return nil
			}
			n := int(count.Add(1))
			if n > most {
				r.Fail(r.Rule, "the device gives up", "more than %d requests", most)
			}
			return unauthorized(codes[n%len(codes)])
		}
	})
	r.open().expectNoStream()
}

func loginKept(r *run) {
	old := r.pin()
	for _, p := range refusals {
		if p.code != api.CodeSessionRevoked && p.status != http.StatusTooManyRequests {
			r.refuseGrants(func() *peer.Answer { return peer.Problem(p.status, p.code, p.reason) })
			r.open().expectNoStream()
		}
	}
	r.Update(func() { r.server.Intercept = nil })
	for _, c := range closeCodes {
		if c.reaction != "logout" && c.reaction != "wait" {
			r.open().establish().closedWith(c.code)
		}
	}
	r.open().greet().failHandshake()
	r.Update(r.host.Rekey)
	r.open().expectDeclined(old)
}
