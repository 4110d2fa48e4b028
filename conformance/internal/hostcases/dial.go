package hostcases

import (
	"fmt"
	"net/http"
	"slices"
	"time"

	"bothy.example/terminal/conformance/internal/suite"
	"bothy.example/terminal/conformance/peer"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/message"
)

// The bound of WSC-36.
const (
	stormDials = 20
	stormSpan  = 2 * time.Second
)

func dialCases() (cases []suite.Case) {
	for _, f := range failures {
		cases = append(cases,
			live("dial/control-"+f.name, "WSC-35 WSC-25", "after two control dials, each of which "+f.about+", the host dials again and has its sessions", func(r *run) {
				t := r.open()
				r.failControl(f.mishap)
				r.expectListed(r.login(), t.id)
				t.echo(r.Rule)
			}),
			live("dial/data-"+f.name, "WSC-35 WSC-20", "a data dial that "+f.about+" harms neither the session nor the control connection", func(r *run) {
				t := r.open()
				r.failData(t.newAttach(), f.mishap)
				r.blame(r.Rule, func() { t.echo(r.Rule).expectAlive() })
			}))
	}
	return append(cases,
		bare("dial/server-down-at-start", "WSC-35", "a host that starts before its server logs in once that is up", func(r *run) {
			r.pair()
			r.spoil(control, cutOff)
			r.launch()
			r.awaitFailures()
			r.login()
			r.open()
		}),
		live("dial/lost-before-ready", "WSC-35 WSC-25", "an end that was listed in a login without ready is listed and reported in the next", lostBeforeReady),
		live("dial/open-again", "WSC-35 WSC-20", "after a failed data dial, the next grant opens the session, unless the host has reported its end", func(r *run) {
			first := r.newOpen()
			r.failData(first, status(http.StatusBadGateway))
			r.expectSecondGrant(first.Session)
		}),
		live("dial/control-redirected", "WSC-40", "no redirect of the control connection is followed", func(r *run) {
			r.failControl(redirect(http.StatusTemporaryRedirect))
			r.login()
		}),
		live("dial/data-redirected", "WSC-40", "no redirect of a data connection is followed", func(r *run) {
			r.failData(r.newOpen(), redirect(http.StatusFound))
			r.Watch(settle, never)
			r.open()
		}),
		bare("dial/below-a-path", "WSC-20 LIF-4", "a server whose URL has the path /term gets every request below it, also after a restart", func(r *run) {
			r.Update(func() { r.gate.prefix = "/term" })
			r.boot()
			r.open().echo("FRM-6")
			r.restart()
		}))
}

func never() bool { return false }

// failControl breaks the control connection, and has the next dials meet a mishap.
func (r *run) failControl(m mishap) {
	r.spoil(control, m)
	r.server.Control.Drop()
	r.awaitFailures()
}

// awaitFailures lets two control dials fail, and the later ones through.
func (r *run) awaitFailures() {
	r.awaitDial(func() bool { return r.met(control) >= 2 })
	r.spoil(control, nil)
}

// failData announces an attempt whose dial meets a mishap.
func (r *run) failData(a *peer.Attempt, m mishap) {
	r.spoil(data, m)
	before := peer.Read(r.Script, func() int { return r.met(data) })
	a.Announce()
	r.Wait("WSC-20", "a data connection", func() bool { return r.met(data) > before })
	r.spoil(data, nil)
}

func lostBeforeReady(r *run) {
	t := r.open()
	r.goOffline()
	t.program.tell(order{Exit: new(5)})
	t.AwaitClose("FRM-9", "the data connection is closed")
	c := r.identify(r.server.Accept(r.Rule), r.server.Hello())
	r.expectListed(c, t.id)
	r.Watch(settle, func() bool { return len(c.Received) > 0 })
	if early := peer.Read(r.Script, func() []message.Message { return c.Received }); len(early) > 0 {
		r.Fail("WSC-25", "nothing between identify and ready", "%s", peer.Encode(early[0]))
	}
	c.Drop()
	r.expectListed(r.login(), t.id)
	t.expectExitReported(5)
}

// identify takes a control connection as far as the host's answer to hello.
func (r *run) identify(c *peer.Control, hello message.Hello) *peer.Control {
	c.Send(hello)
	c.ExpectIdentify(hello)
	return c
}

func stormCases() []suite.Case {
	failing := func(name, about string, m mishap) suite.Case {
		return live("storm/"+name, "WSC-36", "the host paces its dials when each "+about, func(r *run) {
			r.spoil(control, m)
			r.server.Control.Drop()
			r.awaitDial(func() bool { return r.met(control) > 0 })
			r.expectNoStorm(control)
		}).Slow()
	}
	cases := []suite.Case{
		failing("502", "gets a proxy's 502", status(http.StatusBadGateway)),
		failing("lost-before-hello", "breaks before hello", closedEarly(0)),
		// These dials are cheap, so they show a storm on a machine that is too slow for one of whole logins.
		failing("1001-before-hello", "is closed with 1001 before hello", closedEarly(int(protocol.CloseGoingAway))),
		failing("4013-before-hello", "is closed with 4013 before hello", closedEarly(int(protocol.CloseServerRestart))),
		live("storm/data", "WSC-36", "one session.open whose dials fail causes no storm", func(r *run) { r.stormOnData(r.newOpen()) }).Slow(),
		withResume("storm/data-resuming", "WSC-36", "nor does one for a device that waits to resume", func(r *run) {
			r.stormOnData(r.running(ample).cut().newAttach())
		}).Slow(),
	}
	for _, code := range []protocol.CloseCode{1001, 4008, 4013, 4111, 4113} {
		about := fmt.Sprintf("the host paces its dials when each login is closed with %d and no reason", code)
		cases = append(cases, live(fmt.Sprint("storm/closed-", code), "WSC-36 WSC-30", about, func(r *run) { r.stormOfLogins(code) }).Slow())
	}
	return cases
}

func (r *run) stormOnData(a *peer.Attempt) {
	r.spoil(data, status(http.StatusBadGateway))
	a.Announce()
	r.Wait("WSC-20", "a data connection", func() bool { return r.met(data) > 0 })
	r.expectNoStorm(data)
}

// expectNoStorm judges the dials from the first that met a mishap.
func (r *run) expectNoStorm(kind route) {
	r.Watch(stormSpan, func() bool { return r.met(kind) > stormDials })
	r.expectPaced(peer.Read(r.Script, func() []time.Time { return slices.Clone(r.gate.met[kind]) }))
}

// expectPaced can only be misled into passing by a slow machine.
func (r *run) expectPaced(dials []time.Time) {
	if len(dials) > stormDials && dials[stormDials].Sub(dials[0]) < stormSpan {
		r.Fail("WSC-36", fmt.Sprintf("at most %d dials within %s", stormDials, stormSpan),
			"%d within %s", stormDials+1, dials[stormDials].Sub(dials[0]).Round(time.Millisecond))
	}
}

// stormOfLogins lets each login go as far as a server does that then closes with this code.
func (r *run) stormOfLogins(code protocol.CloseCode) {
	var dials []time.Time
	for len(dials) == 0 || len(dials) <= stormDials && time.Since(dials[0]) < stormSpan {
		r.server.Control.Close(code, "")
		r.awaitDial(r.server.Dialled)
		dials = append(dials, time.Now())
		if c := r.identify(r.server.Accept(r.Rule), r.server.Hello()); code == protocol.CloseGoingAway || code == protocol.CloseServerRestart {
			c.Ask()
		}
	}
	r.expectPaced(dials)
}
