package hostcases

import (
	"strings"

	"bothy.example/terminal/conformance/internal/suite"
	"bothy.example/terminal/conformance/peer"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/message"
)

const (
	endedAckOffer = "ended-ack/offer"
	endedLost     = "ended-ack/lost"
)

// acknowledging is a case whose server answers the host's offer with ended-ack.
func acknowledging(name, requirements, about string, steps func(*run)) suite.Case {
	return bare(name, requirements, about, func(r *run) {
		r.server.Settings.Extensions = protocol.ExtEndedAck
		r.boot()
		steps(r)
	}).In(protocol.ExtEndedAck).TwinOf(endedAckOffer)
}

// exited returns a session whose end the host has reported once.
func (r *run) exited() *session {
	s := (&session{terminal: r.open()}).exit()
	s.expectReported()
	return s
}

// expectAgain takes the host to its next login, at which it must list the session and report its end.
func (s *session) expectAgain() *session {
	if listed := s.r.relogin().Identify.LiveSessions; len(listed) != 1 || listed[0] != s.id {
		s.r.Fail(s.r.Rule, "the session in live_sessions", "%v", listed)
	}
	s.expectReported()
	return s
}

// expectForgotten takes the host to its next login, at which it must neither list nor report the session.
func (r *run) expectForgotten(id protocol.ID) {
	r.server.Control.Ask()
	peer.Equal(r.Script, r.Rule, "sessions in live_sessions", 0, len(r.relogin().Identify.LiveSessions))
	r.server.Control.ExpectNoNews(r.Rule, id)
}

func endedAckCases() []suite.Case {
	cases := []suite.Case{
		live(endedAckOffer, "EXT-1 END-2", "the host offers ended-ack, and with no answer takes an end for reported once it is sent", func(r *run) {
			if offer := r.server.Control.Offer; protocol.OfferIn(offer).Answer(protocol.ExtEndedAck) == "" {
				r.Fail(r.Rule, "one header Bothy-Extensions, with a list that holds ended-ack", "%q", offer)
			}
			r.expectForgotten(r.exited().id)
		}).In(protocol.ExtEndedAck),
		acknowledging(endedLost, "END-2", "an end is listed and reported at every login, until it is acknowledged", func(r *run) {
			s := r.exited().expectAgain().expectAgain()
			r.server.Control.Send(message.SessionEndedAck{SessionID: s.id})
			r.expectForgotten(s.id)
		}),
		acknowledging("ended-ack/one-of-two", "END-2", "an acknowledgement counts for its own session alone", func(r *run) {
			lost, stored := r.exited(), r.exited()
			r.server.Control.Send(message.SessionEndedAck{SessionID: stored.id})
			r.server.Control.Ask()
			lost.expectAgain()
		}).TwinOf(endedLost),
		acknowledging("ended-ack/answer-on-data", "EXT-6", "an answer in the hello of a data connection is refused", func(r *run) {
			a := r.newOpen().Ask()
			a.Send(r.server.Hello())
			a.ExpectClose(r.Rule, protocol.CloseDecodeError)
		}).TwinOf(endedLost),
		acknowledging("ended-ack/closed-by-server", "END-2", "an end is listed no more once the server has closed the session", func(r *run) {
			s := r.exited()
			s.closeByServer()
			r.server.Control.Ask()
			r.expectListed(r.relogin())
		}).TwinOf(endedLost),
		acknowledging("ended-ack/next-without", "END-2", "an end is sent once more to a server without the extension", func(r *run) {
			s := r.exited()
			r.server.Settings.Extensions = ""
			r.expectForgotten(s.expectAgain().id)
		}).TwinOf(endedLost),
		acknowledging("ended-ack/never-started", "END-2", "the end of a session that had no PTY is reported again, and not listed", func(r *run) {
			a := r.admit(r.newOpen())
			a.SendFrames(peer.Data("never"))
			r.expectFailure(a, nil)
			peer.Equal(r.Script, r.Rule, "sessions in live_sessions", 0, len(r.relogin().Identify.LiveSessions))
			r.server.Control.ExpectEnded(r.Rule, a.Attempt.Session, protocol.ReasonOpenFailed, protocol.DetailHandshakeFailed)
		}).TwinOf(endedLost),
		acknowledging("ended-ack/not-awaited", "END-2", "an acknowledgement for an unknown or a running session is ignored", func(r *run) {
			s := &session{terminal: r.open()}
			r.server.Control.Send(message.SessionEndedAck{SessionID: protocol.NewID()})
			r.server.Control.Send(message.SessionEndedAck{SessionID: s.id})
			r.server.Control.Ask()
			s.echo(r.Rule)
			s.exit().expectReported()
			s.expectAgain()
		}).TwinOf(endedLost),
		live("ended-ack/not-in-force", "EXT-7 WSC-3", "an acknowledgement from a server that gave no answer is refused", func(r *run) {
			r.server.Control.Send(message.SessionEndedAck{SessionID: protocol.NewID()})
			r.server.Control.ExpectClose(r.Rule, protocol.CloseDecodeError)
		}).In(protocol.ExtEndedAck).TwinOf(endedLost),
	}
	for _, bad := range []struct{ name, about, answer string }{
		{"not-offered", "a name that was not offered", `"ended-ack,never-offered"`},
		{"empty", "no name", `""`},
		{"array", "an array in place of a string", `["ended-ack"]`},
	} {
		cases = append(cases, acknowledging("ended-ack/answer-"+bad.name, "EXT-6", "a hello whose answer has "+bad.about+" is refused", func(r *run) {
			r.goOffline()
			c := r.server.Accept(r.Rule)
			c.SendText(strings.Replace(peer.Encode(r.server.Hello()), `"ended-ack"`, bad.answer, 1))
			r.Wait(r.Rule, "close 4002", func() bool { return c.Closed() || len(c.Received) > 0 })
			peer.Equal(r.Script, r.Rule, "messages in answer to hello", 0, peer.Read(r.Script, func() int { return len(c.Received) }))
			c.ExpectClose(r.Rule, protocol.CloseDecodeError)
		}).TwinOf(endedLost))
	}
	return cases
}
