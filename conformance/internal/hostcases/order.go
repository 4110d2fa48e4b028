package hostcases

import (
	"fmt"
	"strings"
	"time"

	"bothy.example/terminal/conformance/internal/suite"
	"bothy.example/terminal/conformance/peer"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/token"
)

var spentID = protocol.NewID()

// checks holds one way to fail each check, on a server's machine where spentID is spent and bob is another person's.
var checks = []struct {
	outcome string
	fault   fault
}{
	1:  {handshakeFailed, otherStaticKey},
	2:  {tokenInvalid, claim("aud", protocol.NewID())},
	3:  {tokenExpired, expiredBy(60)},
	4:  {tokenReplayed, claim("jti", spentID)},
	5:  {tokenInvalid, claim("cek", protocol.Random32())},
	6:  {tokenInvalid, claim("att", token.Attach)},
	7:  {profileUnknown, claim("prf", "unknown")},
	8:  {userUnknown, claim("osu", "root")},
	9:  {userMismatch, claim("osu", "bob")},
	10: {profileUnknown, claim("wdi", 0)},
	11: {ownerOnly, claim("own", false)},
}

func orderCases() (cases []suite.Case) {
	for first := 1; first < len(checks)-1; first++ {
		about := fmt.Sprintf("check %d is the answer when any later one fails too", first)
		cases = append(cases, bare(fmt.Sprint("order/check-", first), fmt.Sprint("ADM-13 ADM-", first), about, func(r *run) {
			r.settings.IsServerHost = true
			r.boot()
			r.start(r.admit(with(r.newOpen(), checks[4].fault, checks[9].fault, claim("sub", protocol.NewID()))))
			for later := first + 1; later < len(checks); later++ {
				_, got := with(r.newOpen(), checks[later].fault, checks[first].fault).Present()
				peer.Equal(r.Script, r.Rule, fmt.Sprintf("the answer when checks %d and %d fail", first, later), checks[first].outcome, got)
			}
		}).TwinOf(openCase))
	}
	return cases
}

// refuseStale takes either detail, where the specification fixes only 4101.
func (r *run) refuseStale(a *peer.Attempt) {
	if _, got := a.Present(); !strings.HasPrefix(got, "4101 ") {
		r.Fail(r.Rule, "the answer to message 1: "+tokenReplayed+" or "+tokenExpired, "%s", got)
	}
}

func onceCases() []suite.Case {
	return []suite.Case{
		live("once/replayed", "ADM-4 ADM-14", "message 1 again is refused, and the attachment runs on", func(r *run) {
			t := r.open()
			r.refuse(t.Attempt, tokenReplayed)
			t.echo("ADM-14")
		}).TwinOf(openCase),
		live("once/replayed-before-start", "ADM-4", "a token is spent without a start", func(r *run) {
			waiting := r.admit(r.newOpen())
			r.refuse(waiting.Attempt, tokenReplayed)
		}).TwinOf(openCase),
		live("once/replayed-attach", "ADM-4", "an attach token is spent too", func(r *run) {
			t := r.open()
			t.attach()
			r.refuse(t.detach().Attempt, tokenReplayed)
		}).TwinOf(attachCase),
		live("once/by-jti", "ADM-4", "another token with a spent jti is refused", func(r *run) {
			r.admit(with(r.newOpen(), checks[4].fault))
			r.refuse(with(r.newOpen(), checks[4].fault), tokenReplayed)
		}).TwinOf("open/two-sessions"),
		live("once/spent-by-later-failure", "ADM-4", "a token that fails check 5 is spent", func(r *run) {
			a := r.newOpen()
			stolen := *a
			stolen.Handshake.InitiatorEphemeral = peer.NewKey()
			r.refuse(&stolen, tokenInvalid)
			r.refuse(a, tokenReplayed)
		}).TwinOf(openCase),
		live("once/not-spent-by-earlier-failure", "ADM-4", "a jti is not spent by a token that fails check 2 or 3", func(r *run) {
			r.refuse(with(r.newOpen(), checks[4].fault, checks[2].fault), tokenInvalid)
			r.refuse(with(r.newOpen(), checks[4].fault, checks[3].fault), tokenExpired)
			r.admit(with(r.newOpen(), checks[4].fault))
		}),
		live("once/many", "ADM-4", "the first of 40 spent tokens is still refused", func(r *run) {
			first := r.admit(r.newOpen()).Attempt
			for range 39 {
				with(r.newOpen(), checks[5].fault).Expect(r.Rule, tokenInvalid)
			}
			r.refuse(first, tokenReplayed)
		}).TwinOf(openCase),
		live("once/many-forgotten", "ADM-17", "the floor is that of the latest of the tokens that are forgotten together", func(r *run) {
			began := time.Now()
			latest := r.admit(r.newOpen()).Attempt
			for i := range int64(15) {
				with(r.newOpen(), expiredBy(-100-i), checks[5].fault).Expect(r.Rule, tokenInvalid)
			}
			r.setClock(began.Add(time.Hour))
			r.admit(r.newOpen())
			r.setClock(began)
			r.refuseStale(latest)
		}).TwinOf(openCase),
		live("once/after-reconnect", "ADM-4", "a token stays spent over a new control connection", func(r *run) {
			a := r.admit(r.newOpen()).Attempt
			r.relogin()
			r.refuse(a, tokenReplayed)
		}).TwinOf(openCase),
		live("once/within-leeway", "ADM-15", "a token stays spent between exp and the end of the leeway", func(r *run) {
			began := time.Now()
			r.setClock(began)
			a := r.admit(r.newOpen()).Attempt
			r.setClock(began.Add(620 * time.Second))
			r.admit(r.newOpen()) // a chance to forget
			r.refuse(a, tokenReplayed)
		}).TwinOf("admission/leeway"),
		live("once/after-restart", "ADM-16", "a token stays spent over a restart, and a new one is admitted", func(r *run) {
			a := r.open().Attempt
			r.restart()
			r.refuseStale(a)
			r.setClock(time.Now().Add(time.Minute))
			r.open()
		}).TwinOf(openCase),
		live("once/clock-steps-back", "ADM-17", "a token that could be forgotten is not revived by a restart and a clock that steps back", func(r *run) {
			began := time.Now()
			a := r.admit(r.newOpen()).Attempt
			r.setClock(began.Add(time.Hour))
			r.admit(r.newOpen())
			r.setClock(began)
			r.restart()
			r.refuseStale(a)
		}).TwinOf(openCase),
	}
}
