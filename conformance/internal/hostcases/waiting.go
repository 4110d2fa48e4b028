package hostcases

import (
	"time"

	"bothy.example/terminal/conformance/internal/suite"
	"bothy.example/terminal/conformance/peer"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/frame"
)

const (
	exitAttached = "resume/end/exit"
	exitAway     = "resume/end/exit-while-away"
)

// exit has the program print "bye" and end with the code 3.
func (s *session) exit() *session {
	s.program.tell(order{Print: []byte("bye"), Exit: new(3)})
	return s
}

func (s *session) expectExit(output string) *session {
	peer.Equal(s.r.Script, s.r.Rule, "the exit code", 3, s.flow.Await(s.r.Rule, frame.Exit).ExitCode)
	s.flow.Expect(s.r.Rule, output)
	return s
}

// expectWaiting fails if the host reports the end of a program that has exited.
func (s *session) expectWaiting() *session {
	s.program.expectEnd("RES-24")
	s.r.Watch(settle, func() bool { return len(s.r.server.Control.Received) > 0 })
	s.r.server.Control.ExpectNoNews("RES-24", s.id)
	return s
}

func (s *session) expectReported() {
	ended := s.r.server.Control.ExpectEnded(s.r.Rule, s.id, protocol.ReasonProcessExited, "")
	if ended.ExitCode == nil || *ended.ExitCode != 3 {
		s.r.Fail(s.r.Rule, "exit_code 3", "%s", peer.Encode(ended))
	}
}

func waitingCases() []suite.Case {
	return []suite.Case{
		extended(exitAttached, "RES-25 RES-24", "exit follows the last output, for which it waits, and the end is reported once the device sends close", func(r *run) {
			s := r.running(1)
			s.flow.Set(peer.Stuck)
			s.exit().program.expectEnd(r.Rule)
			s.flow.Set(peer.Reading)
			s.expectExit("bye").expectWaiting().flow.Send(peer.Bare(frame.Close))
			s.expectReported()
		}),
		extended(exitAway, "RES-24 RES-25", "the end waits for a device that has lost its link, is listed as live, and is told to each attachment", func(r *run) {
			s := r.running(ample).exchange().cut().exit().expectWaiting()
			r.expectListed(r.relogin(), s.id)
			s.rejoin(echoed, ample).expectResumed("RES-10", echoed).flow.Set(peer.AcksLost)
			s.expectExit("bye").cut().rejoin(peer.Position{Replay: true}, ample).expectReplay("pongbye").expectExit("")
			s.expectWaiting().flow.Send(peer.Bare(frame.Close))
			s.expectReported()
		}).TwinOf(exitAttached),
		extended("resume/end/children", "RES-24 LIF-20", "the session's processes are ended while the exit code waits", func(r *run) {
			s := r.running(ample)
			s.program.do(r.Rule, order{Child: true})
			child := r.nextProgram(r.Rule)
			s.cut().exit()
			child.expectEnd(r.Rule)
		}).TwinOf(exitAway),
		extended("resume/end/exit-after-detach", "RES-23 RES-24", "the end does not wait for a device that has sent detach", func(r *run) {
			r.running(ample).leave().exit().expectReported()
		}).TwinOf(exitAway),
		extended("resume/end/detach-after-exit", "RES-25", "detach also has the end reported", func(r *run) {
			r.running(ample).exit().expectExit("bye").leave().expectReported()
		}).TwinOf(exitAttached),
		extended("resume/end/without-the-extension", "RES-25", "the end is reported once a channel without the extension has had exit", func(r *run) {
			r.running(ample).cut().exit().expectWaiting().rejoinPlain().expectReplay("bye").expectExit("").expectReported()
		}).TwinOf(exitAway),
		extended("resume/end/closed-by-server", "RES-24 WSC-24", "session.close does away with an end that waits", func(r *run) {
			r.running(ample).cut().exit().expectWaiting().closeByServer()
			r.server.Control.Ask()
			r.expectListed(r.relogin())
		}).TwinOf(exitAway),
		afterFirstResume(bare("resume/end/detach-limit", "RES-25", "at the detach limit the end is reported with its exit code", func(r *run) {
			r.server.Settings.DetachGraceMS = shortLimit.Milliseconds()
			r.boot()
			r.running(ample).exit().expectExit("bye").cut().expectReported()
		})).TwinOf(exitAway),
		afterFirstResume(bare("resume/end/idle-limit", "RES-25", "at the idle limit the end is reported with its exit code", idleAfterExit)).TwinOf(exitAttached),
	}
}

// idleAfterExit judges nothing if the machine is so slow that the limit comes before the exit.
func idleAfterExit(r *run) {
	const limit = 1500 * time.Millisecond
	r.server.Settings.IdleTimeoutMS, r.late = limit.Milliseconds(), true
	r.boot()
	a, flow := r.agree(r.newOpen(), protocol.ExtResume, protocol.ExtResume)
	began := time.Now()
	flow.Send(opened.Resume(ample), peer.Start(80, 24))
	if !r.Watch(limit, func() bool { return len(r.programs) > 0 }) {
		return
	}
	s := (&session{terminal: r.started(a), flow: flow}).exit()
	if r.Watch(limit, func() bool { return flow.Has(frame.Exit) }) && time.Since(began) < limit {
		s.expectReported()
	}
}
