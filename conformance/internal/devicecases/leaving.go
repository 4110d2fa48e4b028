package devicecases

import (
	"net/http"
	"time"

	"bothy.example/terminal/conformance/internal/suite"
	"bothy.example/terminal/conformance/peer"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/frame"
)

const (
	closeConfirmed = "resume/end/close-confirmed-by-4100"
	confirmWithin  = 10 * time.Second // RES-27
)

// refuseCloseRoute leaves the stream as the one source of a confirmation.
func (s *session) refuseCloseRoute() {
	s.refuse(peer.RouteClose, &peer.Answer{Status: http.StatusServiceUnavailable, Body: "away"})
}

// closing returns a session whose device has sent the close frame.
func (r *run) closing() *session {
	s := r.running(ample)
	s.refuseCloseRoute()
	r.Start("close", nil)
	s.flow.Await("FRM-8", frame.Close)
	return s
}

func (s *session) expectConfirmed(want func() bool) {
	s.Within(confirmWithin, s.Rule, "an end event", s.finished)
	peer.Equal(s.Script, s.Rule, "confirmed in the end event", peer.Read(s.Script, want), s.end().Confirmed)
}

func always() bool { return true }

func leavingCases() []suite.Case {
	exits := func(s *session) {
		s.flow.Write("bye")
		s.flow.Send(peer.Exit(-70_000))
		s.flow.Await(s.Rule, frame.Close)
		s.expectClose(protocol.CloseNormal)
		s.expectExit(-70_000)
		s.expectShown("DEV-16", "", "bye")
		s.expectNoRetry("DEV-18")
	}
	return []suite.Case{
		extended("resume/end/exit", "RES-26 DEV-18", "exit is answered with close, and the stream is closed in order", func(r *run) { exits(r.running(ample)) }),
		extended("resume/end/exit-after-cut", "RES-26 RES-14", "the last output and the exit code come on a later channel", func(r *run) {
			exits(r.running(ample).cut().connect().goOn(opened, ample))
		}).TwinOf("resume/end/exit"),
		extended("resume/end/detach", "RES-23 DEV-21", "a device that leaves sends detach, closes with 1000, and stays away", func(r *run) {
			s := r.running(ample)
			r.Do("detach", nil)
			s.flow.Await(r.Rule, frame.Detach)
			s.expectClose(protocol.CloseNormal)
			s.end()
			s.expectNoRetry(r.Rule)
			peer.Equal(r.Script, "DEV-21", "requests to close the session", 0, r.requests(peer.RouteClose))
		}),
		extended(closeConfirmed, "RES-27", "the close code 4100 confirms a close", func(r *run) {
			s := r.closing()
			s.stream.Close(protocol.CloseSessionClosed, string(protocol.ReasonClientClosed))
			s.expectConfirmed(always)
		}),
		extended("resume/end/close-confirmed-by-exit", "RES-27", "exit confirms a close, and gets no second close", func(r *run) {
			s := r.closing()
			s.flow.Send(peer.Exit(129))
			s.expectConfirmed(always)
			s.flow.AwaitClose(r.Rule, "the device closes the stream")
		}),
		extended("resume/end/close-without-link", "RES-27", "with no link, a close is confirmed exactly if the server has answered the request", func(r *run) {
			s := r.running(ample).cut()
			r.Start("close", nil)
			s.expectConfirmed(func() bool { return len(r.server.Closed) > 0 })
		}).TwinOf(closeConfirmed),
	}
}
