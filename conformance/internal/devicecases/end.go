package devicecases

import (
	"math"

	"bothy.example/terminal/conformance/internal/adapter"
	"bothy.example/terminal/conformance/internal/suite"
	"bothy.example/terminal/conformance/peer"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/frame"
)

func closeWith(code protocol.CloseCode, reason string) func(*peer.Stream) {
	return func(st *peer.Stream) { st.Close(code, reason) }
}

var processExited = closeWith(protocol.CloseSessionClosed, string(protocol.ReasonProcessExited))

func exits(code int32, then func(*peer.Stream)) func(*run) {
	return func(r *run) {
		a := r.open().establish()
		a.stream.SendFrames(peer.Data("bye"), peer.Exit(code))
		then(a.stream)
		a.expectExit(code)
		a.expectAllOutput("DEV-16", "bye")
		a.expectNoRetry("DEV-18")
	}
}

func isCutOff(by func(*peer.Stream)) func(*run) {
	return func(r *run) {
		a := r.open().establish().echo()
		by(a.stream)
		a.expectCutOff()
	}
}

func (a *attempt) expectCutOff() {
	if end := a.end(); !end.CutOff || end.ExitCode != nil {
		a.Fail(a.Rule, "an end with cut_off and no exit_code", "%s", end.Text)
	}
}

func endCases() []suite.Case {
	const exit = "end/exit"
	return []suite.Case{
		live(exit, "DEV-18 DEV-16", "exit is reported with its code, after the last output", exits(7, processExited)),
		live("end/exit-zero", "DEV-18", "the exit code 0 is reported", exits(0, closeWith(protocol.CloseNormal, ""))),
		live("end/exit-negative", "DEV-18 FRM-1", "the exit code is signed", exits(math.MinInt32+1, processExited)),
		live("end/exit-then-restart", "DEV-18", "after exit, 4013 does not call for an attach", exits(1, closeWith(protocol.CloseServerRestart, ""))),
		live("end/exit-then-any-end", "DEV-18", "exit is reported, whichever code follows, or none", func(r *run) {
			r.forEachEnd(func(a *attempt, end func()) {
				a.stream.SendFrames(peer.Exit(70_000))
				end()
				a.expectExit(70_000)
			})
		}).TwinOf(exit),
		live("end/cut-by-any-end", "DEV-19", "every code without exit is reported as cut off", func(r *run) {
			r.forEachEnd(func(a *attempt, end func()) {
				end()
				a.expectCutOff()
			})
		}).TwinOf(exit),
		live("end/cut-by-1000", "DEV-19", "1000 without exit is reported as cut off", isCutOff(closeWith(protocol.CloseNormal, ""))).TwinOf(exit),
		live("end/cut-by-process-exited", "DEV-19", "4100 process_exited without exit is reported as cut off", isCutOff(processExited)).TwinOf(exit),
		live("end/cut-by-network", "DEV-19", "a broken connection is reported as cut off", isCutOff((*peer.Stream).Drop)).TwinOf(exit),
		live("end/output-after-exit", "FRM-11", "data that follows exit is not delivered", exits(3, func(st *peer.Stream) {
			st.SendFrames(peer.Data("too late"), peer.Exit(4))
			processExited(st)
		})).TwinOf(exit),
		live("end/close", "FRM-1 FRM-5", "ending the session sends the close frame, after the last input", func(r *run) {
			a := r.open().establish()
			r.write("last")
			call := r.Start("close", nil)
			a.expectUnless(call)
			a.stream.ExpectData("FRM-6", "last")
			a.stream.ExpectFrame(r.Rule, peer.Bare(frame.Close))
			a.stream.Close(protocol.CloseSessionClosed, string(protocol.ReasonClientClosed))
			call.Result(r.Rule)
		}),
		live("end/nothing-after-close", "FRM-5 FRM-1", "no frame follows the close frame", func(r *run) {
			a := r.open().establish()
			r.Start("close", nil)
			a.stream.ExpectFrame(r.Rule, peer.Bare(frame.Close))
			late := []*adapter.Call{r.Start("write", adapter.Members{"data": adapter.Hex("late")}), r.Start("resize", adapter.Members{"cols": 9, "rows": 9}), r.Start("close", nil)}
			r.Watch(aMoment, late[2].Replied)
			a.stream.Close(protocol.CloseSessionClosed, string(protocol.ReasonClientClosed))
			a.stream.AwaitClose(r.Rule, "the answer to a close")
			a.stream.Silent(r.Rule, "nothing after the close frame")
			for _, call := range late {
				call.Try(r.Rule)
			}
		}).TwinOf("end/close"),
		live("end/detach", "DEV-21", "a detach closes with 1000, and sends neither the close frame nor a request to close", func(r *run) {
			a := r.open().establish()
			r.Do("detach", nil)
			a.stream.ExpectClose(r.Rule, protocol.CloseNormal)
			peer.Equal(r.Script, r.Rule, "requests to close the session", 0, r.requests(peer.RouteClose))
		}).TwinOf("end/close"),
		live("end/close-over-http", "DEV-7", "a session without an attachment is closed by a request", func(r *run) {
			session := r.server.AddSession(r.host)
			r.Do("close_session", adapter.Members{"session_id": session, "reason": `done "here" ✓`})
			peer.Equal(r.Script, r.Rule, "the reason", `done "here" ✓`, peer.Read(r.Script, func() string { return r.server.Closed[session] }))
		}),
	}
}

// expectUnless ends the case early if the adapter refuses call, on whose effect the next step would wait.
func (a *attempt) expectUnless(call *adapter.Call) {
	a.Wait(a.Rule, "a frame", func() bool { return a.stream.Ready() || call.Refused() })
	if peer.Read(a.Script, call.Refused) {
		call.Result(a.Rule)
	}
}
