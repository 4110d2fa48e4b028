package devicecases

import (
	"math"
	"slices"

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
		if end := a.end(); !end.CutOff || end.ExitCode != nil {
			r.Fail(r.Rule, "an end with cut_off and no exit_code", "%s", end.Text)
		}
	}
}

func endCases() []suite.Case {
	const exit = "end/exit"
	return []suite.Case{
		live(exit, "DEV-18 DEV-16", "exit is reported with its code, after the last output", exits(7, processExited)),
		live("end/exit-zero", "DEV-18", "the exit code 0 is reported", exits(0, closeWith(protocol.CloseNormal, ""))),
		live("end/exit-negative", "DEV-18 FRM-1", "the exit code is signed", exits(math.MinInt32+1, processExited)),
		live("end/exit-then-restart", "DEV-18", "after exit, 4013 does not call for an attach", exits(1, closeWith(protocol.CloseServerRestart, ""))),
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

var closeCodes = []struct {
	name     string
	code     protocol.CloseCode
	reason   string
	reaction string
}{
	{"1000", 1000, "", "stop"},
	{"1001", 1001, "", "reattach"},
	{"1005", 1005, "", "reattach"},
	{"4000", 4000, "", "report"},
	{"4002", 4002, "", "report"},
	{"4004", 4004, "", "refresh"},
	{"4008", 4008, "retry_after=17", "wait"},
	{"4008-no-time", 4008, "", "wait"},
	{"4009", 4009, "", "reattach"},
	{"4012", 4012, "", "logout"},
	{"4013", 4013, "", "reattach"},
	{"4014", 4014, "", "reattach"},
	{"4100", 4100, "access_revoked", "closed"},
	{"4100-unknown-reason", 4100, "something_new", "closed"},
	{"4101", 4101, "token_expired", "step_up"},
	{"4102", 4102, "", "reattach_later"},
	{"4103", 4103, "", "replaced"},
	{"4104", 4104, "token_invalid", "warn"},
	{"4999", 4999, "", "report"},
}

// beforeMessage2 are the codes with which a server or a host refuses a stream.
var beforeMessage2 = []string{"4004", "4008", "4012", "4100", "4101", "4102", "4103", "4104"}

func closeCodeCases() (cases []suite.Case) {
	for _, c := range closeCodes {
		react := func(a *attempt) {
			a.stream.Close(c.code, c.reason)
			end := a.expectReaction(a.Rule, c.reaction)
			if c.name == "4008" && (end.RetryAfter == nil || *end.RetryAfter != 17) {
				a.Fail(a.Rule, "retry_after 17", "%s", end.Text)
			}
			if c.name == "4100" && end.Reason != c.reason {
				a.Fail(a.Rule, "the reason "+c.reason, "%s", end.Text)
			}
			a.try("detach", nil)
			a.expectNoRetry(a.Rule)
		}
		cases = append(cases, live("close-code/"+c.name, "DEV-20", "this close of a running stream calls for "+c.reaction,
			func(r *run) { react(r.open().establish().echo()) }))
		if slices.Contains(beforeMessage2, c.name) {
			cases = append(cases, live("close-code/"+c.name+"-in-handshake", "DEV-20", "this close in place of message 2 calls for "+c.reaction,
				func(r *run) { react(r.open().greet()) }))
		}
	}
	return append(cases, live("close-code/none", "DEV-20", "a broken connection calls for reattach", func(r *run) {
		a := r.open().establish().echo()
		a.stream.Drop()
		a.expectReaction(r.Rule, "reattach")
	}))
}
