package doctor

import (
	"context"
	"errors"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"bothy.example/terminal/reference/internal/host/boundary/probe"
	"bothy.example/terminal/reference/internal/host/machine"
	"bothy.example/terminal/reference/protocol"
)

// A reply is what an agent does when it is asked.
type reply struct {
	after time.Duration
	login probe.Login
	err   error
}

var (
	clean = reply{login: probe.NoLogin}
	crash = reply{err: errors.New("exit status 1")}
	hang  = reply{after: 15 * time.Second, err: errors.New("no answer")}
)

// A scriptedAgent is that of the account a, on synctest's clock. Its last reply repeats.
type scriptedAgent struct {
	Doctor
	t        *testing.T
	lock     sync.Mutex
	replies  []reply
	asked    int
	rechecks int
}

func withAgent(t *testing.T, name string, steps func(*scriptedAgent)) {
	t.Run(name, func(t *testing.T) {
		synctest.Test(t, func(t *testing.T) {
			a := &scriptedAgent{t: t}
			a.Helpers = a
			defer a.inquirerOf("a").stop()
			steps(a)
		})
	})
}

func (a *scriptedAgent) will(replies ...reply) {
	a.lock.Lock()
	defer a.lock.Unlock()
	a.replies, a.asked, a.rechecks = replies, 0, 0
}

func (a *scriptedAgent) Call(ctx context.Context, _, _ string, _, response any) error {
	a.lock.Lock()
	r := a.replies[min(a.asked, len(a.replies)-1)]
	a.asked++
	a.lock.Unlock()
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(r.after):
	}
	*response.(*probe.Login) = r.login
	return r.err
}

// expectRun makes a's share of a run, which must take this long and have these consequences.
func (a *scriptedAgent) expectRun(opening bool, took time.Duration, want string) {
	a.t.Helper()
	p, began := &person{}, time.Now()
	p.Name = "a"
	s := machine.Situation{LLMCredentials: protocol.LLMOrganization, Opening: opening, Recheck: func() { a.rechecks++ }}
	findings := a.inquire(a.t.Context(), p, s, &programs{claudeBin: "/claude"}, true)
	if p.impostor != nil {
		findings = append(findings, *p.impostor)
	}
	if got := consequences(judge(findings)); got != want || time.Since(began) != took {
		a.t.Errorf("%q after %v, want %q after %v", got, time.Since(began), want, took)
	}
}

func (a *scriptedAgent) expectOpening(want error) {
	a.t.Helper()
	ctx, cancel := context.WithTimeout(a.t.Context(), machine.OpeningTimeout)
	defer cancel()
	if err := a.LoginFree(ctx, "a"); !errors.Is(err, want) {
		a.t.Errorf("the account's own opening: %v, want %v", err, want)
	}
}

// HST-44
func TestAnAgentThatDoesNotAnswer(t *testing.T) {
	const halt, named = "all: subscription_login_detected, named, no start", "named"
	withAgent(t, "is asked again", func(a *scriptedAgent) {
		a.will(crash, clean)
		a.expectRun(true, agentPause, "")
		a.expectOpening(nil)
	})
	withAgent(t, "bars its own openings until it does", func(a *scriptedAgent) {
		a.will(crash)
		a.expectRun(true, agentPause, named)
		a.expectOpening(crash.err)
		a.will(clean)
		a.expectRun(true, 0, named)
		a.expectOpening(nil)
	})
	withAgent(t, "holds up others for a while, and then not at all", func(a *scriptedAgent) {
		a.will(clean, hang)
		a.expectRun(false, 0, "")
		a.expectRun(true, agentPatience, "")
		a.expectOpening(context.DeadlineExceeded)
		time.Sleep(time.Minute)
		a.expectRun(true, 0, named)
	})
	withAgent(t, "is believed when it is late", func(a *scriptedAgent) {
		a.will(clean)
		a.expectRun(false, 0, "")
		a.will(reply{after: 2 * agentPatience, login: probe.Subscription})
		a.expectRun(true, agentPatience, "")
		a.expectOpening(machine.Refusal(protocol.DetailSubscriptionLoginDetected))
		if a.rechecks != 1 {
			a.t.Errorf("%d runs were asked for", a.rechecks)
		}
		a.expectRun(false, agentPatience, halt)
	})
	withAgent(t, "does not take back a login, also in a full run", func(a *scriptedAgent) {
		a.will(reply{login: probe.Subscription}, crash)
		a.expectRun(false, 0, halt)
		a.expectRun(false, agentPause, halt)
		a.inquirerOf("a").renew()
		a.expectRun(false, agentPause, halt)
		a.will(clean)
		a.expectRun(false, 0, "")
	})
	withAgent(t, "is asked afresh by a full run", func(a *scriptedAgent) {
		a.will(hang, clean)
		a.expectRun(false, agentPatience, named)
		a.inquirerOf("a").renew()
		a.expectRun(false, 0, "")
	})
	withAgent(t, "is not asked again through a wrong peer", func(a *scriptedAgent) { // HST-27
		a.will(reply{err: machine.ErrPeerMismatch}, clean)
		a.expectRun(false, 0, "a: helper_untrusted, named, no start")
		a.expectOpening(machine.ErrPeerMismatch)
	})
}
