package hostcases

import (
	"time"

	"bothy.example/terminal/conformance/internal/suite"
	"bothy.example/terminal/conformance/peer"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/message"
)

// dialLimit is the time of WSC-37 and LIF-23.
const dialLimit = 30 * time.Second

// silenceCases wait for the host's own time-outs.
func silenceCases() []suite.Case {
	return []suite.Case{
		bare("silence/pairing", "LIF-23", "a pairing request that is never answered fails within 30 s", func(r *run) {
			r.spoil(pairing, silence)
			call := r.startPairing()
			r.Within(dialLimit, r.Rule, "a reply to pair", call.Replied)
			r.expectPairingFailed(call)
		}).Slow(),
		live("silence/control-upgrade", "WSC-37", "a control dial that is never answered is given up within 30 s, and the next succeeds", func(r *run) {
			t := r.open()
			r.spoil(control, silence)
			r.server.Control.Drop()
			r.awaitDial(func() bool { return r.met(control) > 0 })
			r.spoil(control, nil)
			r.Within(dialLimit, r.Rule, "the host hangs up", func() bool { return r.gate.abandoned > 0 })
			r.expectListed(r.login(), t.id)
			t.echo(r.Rule)
		}).Slow(),
		live("silence/control-hello", "WSC-37", "a control connection without hello is given up within 30 s, and the next succeeds", func(r *run) {
			r.Within(dialLimit, r.Rule, "the host hangs up", r.redial().Closed)
			r.login()
		}).Slow(),
		live("silence/data", "WSC-37", "a data dial that gets no answer, and one that gets no hello, are given up within 30 s; a login is not", func(r *run) {
			t := r.open()
			r.failData(t.newAttach(), silence)
			mute := r.newOpen().Ask()
			r.Within(dialLimit, r.Rule, "the host hangs up on both", func() bool { return r.gate.abandoned > 0 && mute.Closed() })
			t.echo(r.Rule)
			r.server.Control.Ask()
		}).Slow(),
	}
}

func heartbeatCases() []suite.Case {
	return []suite.Case{
		live("silence/heartbeats", "WSC-38 WSC-29", "a connection whose heartbeats go unanswered is closed and replaced, and not too early", func(r *run) { r.expectGivenUp(true) }),
		live("silence/no-ready", "WSC-38 WSC-29", "so is one on which nothing follows identify", func(r *run) { r.expectGivenUp(false) }),
		live("silence/only-other-messages", "WSC-38", "no other message answers a heartbeat", onlyOtherMessages).TwinOf("silence/heartbeats"),
		live("control/heartbeats-answered", "WSC-16", "a connection whose heartbeats are answered outlasts the miss limit", heartbeatsAnswered),
		live("control/ping", "WSC-1", "a ping is answered, on which a server's test for a copied key relies", func(r *run) { r.server.Control.Ping(r.Rule) }),
		live("dial/data-hangs", "LIF-25 WSC-20", "a data dial that hangs holds up no other session, no further grant and no report", func(r *run) {
			t := r.open()
			r.failData(t.newAttach(), silence)
			r.newOpen().Ask()
			t.echo(r.Rule)
			r.open().echo(r.Rule)
			t.expectAlive()
		}),
	}
}

func (r *run) helloBeating(interval time.Duration, missLimit int) message.Hello {
	hello := r.server.Hello()
	hello.HeartbeatIntervalMS, hello.HeartbeatMissLimit = interval.Milliseconds(), missLimit
	return hello
}

func (r *run) expectGivenUp(ready bool) {
	const interval, missLimit = 100 * time.Millisecond, 4
	t, c := r.open(), r.redial()
	r.Update(func() { c.Mute = true })
	since := time.Now()
	r.identify(c, r.helloBeating(interval, missLimit))
	if ready {
		c.Send(r.ready())
	}
	r.Within((missLimit+2)*interval, r.Rule, "the host hangs up", c.Closed)
	r.expectNoEarlier("the close", since, (missLimit-1)*interval)
	r.expectListed(r.login(), t.id)
	t.echo(r.Rule)
}

// onlyOtherMessages has a long miss limit, so that no pause of a slow machine passes for the server's silence.
func onlyOtherMessages(r *run) {
	const interval, missLimit = 100 * time.Millisecond, 15
	c, limit := r.redial(), (missLimit+2)*interval+r.Patience()
	r.Update(func() { c.Mute = true })
	r.identify(c, r.helloBeating(interval, missLimit)).Send(r.ready())
	for began := time.Now(); !r.Watch(2*interval, c.Closed); {
		c.Send(message.Error{FailedOp: "session.started", Code: message.CodeNotFound})
		c.Send(message.SessionClose{SessionID: protocol.NewID(), CloseReason: protocol.ReasonAccessRevoked})
		if time.Since(began) > limit {
			r.TimeOut(r.Rule, "the host hangs up", limit)
		}
	}
	r.login()
}

func (r *run) ready() message.Ready {
	return message.Ready{HostID: r.server.HostID, State: "active", LLMCredentials: protocol.LLMOrganization}
}

// heartbeatsAnswered lengthens the interval for as long as it may be the machine that is too slow with its answers.
func heartbeatsAnswered(r *run) {
	const missLimit = 4
	c := r.redial()
	for interval := 40 * time.Millisecond; ; interval *= 3 {
		r.identify(c, r.helloBeating(interval, missLimit)).Send(r.ready())
		r.Within(3*missLimit*interval, r.Rule, "heartbeats", func() bool { return c.Acks > 2*missLimit || c.Closed() })
		if acks := peer.Read(r.Script, func() int { return c.Acks }); acks > 2*missLimit {
			return
		} else if interval > time.Second {
			r.Fail(r.Rule, "the connection stays", "close %s after %d heartbeats, all answered", c.AwaitClose(r.Rule, "a close"), acks)
		}
		c = r.server.Accept("WSC-25")
	}
}
