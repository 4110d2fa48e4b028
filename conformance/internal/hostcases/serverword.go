package hostcases

import (
	"os"
	"slices"
	"strings"
	"time"

	"bothy.example/terminal/conformance/internal/suite"
	"bothy.example/terminal/conformance/peer"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
	"bothy.example/terminal/reference/protocol/message"
)

// Unlisted is a variable that the runner gives a host's adapter, and that is on no host's allow-list.
const Unlisted = "UNLISTED_VARIABLE_OF_THE_SERVICE"

// serverWordCases show which of the server's words a host goes by.
func serverWordCases() []suite.Case {
	return []suite.Case{
		live("control/every-error", "WSC-15", "no error ends the connection or a session, whatever its op and code", func(r *run) {
			t := r.open()
			for _, op := range []string{"report", "heartbeat", "session.started", "session.ended"} {
				for _, code := range []string{message.CodeValidationFailed, message.CodeNotFound} {
					r.server.Control.Send(message.Error{FailedOp: op, Code: code, Detail: "/session_id"})
				}
			}
			r.blame(r.Rule, func() { r.server.Control.Ask() })
			t.echo(r.Rule)
		}).TwinOf("control/error"),
		live("control/confirming", "WSC-12", "a ready in the state confirming gets its report too", func(r *run) {
			c, ready := r.identify(r.redial(), r.server.Hello()), r.ready()
			ready.State, ready.LLMCredentials = string(api.HostConfirming), protocol.LLMNone
			c.Send(ready)
			peer.Take[*message.Report](c, r.Rule, "a report", nil)
		}),
		live("control/declaration", "HST-15 ADM-7", "under the declaration none a claude profile is neither offered nor admitted", func(r *run) {
			r.server.LLMCredentials = protocol.LLMNone
			r.server.Control.Ask()
			if r.Watch(settle, never); slices.ContainsFunc(r.server.Control.Ask().Profiles, func(p message.Profile) bool { return p.Kind == protocol.KindClaude }) {
				r.Fail(r.Rule, "no profile of the kind claude", "a report that offers one")
			}
			r.newClaudeOpen(0).Expect("ADM-7", profileUnknown)
		}).TwinOf("open/workdir"),
		live("control/no-keys", "WSC-18 TOK-8", "an empty key set replaces the old too", func(r *run) {
			r.server.Settings.JWKS = peer.KeySet()
			r.refuse(r.newOpen(), tokenInvalid)
		}).TwinOf("control/keys-in-hello"),
		live("control/profile-of-the-token", "ADM-20 CHN-4", "the token decides what runs, and not the profile in session.open", func(r *run) {
			a := r.newOpen()
			a.Announce()
			a.Claims["prf"] = "other"
			attachment := a.Accept()
			attachment.Greet()
			peer.Equal(r.Script, r.Rule, "the answer to message 1", peer.Admitted, attachment.Present())
			r.expectHostInfo(attachment, "other")
			r.start(attachment)
		}).TwinOf("open/message-2"),
		live("control/given-data-path", "WSC-20", "the host dials the data_path that it is given, once", func(r *run) {
			path := api.Prefix + "/hosts/sessions/" + protocol.NewID().String() + "/stream"
			r.server.Control.Send(message.SessionOpen{SessionID: protocol.NewID(), DataPath: path, Profile: "shell", ExpiresAt: time.Now().Add(time.Minute)})
			r.Wait(r.Rule, "a data connection", func() bool { return len(r.server.Dials) > 1 })
			r.server.Control.Ask()
			peer.Equal(r.Script, r.Rule, "what is dialled", path, peer.Read(r.Script, func() string { return strings.Join(r.server.Dials[1:], " ") }))
		}),
		live("control/ends-while-offline", "WSC-25 WSC-23", "every end is kept for the next login, each with its own reason", endsWhileOffline).TwinOf("control/end-while-offline"),
		live("open/environment", "HST-15", "the program does not inherit the service's environment", func(r *run) {
			if slices.ContainsFunc(r.open().program.first.Env, func(v string) bool { return strings.HasPrefix(v, Unlisted+"=") }) {
				r.Fail(r.Rule, "only allow-listed variables", "%s", Unlisted)
			}
		}),
		live("open/program-gone", "WSC-22", "an opening whose program cannot be started is reported", programGone).TwinOf("open/workdir"),
	}
}

func endsWhileOffline(r *run) {
	exited, failed := r.open(), r.open()
	r.goOffline()
	exited.program.tell(order{Exit: new(255)})
	exited.ExpectFrame("FRM-9", peer.Exit(255))
	exited.AwaitClose("FRM-9", "the data connection is closed")
	failed.SendFrames(peer.Start(80, 24))
	failed.AwaitClose("ADM-22", "the data connection is closed")
	r.expectListed(r.login(), exited.id, failed.id)
	exited.expectExitReported(255)
	failed.expectEnded(protocol.ReasonOpenFailed, protocol.DetailHandshakeFailed)
}

// programGone also takes the report of a PTY whose program has failed at once, as one does that a shell starts.
func programGone(r *run) {
	a := r.admit(r.newClaudeOpen(0))
	r.check(os.Remove(r.settings.Profiles[2].Command[0]))
	a.SendFrames(peer.Start(80, 24))
	ended := r.awaitEnded(a.Attempt.Session)
	if failed := ended.CloseReason == protocol.ReasonOpenFailed && ended.CloseDetail.Valid(); failed {
		r.server.Control.ExpectNoStart("WSC-21", a.Attempt.Session)
	} else if ended.ExitCode == nil || *ended.ExitCode == 0 {
		r.Fail(r.Rule, "session.ended with open_failed and a detail", "%s", peer.Encode(ended))
	}
	r.open()
}
