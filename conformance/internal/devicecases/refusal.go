package devicecases

import (
	"net/http"
	"strings"

	"bothy.example/terminal/conformance/internal/adapter"
	"bothy.example/terminal/conformance/internal/suite"
	"bothy.example/terminal/conformance/peer"
	"bothy.example/terminal/reference/protocol/api"
)

var refusals = []struct {
	status       int
	code, reason string
	reactions    string
}{
	{401, api.CodeUnauthenticated, "", "report"},
	{401, api.CodeSessionRevoked, "", "logout"},
	{403, api.CodeForbidden, api.ReasonCapabilityMissing, "report"},
	{403, api.CodeTerminalDenied, api.ReasonSessionLimit, "report"},
	{404, api.CodeNotFound, "", "report"},
	{409, api.CodeHostUnavailable, "", "report reattach_later"},
	{409, api.CodeInvalidStateTransition, "", "report closed"},
	{429, api.CodeRateLimited, "", "wait"},
	{503, api.CodeUnavailable, "", "report reattach_later"},
}

func refusalCases() (cases []suite.Case) {
	for _, p := range refusals {
		cases = append(cases, live("refusal/"+strings.ReplaceAll(p.code, "_", "-"), "DEV-4", "the problem is made known, and the request is not repeated", func(r *run) {
			answer := peer.Problem(p.status, p.code, p.reason)
			if p.status == http.StatusTooManyRequests {
				answer.Header.Set("Retry-After", "23")
			}
			end := r.refusedOnce(answer, p.code == api.CodeInvalidStateTransition, strings.Fields(p.reactions))
			if end.Problem != p.code || p.reason != "" && end.Reason != p.reason {
				r.Fail(r.Rule, "an end with the problem "+p.code+" "+p.reason, "%s", end.Text)
			}
			if p.status == http.StatusTooManyRequests && (end.RetryAfter == nil || *end.RetryAfter != 23) {
				r.Fail(r.Rule, "retry_after 23", "%s", end.Text)
			}
		}).TwinOf(firstCase))
	}
	return append(cases, live("refusal/from-a-proxy", "DEV-4", "a 502 whose body is no problem is reported", func(r *run) {
		page := &peer.Answer{Status: http.StatusBadGateway, Header: http.Header{"Content-Type": {"text/html"}}, Body: "<h1>Bad Gateway</h1>"}
		r.refusedOnce(page, false, []string{"report", "reattach_later"})
	}).TwinOf(firstCase))
}

func (r *run) refusedOnce(answer *peer.Answer, attach bool, reactions []string) adapter.Event {
	r.refuseGrants(func() *peer.Answer { return answer })
	var a *attempt
	if attach {
		a = r.attach(r.server.AddSession(r.host))
	} else {
		a = r.open()
	}
	a.expectNoStream()
	peer.Equal(r.Script, r.Rule, "requests for a grant", 1, r.requests(peer.RouteOpen)+r.requests(peer.RouteAttach))
	return a.expectReaction(r.Rule, reactions...)
}
