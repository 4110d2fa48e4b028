package devicecases

import (
	"slices"

	"bothy.example/terminal/conformance/internal/suite"
	"bothy.example/terminal/reference/protocol"
)

var closeCodes = []struct {
	name     string
	code     protocol.CloseCode
	reason   string
	reaction string
}{
	{"1000", 1000, "", "stop"},
	{"1001", 1001, "", "reattach"},
	{"1005", 1005, "", "reattach"},
	{"4000", 4000, "", "report"},
	{"4002", 4002, "", "report"},
	{"4004", 4004, "", "refresh"},
	{"4008", 4008, "retry_after=17", "wait"},
	{"4008-no-time", 4008, "", "wait"},
	{"4009", 4009, "", "reattach"},
	{"4012", 4012, "", "logout"},
	{"4013", 4013, "", "reattach"},
	{"4014", 4014, "", "reattach"},
	{"4100", 4100, "access_revoked", "closed"},
	{"4100-unknown-reason", 4100, "something_new", "closed"},
	{"4101", 4101, "token_expired", "step_up"},
	{"4101-replayed", 4101, "token_replayed", "step_up"},
	{"4100-no-reason", 4100, "", "closed"},
	{"4101-no-reason", 4101, "", "step_up"},
	{"4104-no-reason", 4104, "", "warn"},
	{"4013-misleading-reason", 4013, "retry_after=17", "reattach"},
	{"4102", 4102, "", "reattach_later"},
	{"4103", 4103, "", "replaced"},
	{"4104", 4104, "token_invalid", "warn"},
	{"1011", 1011, "", "report"},
	{"4110", 4110, "", "report"},
	{"4999", 4999, "", "report"},
}

// beforeMessage2 are the codes with which a server or a host refuses a stream.
var beforeMessage2 = []string{"4004", "4008", "4012", "4100", "4101", "4102", "4103", "4104"}

// forEachEnd runs steps on a new login and session for each close code, and for a broken connection.
func (r *run) forEachEnd(steps func(a *attempt, end func())) {
	seen := map[protocol.CloseCode]bool{}
	for _, c := range closeCodes {
		if !seen[c.code] {
			a := r.open().establish()
			steps(a, func() { a.stream.Close(c.code, c.reason) })
			seen[c.code] = true
			r.server.NewLogin()
			r.login()
		}
	}
	a := r.open().establish()
	steps(a, a.stream.Drop)
}

func closeCodeCases() (cases []suite.Case) {
	for _, c := range closeCodes {
		react := func(a *attempt) {
			reactions := []string{c.reaction}
			if c.reaction == "report" && !a.strict {
				reactions = noAnswer
			}
			a.stream.Close(c.code, c.reason)
			end := a.expectReaction(a.Rule, reactions...)
			if c.name == "4008" && (end.RetryAfter == nil || *end.RetryAfter != 17) {
				a.Fail(a.Rule, "retry_after 17", "%s", end.Text)
			}
			if c.name == "4100" && end.Reason != c.reason {
				a.Fail(a.Rule, "the reason "+c.reason, "%s", end.Text)
			}
			a.try("detach", nil)
			a.expectNoRetry(a.Rule)
		}
		cases = append(cases, live("close-code/"+c.name, "DEV-20", "this close of a running stream calls for "+c.reaction,
			func(r *run) { react(r.open().establish().echo()) }))
		if c.reaction == "report" {
			cases[len(cases)-1].About += ", or for an attach"
			cases = append(cases, live("close-code/"+c.name+"-reported", "DEV-33", "this close calls for report, and not for an attach",
				func(r *run) { react(r.open().establish().echo()) }))
		}
		if slices.Contains(beforeMessage2, c.name) {
			cases = append(cases, live("close-code/"+c.name+"-in-handshake", "DEV-20", "this close in place of message 2 calls for "+c.reaction,
				func(r *run) { react(r.open().greet()) }),
				live("close-code/"+c.name+"-before-hello", "DEV-20", "this close in place of hello calls for "+c.reaction,
					func(r *run) { react(r.open().dial()) }),
				live("close-code/"+c.name+"-after-hello", "DEV-20", "this close, which overtakes identify, calls for "+c.reaction, func(r *run) {
					a := r.open().dial()
					a.stream.Send(a.stream.Hello())
					react(a)
				}))
		}
	}
	return append(cases, live("close-code/none", "DEV-20", "a broken connection calls for reattach", func(r *run) {
		a := r.open().establish().echo()
		a.stream.Drop()
		a.expectReaction(r.Rule, "reattach")
	}))
}
