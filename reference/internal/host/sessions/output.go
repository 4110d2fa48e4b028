package sessions

import (
	"slices"

	"bothy.example/terminal/reference/internal/host/lifecycle"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/frame"
)

// readOutput carries the PTY's output for the session's whole life, and then its exit code.
func (s *session) readOutput() {
	code, exited := s.pty.Output(s.output)
	end := lifecycle.Event{Kind: lifecycle.Exited, End: lifecycle.End{Reason: protocol.ReasonProcessExited, ExitCode: code}}
	if !exited { // unless the session has ended anyway, the helper is lost
		end = stop(protocol.ReasonHostPolicyViolation, protocol.DetailHelperUntrusted)
	}
	s.mu.Lock()
	c := s.conns[s.step(end).SendExit]
	s.scrollback = nil // LIF-20
	s.mu.Unlock()
	if c != nil {
		c.finish(func() {
			c.sending.Lock()
			defer c.sending.Unlock()
			c.send(frame.Frame{Type: frame.Exit, ExitCode: code}) // FRM-9
		})
		s.table.announce()
	}
}

// output waits for the attachment, if there is one, which slows the program to the device's pace.
func (s *session) output(data []byte) {
	s.mu.Lock()
	s.scrollback.Append(data) // LIF-12
	c := s.attachment()
	s.mu.Unlock()
	if c != nil {
		c.sending.Lock()
		defer c.sending.Unlock()
		c.sendData(data)
	}
}

// replay sends the scrollback to c, which has just become the attachment. It
// needs s.mu, and takes c.sending before any output can, so that live output
// follows with no byte lost or repeated (FRM-10).
func (s *session) replay(c *connection) {
	parts := s.scrollback.Replay()
	scrollback := slices.Concat(parts[:]...)
	c.sending.Lock()
	s.table.running.Go(func() {
		defer c.sending.Unlock()
		c.send(frame.Frame{Type: frame.ReplayBegin})
		c.sendData(scrollback)
		c.send(frame.Frame{Type: frame.ReplayEnd})
	})
}
