package sessions

import (
	"slices"
	"sync"

	"bothy.example/terminal/reference/internal/host/lifecycle"
	"bothy.example/terminal/reference/internal/host/link"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/channel"
	"bothy.example/terminal/reference/protocol/frame"
)

const maxData = link.MaxWrite - 1 - channel.Overhead

var sealed = sync.Pool{New: func() any { return new([link.MaxWrite]byte) }}

// pump carries the PTY's output for the session's whole life, and then its exit code.
func (s *session) pump() {
	code, exited := s.pty.Output(s.print)
	s.printing.Lock()
	defer s.printing.Unlock()
	defer func() { s.scrollback = nil }() // LIF-20
	if !exited {                          // unless the session has ended anyway, the helper is lost
		s.happen(stop(protocol.ReasonHostPolicyViolation, protocol.DetailHelperUntrusted))
		return
	}
	s.table.mu.Lock()
	effects := s.step(lifecycle.Event{Kind: lifecycle.Exited, End: lifecycle.End{Reason: protocol.ReasonProcessExited, ExitCode: code}})
	c := s.conns[effects.SendExit]
	s.table.mu.Unlock()
	if c != nil {
		c.finish(func() {
			c.catchUp()
			c.send(frame.Frame{Type: frame.Exit, ExitCode: code}) // FRM-9
		})
	}
	s.table.announce()
}

// print waits for the attachment, if there is one, which slows the program to the reader's pace.
func (s *session) print(output []byte) {
	s.printing.Lock()
	defer s.printing.Unlock()
	if c := s.attached.Load(); c != nil {
		c.catchUp()
		c.sendData(output)
	}
	s.scrollback.Append(output) // LIF-12
}

// replay gives a new attachment its scrollback, unless new output has got there first.
func (c *connection) replay() {
	c.printing.Lock()
	defer c.printing.Unlock()
	if c.attached.Load() == c {
		c.catchUp()
	}
}

// catchUp sends a replay that is due. Nothing is printed meanwhile, so live
// output follows with no byte lost or repeated (FRM-10).
func (c *connection) catchUp() {
	if !c.replayDue {
		return
	}
	c.replayDue = false
	c.send(frame.Frame{Type: frame.ReplayBegin})
	for _, part := range c.scrollback.Replay() {
		c.sendData(part)
	}
	c.send(frame.Frame{Type: frame.ReplayEnd})
}

func (c *connection) sendData(output []byte) {
	for data := range slices.Chunk(output, maxData) { // FRM-6
		c.send(frame.Frame{Type: frame.Data, Data: data})
	}
}

// send leaves it to the reader to notice a connection that has broken.
func (c *connection) send(f frame.Frame) {
	buffer := sealed.Get().(*[link.MaxWrite]byte)
	defer sealed.Put(buffer)
	if message, err := c.channel.SealFrame(buffer[:0], f); err == nil {
		_ = c.socket.WriteBinary(message)
	}
}
