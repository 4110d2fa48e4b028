package sessions

import (
	"time"

	"bothy.example/terminal/reference/internal/host/helper"
	"bothy.example/terminal/reference/internal/host/lifecycle"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/frame"
)

// maxInput bounds the input that waits for the program (LIF-21).
const maxInput = 4 << 20

// An input is what has been typed, and waits for the program to read it. The
// connection's reader does not wait with it, and so goes on answering pings.
type input struct {
	device  protocol.ID
	waiting []byte
	writing bool   // writeInput is running
	inWrite int    // how many bytes it has taken from waiting
	resume  func() // set while its write is being interrupted
}

func (in *input) queued() int { return len(in.waiting) + in.inWrite }

// typeIn takes the body of a data frame, without resume. Past the bound it waits, and so stops the reading.
func (s *session) typeIn(c *connection, data []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for len(s.input.waiting)+len(c.typeahead) >= maxInput && c.ctx.Err() == nil {
		s.changed.Wait()
	}
	switch {
	case c.ctx.Err() != nil:
	case s.attachment() == c:
		s.queue(data)
	default:
		c.typeahead = append(c.typeahead, data...)
	}
}

// resize takes the size in a start or resize frame, which passes input that waits.
func (s *session) resize(c *connection, f frame.Frame) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if c.size = (helper.Size{Cols: f.Cols, Rows: f.Rows}); s.attachment() == c {
		_ = s.pty.Resize(c.size) // FRM-7; it fails only if the session has just ended
		s.fitScreen(c)
		s.queue(nil)
	}
}

// takeInput has input come from c, which has become the attachment. It needs s.mu.
func (s *session) takeInput(c *connection, resize, discard bool) {
	if in := &s.input; in.writing && discard {
		in.waiting, in.resume = nil, s.pty.Interrupt()
		if s.journal != nil {
			s.journal.DiscardInput()
		}
	}
	if resize {
		_ = s.pty.Resize(c.size) // FRM-7
	}
	s.queue(c.typeahead)
	s.input.device, c.typeahead = c.claims.Dev, nil
	s.keep()
}

// queue counts as input (LIF-13), and has data written to the PTY (FRM-6). It needs s.mu.
func (s *session) queue(data []byte) {
	s.state, _ = lifecycle.Step(s.state, lifecycle.Event{Kind: lifecycle.Input, Now: time.Now()}) // which has no effects
	s.input.waiting = append(s.input.waiting, data...)
	s.keepInput(data)
	s.startWriting()
}

// startWriting needs s.mu.
func (s *session) startWriting() {
	if in := &s.input; len(in.waiting) > 0 && !in.writing {
		in.writing = true
		s.table.running.Go(s.writeInput)
	}
}

// writeInput runs while input waits. A write fails only when it is interrupted or the session has ended.
func (s *session) writeInput() {
	s.mu.Lock()
	defer s.mu.Unlock()
	in := &s.input
	for {
		if in.resume != nil {
			in.resume()
			in.resume = nil
		}
		if len(in.waiting) == 0 {
			break
		}
		part := in.waiting[:min(len(in.waiting), frame.MaxData)]
		in.waiting, in.inWrite = in.waiting[len(part):], len(part)
		s.changed.Broadcast()
		write := s.writer(part)
		s.mu.Unlock()
		write()
		s.mu.Lock()
		in.inWrite = 0
		if c := s.attachment(); c != nil && c.resume != nil {
			s.setTimer(c) // RES-5
		}
	}
	in.waiting, in.writing = nil, false
	s.endInputIfDue()
}
