package hostcases

import (
	"strings"
	"time"

	"bothy.example/terminal/conformance/internal/suite"
	"bothy.example/terminal/conformance/peer"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/frame"
	"bothy.example/terminal/reference/protocol/message"
)

// earlyCases send what a quick device and a busy server send while an opening is under way.
func earlyCases() []suite.Case {
	burst := func(a *peer.Attachment) {
		a.SendFrames(peer.Start(80, 24), peer.Data("ty"), peer.Resize(91, 21), peer.Data("ped"))
	}
	arrived := func(t *terminal) {
		t.program.expectInput("FRM-6", "typed")
		t.expectSize(91, 21)
	}
	opens := func(r *run) {
		r.boot()
		a := r.admit(r.newOpen())
		burst(a)
		arrived(r.started(a))
	}
	return []suite.Case{
		bare("early/input", "FRM-6 FRM-7", "input and a resize right behind start reach the program", opens),
		bare("early/input-while-confirming", "FRM-6 FRM-7 HST-16", "so they do on a host that asks for local confirmation", func(r *run) {
			r.settings.LocalConfirm = "agree"
			opens(r)
		}).TwinOf("open/local-confirm"),
		live("early/input-on-attach", "FRM-6 FRM-7", "so they do behind the start of an attach, ahead of the replay", func(r *run) {
			t := r.open().detach()
			burst(r.admit(t.newAttach()))
			arrived(t)
		}).TwinOf(attachCase),
		live("early/close", "FRM-8", "close right behind start ends the session", func(r *run) {
			a := r.admit(r.newOpen())
			r.late = true
			a.SendFrames(peer.Start(80, 24), peer.Bare(frame.Close))
			ended := r.awaitEnded(a.Attempt.Session)
			peer.Equal(r.Script, r.Rule, "the close_reason", protocol.ReasonClientClosed, ended.CloseReason)
			r.expectAllEnded()
		}).TwinOf("end/close-frame"),
		live("early/lost-before-start", "WSC-20 ADM-20", "after a data connection that breaks before start, the next grant opens the session, unless the host has reported its end", func(r *run) {
			first := r.admit(r.newOpen())
			first.Drop()
			r.expectSecondGrant(first.Attempt.Session)
		}),
		bare("early/gone-behind-start", "WSC-21", "a PTY that starts when its device has just gone is reported", func(r *run) {
			r.settings.LocalConfirm, r.late = "agree", true
			r.boot()
			a := r.admit(r.newOpen())
			a.SendFrames(peer.Start(80, 24))
			r.Watch(2*time.Millisecond, never) // about when a PTY is on its way
			a.Drop()
			if r.Watch(settle, func() bool { return len(r.programs) > 0 }) {
				r.server.Control.ExpectStarted(a.Attempt.Session)
			}
		}).TwinOf("open/local-confirm"),
		live("early/control-lost", "WSC-25", "a PTY that starts while the control connection is down is listed at the next login", func(r *run) {
			a := r.admit(r.newOpen())
			r.goOffline()
			a.SendFrames(peer.Start(80, 24))
			r.Wait(r.Rule, "a PTY, or the close of the data connection", func() bool { return len(r.programs) > 0 || a.Closed() })
			if !peer.Read(r.Script, a.Closed) {
				(&terminal{a, r, a.Attempt.Session, r.nextProgram(r.Rule)}).echo("FRM-6")
				r.expectListed(r.login(), a.Attempt.Session)
			}
		}),
		live("early/close-behind-ready", "WSC-24", "a session.close right behind ready, ahead of the report, takes effect", func(r *run) {
			t := r.open()
			r.identify(r.redial(), r.server.Hello()).Send(r.ready())
			t.closeByServer()
			t.program.expectEnd(r.Rule)
		}).TwinOf("end/session-close"),
	}
}

// expectSecondGrant opens a session whose first connection came to nothing. The host may have given it up, if it says so.
func (r *run) expectSecondGrant(id protocol.ID) {
	reported := func() bool { return len(r.server.Control.Received) > 0 }
	if r.Watch(settle, reported) {
		return
	}
	if a, outcome := r.newOpenOf(id).Present(); outcome == peer.Admitted {
		r.start(a).echo(r.Rule)
	} else {
		r.Wait(r.Rule, "message 2, or else session.ended beside the refusal "+outcome, reported)
	}
}

// awaitEnded waits for a session.ended, with or without a session.started before it.
func (r *run) awaitEnded(id protocol.ID) *message.SessionEnded {
	return peer.Take(r.server.Control, r.Rule, "session.ended", func(m *message.SessionEnded) bool { return m.SessionID == id })
}

// badHelloCases put something else in the place of hello, on both kinds of connection.
func badHelloCases() (cases []suite.Case) {
	for _, bad := range []struct {
		name, requirement, about string
		send                     func(c *peer.Conn, r *run)
	}{
		{"binary", "WSC-4", "a binary message", func(c *peer.Conn, r *run) { c.SendBinary([]byte(peer.Encode(r.server.Hello()))) }},
		{"unknown-member", "WSC-3", "a hello with an unknown member", func(c *peer.Conn, r *run) {
			c.SendText(strings.Replace(peer.Encode(r.server.Hello()), `"challenge"`, `"extra":1,"challenge"`, 1))
		}},
	} {
		cases = append(cases,
			live("early/control-"+bad.name, bad.requirement, bad.about+" in place of hello gets 4002, and the host dials again", func(r *run) {
				c := r.redial()
				bad.send(c.Conn, r)
				r.Wait(r.Rule, "close 4002", func() bool { return c.Closed() || len(c.Received) > 0 })
				if sent := peer.Read(r.Script, func() []message.Message { return c.Received }); len(sent) > 0 {
					r.Fail(r.Rule, "close 4002", "%s", peer.Encode(sent[0]))
				}
				c.ExpectClose(r.Rule, protocol.CloseDecodeError)
				r.login()
			}),
			live("early/data-"+bad.name, bad.requirement, bad.about+" in place of hello gets 4002, and the PTY runs on", func(r *run) {
				t := r.open()
				a := t.newAttach().Ask()
				bad.send(a.Conn, r)
				a.ExpectClose(r.Rule, protocol.CloseDecodeError)
				t.echo("WSC-30")
			}))
	}
	return cases
}
