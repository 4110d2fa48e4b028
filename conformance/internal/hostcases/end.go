package hostcases

import (
	"fmt"
	"time"

	"bothy.example/terminal/conformance/internal/suite"
	"bothy.example/terminal/conformance/peer"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/frame"
	"bothy.example/terminal/reference/protocol/message"
)

// shortLimit is an idle limit or a grace. No verdict depends on acting within it.
const shortLimit = 400 * time.Millisecond

func (t *terminal) closeByServer() {
	t.r.server.Control.Send(message.SessionClose{SessionID: t.id, CloseReason: protocol.ReasonAccessRevoked})
}

func (t *terminal) expectExitReported(code int32) {
	ended := t.r.server.Control.ExpectEnded("WSC-23", t.id, protocol.ReasonProcessExited, "")
	if ended.ExitCode == nil || *ended.ExitCode != code {
		t.r.Fail("WSC-23", fmt.Sprint("exit_code ", code), "%s", peer.Encode(ended))
	}
}

func exits(code int, output string) func(*run) {
	return func(r *run) {
		t := r.open()
		t.program.tell(order{Print: []byte(output), Exit: &code})
		t.ExpectData(r.Rule, output)
		t.ExpectFrame(r.Rule, peer.Exit(int32(code)))
		t.ExpectClose(r.Rule, protocol.CloseNormal)
		t.expectExitReported(int32(code))
	}
}

func endsChildren(end func(*terminal)) func(*run) {
	return func(r *run) {
		r.open() // so that the host cannot simply end all that the account runs
		t := r.open()
		t.program.do(r.Rule, order{Child: true, Stubborn: true})
		child := r.nextProgram(r.Rule)
		end(t)
		t.program.expectEnd(r.Rule)
		child.expectEnd(r.Rule)
	}
}

