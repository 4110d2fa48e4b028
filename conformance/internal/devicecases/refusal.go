package devicecases

import (
	"net/http"
	"strings"

	"bothy.example/terminal/conformance/internal/adapter"
	"bothy.example/terminal/conformance/internal/suite"
	"bothy.example/terminal/conformance/peer"
	"bothy.example/terminal/internal/must"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
)

var refusals = []struct {
	status       int
	code, reason string
	reactions    string
}{
	{401, api.CodeUnauthenticated, "", "report"},
	{401, api.CodeSessionRevoked, "", "logout"},
	{400, "something_new", "some_reason", "report"},
	{401, api.CodeInvalidDPoPProof, "", "report"},
	{403, api.CodeForbidden, api.ReasonCapabilityMissing, "report"},
	{403, api.CodeTerminalDenied, api.ReasonSessionLimit, "report"},
	{404, api.CodeNotFound, "", "report"},
	{409, api.CodeHostUnavailable, "", "report reattach_later"},
	{409, api.CodeInvalidStateTransition, "", "report closed"},
	{429, api.CodeRateLimited, "", "wait"},
	{500, "internal", "", "report reattach_later"},
	{503, api.CodeUnavailable, "", "report reattach_later"},
}

// refusedRoutes are where a refusal can meet an attempt, by the end of the case's name.
var refusedRoutes = []struct {
	suffix string
	route  peer.Route
}{{"", peer.RouteOpen}, {"-on-attach", peer.RouteAttach}, {"-on-step-up", peer.RouteChallenge}}

func refusalCases() (cases []suite.Case) {
	for _, p := range refusals {
		for _, on := range refusedRoutes {
			name := "refusal/" + strings.ReplaceAll(p.code, "_", "-") + on.suffix
			cases = append(cases, live(name, "DEV-4", "the problem is made known, and the request is not repeated", func(r *run) {
				answer := peer.Problem(p.status, p.code, p.reason)
				if p.status == http.StatusTooManyRequests {
					answer.Header.Set("Retry-After", "123")
				}
				end := r.refusedOnce(on.route, answer, strings.Fields(p.reactions))
				if end.Problem != p.code || p.reason != "" && end.Reason != p.reason {
					r.Fail(r.Rule, "an end with the problem "+p.code+" "+p.reason, "%s", end.Text)
				}
				if p.status == http.StatusTooManyRequests && (end.RetryAfter == nil || *end.RetryAfter != 123) {
					r.Fail(r.Rule, "retry_after 123", "%s", end.Text)
				}
			}).TwinOf(firstCase))
		}
	}
	return append(cases,
		live("refusal/from-a-proxy", "DEV-4", "a 502 whose body is no problem is reported", func(r *run) {
			page := &peer.Answer{Status: http.StatusBadGateway, Header: http.Header{"Content-Type": {"text/html"}}, Body: "<h1>Bad Gateway</h1>"}
			r.refusedOnce(peer.RouteOpen, page, []string{"report", "reattach_later"})
		}).TwinOf(firstCase),
		live("refusal/rate-limit-of-a-proxy", "DEV-36", "a 429 whose body is no problem calls for wait", func(r *run) {
			page := &peer.Answer{Status: http.StatusTooManyRequests, Header: http.Header{"Content-Type": {"text/html"}, "Retry-After": {"7"}}, Body: "<h1>Slow down</h1>"}
			if end := r.refusedOnce(peer.RouteOpen, page, []string{"wait"}); end.RetryAfter == nil || *end.RetryAfter != 7 {
				r.Fail(r.Rule, "retry_after 7", "%s", end.Text)
			}
		}).TwinOf("refusal/rate-limited"),
		live("refusal/unknown-members", "DEV-43", "a problem with a member that the device does not know is made known", func(r *run) {
			answer := peer.Problem(http.StatusForbidden, api.CodeForbidden, "")
			answer.Body = replace("{", `{"new":[1],`)(string(must.Get(protocol.EncodeJSON(answer.Body))))
			peer.Equal(r.Script, r.Rule, "the problem", api.CodeForbidden, r.refusedOnce(peer.RouteOpen, answer, []string{"report"}).Problem)
		}).TwinOf("refusal/forbidden"))
}

func (r *run) refusedOnce(route peer.Route, answer *peer.Answer, reactions []string) adapter.Event {
	r.Update(func() {
		r.server.NeedsStepUp = route == peer.RouteChallenge
		r.server.Intercept = func(asked peer.Route) *peer.Answer {
			if asked != route {
				return nil
			}
			peer.Equal(r.Script, r.Rule, "requests on the route that refuses", 1, r.requests(route))
			return answer
		}
	})
	var a *attempt
	if route == peer.RouteAttach {
		a = r.attach(r.server.AddSession(r.host))
	} else {
		a = r.open()
	}
	a.expectNoStream()
	return a.expectReaction(r.Rule, reactions...)
}
