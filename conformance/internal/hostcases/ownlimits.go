package hostcases

import (
	"time"

	"bothy.example/terminal/conformance/internal/suite"
	"bothy.example/terminal/conformance/peer"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/message"
)

const (
	limitsOffer = "limits/offer"
	longLimit   = 60 * 24 * time.Hour // in milliseconds, it does not fit 32 bits
)

// setLimits returns when the host has read them.
func (r *run) setLimits(idle, detach time.Duration, outputCounts bool) {
	r.server.Control.Send(message.Limits{IdleTimeoutMS: idle.Milliseconds(), DetachGraceMS: detach.Milliseconds(), OutputCounts: outputCounts})
	r.server.Control.Ask()
}

// limited is a case whose server answers with limits, and sets long ones in place of the short ones of its hello.
func limited(name, requirements, about string, steps func(*run)) suite.Case {
	return bare(name, requirements, about, func(r *run) {
		s := &r.server.Settings
		s.Extensions, s.IdleTimeoutMS, s.DetachGraceMS = protocol.ExtLimits, shortLimit.Milliseconds(), shortLimit.Milliseconds()
		r.boot()
		r.setLimits(longLimit, longLimit, false)
		steps(r)
	}).TwinOf(limitsOffer)
}

func (t *terminal) expectToOutlast(limit time.Duration) {
	if t.r.Watch(2*limit, func() bool { return t.program.ended }) {
		t.r.Fail(t.r.Rule, "a program that runs on", "its end")
	}
}

func ownLimitCases() []suite.Case {
	return []suite.Case{
		live(limitsOffer, "EXT-1 EXT-7", "the host offers limits, and refuses them from a server that gave no answer", func(r *run) {
			if offer := r.server.Control.Offer; protocol.OfferIn(offer).Answer(protocol.ExtLimits) == "" {
				r.Fail(r.Rule, "one header Bothy-Extensions, with a list that holds limits", "%q", offer)
			}
			r.server.Control.Send(message.Limits{IdleTimeoutMS: 1000, DetachGraceMS: 1000})
			r.server.Control.ExpectClose("EXT-7", protocol.CloseDecodeError)
		}).In(protocol.ExtLimits),
		limited("limits/kept", "LIM-5", "no hello replaces the limits, and they hold without a control connection", func(r *run) {
			t := r.open().detach()
			r.goOffline()
			t.expectToOutlast(shortLimit)
			r.login()
			t.expectAlive()
		}),
		limited("limits/shortened", "LIM-5 LIF-13 LIF-14", "shorter limits end the sessions that are running", func(r *run) {
			attached, detached := r.open(), r.open().detach()
			r.setLimits(longLimit, shortLimit, false)
			detached.expectEnded(protocol.ReasonDetachExpired, "")
			attached.echo(r.Rule).program.tell(order{Chatter: true})
			r.setLimits(shortLimit, longLimit, false)
			attached.expectEnded(protocol.ReasonIdleTimeout, "")
		}),
		limited("limits/next-without", "LIM-5", "the hello of a server without the extension counts again", func(r *run) {
			t := r.open()
			r.server.Settings.Extensions = ""
			r.relogin()
			t.expectEnded(protocol.ReasonIdleTimeout, "")
		}),
		limited("limits/output-counts", "LIM-6 LIM-7", "output keeps a detached session from being idle, and the server hears of it", func(r *run) {
			const idle = 5 * shortLimit // a program on a busy machine has to print within it
			r.server.Settings.HeartbeatIntervalMS, r.server.Settings.HeartbeatMissLimit = (shortLimit / 2).Milliseconds(), 1000
			c := r.relogin()
			printing, quiet := r.open().detach(), r.open()
			printing.program.do(r.Rule, order{Chatter: true})
			r.setLimits(idle, longLimit, true)
			quiet.expectEnded(protocol.ReasonIdleTimeout, "")
			printing.expectToOutlast(shortLimit)
			for _, a := range peer.Take[*message.Activity](c, "LIM-7", "activity", nil).Sessions {
				peer.Equal(r.Script, "LIM-7", "the session that has printed", printing.id, a.SessionID)
			}
		}),
	}
}
