package hostcases

import (
	"strings"

	"bothy.example/terminal/conformance/internal/suite"
	"bothy.example/terminal/conformance/peer"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/frame"
)

// reattachCases show that an attach gets no less scrutiny than an open.
func reattachCases() []suite.Case {
	cases := []suite.Case{
		bare("attach/every-check", "ADM-13 ADM-14", "an attach has to pass every check, and no refusal disturbs the attachment", func(r *run) {
			r.settings.IsServerHost = true
			r.boot()
			t := r.start(r.admit(with(r.newOpen(), checks[4].fault)))
			for _, check := range []int{1, 2, 3, 4, 5, 10, 11} {
				r.refuse(with(t.newAttach(), checks[check].fault), checks[check].outcome)
			}
			r.refuse(with(t.newAttach(), claim("sid", r.open().id)), tokenInvalid)
			r.refuse(with(t.newAttach(), claim("sid", protocol.NewID()), checks[3].fault), tokenInvalid)
			r.refuse(with(t.newAttach(), func(a *peer.Attempt) { a.Signer = peer.NewTokenKey().Private }), tokenInvalid)
			r.refuse(with(t.newAttach(), claim("att", "resume")), tokenInvalid)
			t.echo("ADM-14")
			r.server.Control.ExpectNoNews("ADM-14", t.id)
		}),
		live("attach/other-iss", "ADM-12", "an attach token of another instance is refused", func(r *run) {
			r.refuse(with(r.open().newAttach(), claim("iss", protocol.NewID())), tokenInvalid)
		}),
		live("attach/claude", "ADM-10 CHN-4", "an attach to a claude profile has no wdi, and its message 2 names the profile", func(r *run) {
			t := r.start(r.admit(r.newClaudeOpen(0)))
			r.refuse(with(t.newAttach(), claim("wdi", 0)), profileUnknown)
			t.attach()
			r.expectHostInfo(t.Attachment, "claude")
		}),
		live("attach/ended-meanwhile", "ADM-20 ADM-6", "a start that comes after the session's end gets neither a replay nor a PTY", func(r *run) {
			t := r.open().echo("FRM-6")
			waiting := r.admit(t.newAttach())
			t.SendFrames(peer.Bare(frame.Close))
			t.expectEnded(protocol.ReasonClientClosed, "")
			r.expectLateRefusal(waiting)
			waiting.Silent(r.Rule, "no replay")
		}),
		live("attach/tampered-start", "ADM-22 CHN-10", "a channel that fails before the start of an attach ends the session", func(r *run) {
			t := r.open().detach()
			a := r.admit(t.newAttach())
			a.SendBinary(peer.Flip(-1)(a.Seal(peer.Start(80, 24))))
			r.expectFailure(a, t.program)
		}),
		live("attach/data-first", "FRM-5 ADM-22", "data before the start of an attach is refused, and does not reach the program", func(r *run) {
			t := r.open().detach()
			a := r.admit(t.newAttach())
			a.SendFrames(peer.Data("never"))
			r.expectFailure(a, t.program)
		}),
		live("attach/lost-before-start", "ADM-18", "the loss of an attach that waits for start leaves the attachment alone", func(r *run) {
			t := r.open()
			waiting := r.admit(t.newAttach())
			waiting.Close(protocol.CloseNormal, "")
			waiting.AwaitClose(r.Rule, "the answer to a close")
			r.server.Control.Ask()
			t.echo(r.Rule)
		}),
		live("attach/displaced-resize", "FRM-7 FRM-10", "a displaced attachment neither resizes the PTY nor gets output", func(r *run) {
			t := r.open()
			older := t.Attachment
			t.attach()
			t.echo(r.Rule)
			older.SendFrames(peer.Resize(7, 7))
			older.Close(protocol.CloseNormal, "")
			older.AwaitClose(r.Rule, "the answer to a close")
			older.Silent("FRM-10", "no output on a displaced attachment")
			t.echo(r.Rule).expectSize(100, 30)
		}),
		live("attach/own-scrollback", "FRM-10 LIF-20", "each attach replays the same, without input and without anything of another session", func(r *run) {
			ended := r.open().echo("FRM-6")
			ended.closeByServer()
			ended.program.expectEnd("WSC-24")
			r.open().echo("FRM-6")
			t := r.open().echo("FRM-6")
			for range 2 {
				peer.SameBytes(r.Script, r.Rule, "the replay", "pong", t.detach().attach())
			}
		}),
		live("attach/every-byte", "FRM-6 FRM-10", "bytes that are no UTF-8 are replayed unchanged", func(r *run) {
			t, text := r.open(), "a\x00\x7f\xff\xc3(\xe2\x82z\r\n"
			t.program.tell(order{Print: []byte(text)})
			t.ExpectData(r.Rule, text)
			peer.SameBytes(r.Script, r.Rule, "the replay", text, t.detach().attach())
		}),
		live("attach/close-frame", "FRM-8", "close ends the session on an attach too", func(r *run) {
			t := r.open().detach()
			t.attach()
			t.SendFrames(peer.Bare(frame.Close))
			t.expectEnded(protocol.ReasonClientClosed, "")
		}),
		live("attach/exit-behind-replay", "FRM-9 FRM-10", "exit waits for a replay that is stuck", func(r *run) {
			t := r.open().detach()
			t.program.do("LIF-12", order{Print: []byte(peer.Numbered(1 << 20))})
			t.Attachment = r.admit(t.newAttach())
			t.Ping(r.Rule) // the runner is now in a read, so the first frame still arrives
			t.Stall(true)
			t.SendFrames(peer.Start(80, 24))
			r.Wait("FRM-10", "replay_begin", t.Ready)
			t.program.tell(order{Exit: new(3)})
			t.program.expectEnd(r.Rule)
			r.Watch(settle, never)
			t.Stall(false)
			peer.Equal(r.Script, r.Rule, "the exit code", 3, t.Follow("").Await(r.Rule, frame.Exit).ExitCode)
		}),
		live("attach/most-recent", "FRM-10 FRM-6 LIF-12", "after 3 MB of output the replay is the most recent, in one piece, and live output follows", mostRecent),
	}
	for i := range cases {
		cases[i].Twin = attachCase
	}
	return cases
}

func mostRecent(r *run) {
	const least = 48 << 10 // of the 64 KiB that an adapter keeps; a replay may begin late
	t, text := r.open().detach(), peer.Numbered(3_000_000)
	t.program.do("LIF-12", order{Print: []byte(text)})
	replayed := t.attach()
	if len(replayed) < least {
		r.Fail(r.Rule, "a replay of about 64 KiB at least", "%d bytes", len(replayed))
	}
	body := replayed[1024:] // what comes before may restore the terminal's modes
	at := strings.Index(text, body[:64])
	peer.SameBytes(r.Script, r.Rule, "the replay", text[max(at, 0):][:min(len(body), len(text)-max(at, 0))], body)
	t.ExpectData(r.Rule, text[at+len(body):]) // if the host had yet to read it
	t.echo(r.Rule)
}
