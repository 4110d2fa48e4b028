package hostcases

import (
	"fmt"

	"bothy.example/terminal/conformance/internal/suite"
	"bothy.example/terminal/conformance/peer"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/message"
)

// revokedCases look for what outlives the word that has ended it.
func revokedCases() []suite.Case {
	cases := []suite.Case{
		live("revoked/session", "WSC-24 LIF-20 ADM-6", "a detached session that the server has closed ends, takes no attach, and is listed no more", func(r *run) {
			t := r.open().echo("FRM-6").detach()
			t.closeByServer()
			t.program.expectEnd(r.Rule)
			r.refuse(t.newAttach(), tokenInvalid)
			r.expectListed(r.relogin())
		}).TwinOf(attachCase),
		live("revoked/every-connection", "WSC-24", "session.close closes the attachment and an attach that waits for start", func(r *run) {
			t := r.open()
			waiting := r.admit(t.newAttach())
			t.closeByServer()
			t.AwaitClose(r.Rule, "the attachment is closed")
			waiting.AwaitClose(r.Rule, "the waiting connection is closed")
			waiting.Silent(r.Rule, "no replay")
			t.program.expectEnd(r.Rule)
		}).TwinOf("end/session-close"),
		live("revoked/while-dialling", "WSC-41", "a session that is closed while its data connection waits for hello gets no PTY", func(r *run) {
			a := r.newOpen().Ask()
			r.server.Control.Send(message.SessionClose{SessionID: a.Attempt.Session, CloseReason: protocol.ReasonAccessRevoked})
			r.server.Control.Ask()
			r.expectNoOpening(a)
		}),
		live("revoked/host-while-opening", "WSC-41 WSC-30", "after 4111 a handshake that waited for start gets no PTY", func(r *run) {
			a := r.admit(r.newOpen())
			r.server.Control.Close(protocol.CloseHostDisabled, "")
			r.login()
			r.expectLateRefusal(a)
		}),
		live("revoked/host-disabled", "WSC-30 LIF-20", "4111 also ends an attached session and its children, and the session takes no attach later", func(r *run) {
			t := r.open()
			t.program.do(r.Rule, order{Child: true})
			child := r.nextProgram(r.Rule)
			r.server.Control.Close(protocol.CloseHostDisabled, "")
			t.program.expectEnd(r.Rule)
			child.expectEnd("LIF-20")
			r.login()
			r.refuse(t.newAttach(), tokenInvalid)
			r.open()
		}).TwinOf("close-code/control-4111"),
		live("revoked/key-after-restart", "WSC-18 TOK-8", "a token key that was withdrawn while the host was down is not trusted", func(r *run) {
			r.admit(r.newOpen())
			old := r.newOpen()
			r.rotateKey()
			r.restart()
			r.refuse(old, tokenInvalid)
		}).TwinOf("control/keys-in-hello"),
		live("revoked/key-in-data-hello", "WSC-18 TOK-8", "the keys in the hello of a data connection replace the old too", func(r *run) {
			old := r.newOpen()
			r.rotateKey()
			r.admit(r.newOpen())
			r.refuse(old, tokenInvalid)
		}).TwinOf("control/keys-in-hello"),
		live("revoked/paired-anew", "LIF-4 ADM-21 ADM-1", "after a new pairing the old static key opens nothing, and an account stays its person's", func(r *run) {
			old := r.open().Attempt.Handshake.ResponderStatic
			r.Do("stop", nil)
			r.server.PairingCode = protocol.PairingCode.New()
			r.boot()
			r.refuse(with(r.newOpen(), func(a *peer.Attempt) { a.Handshake.ResponderStatic = old }), handshakeFailed)
			with(r.newOpen(), claim("sub", protocol.NewID())).Expect("ADM-21", userMismatch)
			r.open()
		}).TwinOf("admission/bound-after-restart"),
	}
	cases = append(cases,
		live("revoked/before-hello", "WSC-30", "4110 in place of hello ends the PTYs and the dialling", func(r *run) {
			t := r.open()
			r.redial().Close(protocol.CloseHostUnpaired, "")
			r.expectStopped()
			t.program.expectEnd(r.Rule)
		}).TwinOf("close-code/control-4110"),
		live("revoked/data-before-hello", "WSC-30", "4100 in place of the hello of a data connection ends the PTY", func(r *run) {
			t := r.open().detach()
			t.newAttach().Ask().Close(protocol.CloseSessionClosed, string(protocol.ReasonAccessRevoked))
			t.program.expectEnd(r.Rule)
		}).TwinOf("close-code/data-4100"),
		live("revoked/data-at-login", "WSC-30", "4100 in answer to the identify of a data connection ends the PTY", func(r *run) {
			t := r.open().detach()
			a := t.newAttach().Ask()
			a.Greet()
			a.Close(protocol.CloseSessionClosed, string(protocol.ReasonAccessRevoked))
			t.program.expectEnd(r.Rule)
		}).TwinOf("close-code/data-4100"))
	for _, code := range []protocol.CloseCode{4111, 4112, 4114} {
		cases = append(cases, live(fmt.Sprint("revoked/before-hello-", code), "WSC-30", "the code also ends the PTYs when it comes in place of hello", func(r *run) {
			t := r.open()
			r.redial().Close(code, "")
			t.program.expectEnd(r.Rule)
			if code != protocol.CloseHostDisabled {
				r.expectStopped()
			}
		}).TwinOf(fmt.Sprint("close-code/control-", code)))
	}
	for _, code := range []protocol.CloseCode{4110, 4111, 4114} {
		cases = append(cases, live(fmt.Sprint("revoked/at-login-", code), "WSC-30", "the code also ends the PTYs when it is the answer to identify", func(r *run) {
			t := r.open()
			r.identify(r.redial(), r.server.Hello()).Close(code, "")
			t.program.expectEnd(r.Rule)
			if code != protocol.CloseHostDisabled {
				r.expectStopped()
			}
		}).TwinOf(fmt.Sprint("close-code/control-", code)))
	}
	return cases
}

func (r *run) rotateKey() {
	r.server.Key = peer.NewTokenKey()
	r.server.Settings.JWKS = peer.KeySet(r.server.Key)
}

// expectNoOpening takes a data connection as far as the host goes along, which must not be as far as a PTY.
func (r *run) expectNoOpening(a *peer.Attachment) {
	a.Send(r.server.Hello())
	r.Wait(r.Rule, "identify or a close", a.Ready)
	if a.Discard(); a.Present() == peer.Admitted {
		r.expectLateRefusal(a)
	}
}
