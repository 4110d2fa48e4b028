package sessions

import (
	"slices"
	"time"

	"bothy.example/terminal/reference/internal/host/lifecycle"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/frame"
)

// readOutput carries the PTY's output for the session's whole life, and then its exit code.
func (s *session) readOutput() {
	s.output(s.unprinted)
	code, exited := s.pty.Output(s.output)
	s.mu.Lock()
	defer s.mu.Unlock()
	if !exited { // unless the session has ended anyway, the helper is lost
		s.step(stop(protocol.ReasonHostPolicyViolation, protocol.DetailHelperUntrusted))
		return
	}
	s.exitCode = &code
	s.stream.Exit(code)
	if s.endUnlessAwaited(); s.state.Running() { // RES-24
		s.keep()
		s.closePTY()
		s.schedule()
		if c := s.attachment(); c != nil {
			s.flush(c)
		}
	}
}

// output slows the program to the pace of the device, if there is one.
func (s *session) output(data []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for len(data) > 0 {
		n := min(len(data), s.awaitRoom())
		if n == 0 {
			return
		}
		s.scrollback.Append(data[:n]) // LIF-12
		s.stream.Print(n)
		s.printedAt = time.Now()
		s.keepOutput()
		if c := s.attachment(); c != nil && c.resume != nil {
			s.flush(c)
		} else if c != nil {
			s.mu.Unlock()
			c.sending.Lock()
			c.sendData(data[:n])
			c.sending.Unlock()
			s.mu.Lock()
		}
		data = data[n:]
	}
}

// The rest of this file needs s.mu.

// replay sends the scrollback to c, which has just become the attachment and
// does not resume. It takes c.sending before any output can, so that live
// output follows with no byte lost or repeated (FRM-10).
func (s *session) replay(c *connection) {
	scrollback := s.replayFor(c)
	c.sending.Lock()
	s.table.running.Go(func() {
		defer c.sending.Unlock()
		c.send(frame.Frame{Type: frame.ReplayBegin})
		c.sendData(scrollback)
		c.send(frame.Frame{Type: frame.ReplayEnd})
	})
}

// replayFor returns what goes between replay_begin and replay_end.
func (s *session) replayFor(c *connection) []byte {
	if c.inForce.Has(protocol.ExtScreen) {
		if dump := s.scrollback.Screen(); dump != nil {
			return dump
		}
	}
	parts := s.scrollback.Replay()
	return slices.Concat(parts[:]...)
}

// fitScreen has the screen take the size of c, before any replay (SCR-4).
func (s *session) fitScreen(c *connection) {
	cols, rows := s.scrollback.Size()
	if s.scrollback.Resize(int(c.size.Cols), int(c.size.Rows)); cols != int(c.size.Cols) || rows != int(c.size.Rows) {
		s.keepScreen()
	}
}

func (s *session) lostScreen() {
	s.log.Error("lost track of the screen, so an attach will replay the last output")
}

// endUnlessAwaited ends a session whose program has ended, unless a device that resumes has yet to hear of it (RES-25).
func (s *session) endUnlessAwaited() {
	if s.exitCode != nil && !s.stream.Awaited() {
		s.endExited()
	}
}

// endExited ends a session whose program has ended.
func (s *session) endExited() {
	code := *s.exitCode
	c := s.conns[s.step(lifecycle.Event{Kind: lifecycle.Exited, End: lifecycle.End{Reason: protocol.ReasonProcessExited, ExitCode: code}}).SendExit]
	if c == nil {
		return
	}
	s.table.running.Go(func() {
		c.finish(func() {
			if c.resume == nil { // with resume, exit has gone out behind the output
				c.sending.Lock()
				defer c.sending.Unlock()
				c.send(frame.Frame{Type: frame.Exit, ExitCode: code}) // FRM-9
			}
		})
		s.table.announce()
	})
}