func endCases() []suite.Case {
	return []suite.Case{
		live("end/exit", "FRM-9 WSC-23", "all output, then exit with the code, then 1000, and session.ended", exits(7, peer.Pattern(200_000))),
		live("end/exit-zero", "FRM-9 WSC-23", "the exit code 0 is sent and reported", exits(0, "")),
		live("end/exit-while-detached", "WSC-23", "the end of a detached program is reported", func(r *run) {
			t := r.open().detach()
			t.program.tell(order{Exit: new(3)})
			t.expectExitReported(3)
		}),
		live("end/close-frame", "FRM-8 WSC-23", "the close frame ends the session as client_closed", func(r *run) {
			t := r.open()
			t.SendFrames(peer.Bare(frame.Close))
			t.expectEnded(protocol.ReasonClientClosed, "")
		}),
		live("end/input-after-close", "FRM-11", "input that follows the close frame does not reach the program", func(r *run) {
			t := r.open()
			t.SendFrames(peer.Bare(frame.Close), peer.Data("never"))
			t.program.expectEnd(r.Rule)
		}).TwinOf("end/close-frame"),
		live("end/session-close", "WSC-24", "session.close ends that session's PTY and connection, and no other's", func(r *run) {
			t, other := r.open(), r.open()
			t.closeByServer()
			t.AwaitClose(r.Rule, "the data connection is closed")
			t.program.expectEnd(r.Rule)
			other.echo(r.Rule)
		}),
		live("end/session-close-before-start", "WSC-24", "session.close also closes a connection that waits for start", func(r *run) {
			a := r.admit(r.newOpen())
			(&terminal{r: r, id: a.Attempt.Session}).closeByServer()
			a.AwaitClose(r.Rule, "the data connection is closed")
		}),
		live("end/session-close-unknown", "WSC-24", "session.close for an unknown session is ignored", func(r *run) {
			t := r.open()
			(&terminal{r: r, id: protocol.NewID()}).closeByServer()
			r.server.Control.Ask()
			t.echo(r.Rule)
		}).TwinOf("end/session-close"),
		live("end/children-on-close", "LIF-20 WSC-24", "session.close ends a child that has its own session and ignores signals", endsChildren((*terminal).closeByServer)),
		live("end/children-on-exit", "LIF-20", "the program's exit ends such a child too", endsChildren(func(t *terminal) { t.program.tell(order{Exit: new(0)}) })),
		live("end/children-on-close-frame", "LIF-20 FRM-8", "so does the close frame", endsChildren(func(t *terminal) { t.SendFrames(peer.Bare(frame.Close)) })),
		live("end/children-on-failure", "LIF-20 ADM-22", "so does a channel that fails", endsChildren(func(t *terminal) { t.SendFrames(peer.Start(80, 24)) })),
		live("end/children-on-dismissal", "LIF-20 WSC-30", "so does 4112", endsChildren(func(t *terminal) { t.r.server.Control.Close(protocol.CloseHostDuplicate, "") })),
		live("end/killed", "FRM-9 WSC-23", "a program that a signal ends has an exit code other than 0, the same in exit and in session.ended", func(r *run) {
			t := r.open()
			t.program.tell(order{Kill: true})
			f := t.NextFrame(r.Rule, "exit")
			if f.Type != frame.Exit || f.ExitCode == 0 {
				r.Fail(r.Rule, "exit with a code such as 137", "%s", peer.Describe(f))
			}
			t.expectExitReported(f.ExitCode)
		}),
		live("end/restart", "LIF-20 WSC-25", "a restart ends every session and its children, and lists none", endsChildren(func(t *terminal) {
			peer.Equal(t.r.Script, "WSC-25", "live_sessions", "[]", fmt.Sprint(t.r.restart().Identify.LiveSessions))
		})),
		bare("end/idle", "LIF-13 WSC-23", "a session without input ends, however much it prints", func(r *run) { idle(r, false) }),
		bare("end/idle-after-input", "LIF-13", "the idle limit counts from the last input", func(r *run) { idle(r, true) }),
		bare("end/detach-expired", "LIF-14 WSC-23", "a detached session ends after the grace, and not before", func(r *run) {
			r.server.Settings.DetachGraceMS = shortLimit.Milliseconds()
			r.boot()
			t, since := r.open(), time.Now()
			t.detach().expectEnded(protocol.ReasonDetachExpired, "")
			r.expectNoEarlier("the end", since, shortLimit)
		}),
		bare("end/detach-expired-offline", "LIF-14 WSC-25", "the grace also ends without a server, which hears of it at the next login", func(r *run) {
			r.server.Settings.DetachGraceMS = shortLimit.Milliseconds()
			r.boot()
			t := r.open()
			r.goOffline()
			t.detach().program.expectEnd(r.Rule)
			r.expectListed(r.login(), t.id)
			t.expectEnded(protocol.ReasonDetachExpired, "")
		}),
	}
}

// expectNoEarlier allows a tenth for a coarse timer.
func (r *run) expectNoEarlier(what string, since time.Time, wait time.Duration) {
	if passed := time.Since(since); passed < wait-wait/10 {
		r.Fail(r.Rule, fmt.Sprintf("%s no earlier than after %s", what, wait), "after %s", passed.Round(time.Millisecond))
	}
}

// idle holds the host to the last input that the program is known to have read.
func idle(r *run, typing bool) {
	limit := shortLimit
	if typing {
		limit *= 5 // or a slow start would leave no time for a key
	}
	r.server.Settings.IdleTimeoutMS = limit.Milliseconds()
	r.boot()
	a := r.admit(r.newOpen())
	since := time.Now()
	a.SendFrames(peer.Start(80, 24))
	r.server.Control.ExpectStarted(a.Attempt.Session)
	r.Wait(r.Rule, "the program runs", func() bool { return len(r.programs) > 0 || a.Closed() })
	if peer.Read(r.Script, func() bool { return len(r.programs) > 0 }) {
		p := r.nextProgram(r.Rule)
		p.tell(order{Chatter: true})
		for keys, began := 1, since; typing && time.Since(began) < limit/2; keys++ {
			sent := time.Now()
			a.SendFrames(peer.Data("k"))
			r.Wait(r.Rule, "the program reads a key", func() bool { return len(p.input) >= keys || p.ended })
			if peer.Read(r.Script, func() bool { return p.ended }) {
				break
			}
			since = sent
		}
	}
	r.server.Control.ExpectEnded(r.Rule, a.Attempt.Session, protocol.ReasonIdleTimeout, "")
	r.expectNoEarlier("the end", since, limit)
	r.late = true
}
