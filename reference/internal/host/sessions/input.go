package sessions

import (
	"bytes"
	"sync"
	"time"

	"bothy.example/terminal/reference/internal/host/helper"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/frame"
)

const (
	maxInput  = 4 << 20 // that waits for the program (LIF-21)
	frameCost = 64      // of keeping a frame, besides its data
)

// An input is what has been typed, and waits for the program to read it. The
// connection's reader does not wait with it, and so goes on answering pings.
type input struct {
	changed sync.Cond // on session.typing
	device  protocol.ID
	waiting []byte
	writing bool   // writeInput is running
	resume  func() // set while its write is being interrupted
}

// apply hands a data or resize frame to the PTY, unless this attachment is gone or displaced.
func (c *connection) apply(f frame.Frame) {
	c.typing.Lock()
	defer c.typing.Unlock()
	in := &c.input
	for f.Type == frame.Data && len(in.waiting) >= maxInput && c.ctx.Err() == nil {
		in.changed.Wait()
	}
	if c.attached.Load() != c {
		return
	}
	c.lastInput.Store(int64(time.Since(epoch))) // LIF-13
	if f.Type == frame.Resize {
		_ = c.pty.Resize(helper.Size{Cols: f.Cols, Rows: f.Rows}) // FRM-7
	} else if len(in.waiting) < maxInput {
		in.device, in.waiting = c.claims.Dev, append(in.waiting, f.Data...) // FRM-6
		if !in.writing {
			in.writing = true
			c.table.running.Go(c.writeInput)
		}
	}
}

// writeInput runs while input waits. A write fails only when it is interrupted or the session has ended.
func (s *session) writeInput() {
	s.typing.Lock()
	defer s.typing.Unlock()
	in := &s.input
	for len(in.waiting) > 0 {
		part := in.waiting[:min(len(in.waiting), frame.MaxData)]
		in.waiting = in.waiting[len(part):]
		in.changed.Broadcast()
		s.typing.Unlock()
		_, _ = s.pty.Write(part)
		s.typing.Lock()
		if in.resume != nil {
			in.resume()
			in.resume = nil
		}
	}
	in.waiting, in.writing = nil, false
}

// wakeReader has a reader that waits for room look at its connection again.
func (s *session) wakeReader() {
	s.typing.Lock()
	defer s.typing.Unlock()
	s.input.changed.Broadcast()
}

// A typeahead keeps the frames that arrive while a start waits for local confirmation.
type typeahead struct {
	released chan struct{} // nil unless it holds; the reader's

	mu     sync.Mutex
	frames []frame.Frame
	size   int
	over   bool
}

func (t *typeahead) hold() { t.released = make(chan struct{}) }

// keep reports whether it has kept f. If not, all that it kept has been released.
func (t *typeahead) keep(f frame.Frame) bool {
	if t.released == nil {
		return false
	}
	t.mu.Lock()
	kept := !t.over && t.size < maxInput
	if kept {
		f.Data = bytes.Clone(f.Data)
		t.frames, t.size = append(t.frames, f), t.size+len(f.Data)+frameCost
	}
	t.mu.Unlock()
	if !kept {
		<-t.released
	}
	return kept
}

func (t *typeahead) release(apply func(frame.Frame)) {
	defer close(t.released)
	t.mu.Lock()
	frames := t.frames
	t.frames, t.over = nil, true
	t.mu.Unlock()
	for _, f := range frames {
		apply(f)
	}
}
