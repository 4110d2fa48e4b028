package sessions

import (
	"bytes"
	"sync"
	"time"

	"bothy.example/terminal/reference/internal/host/helper"
	"bothy.example/terminal/reference/protocol/frame"
)

const (
	maxTypeahead = 64 << 10
	frameCost    = 64 // of keeping a frame, besides its data
)

// apply hands a data or resize frame to the PTY. An error means that the
// session has ended or this attachment was displaced, which others act on.
func (c *connection) apply(f frame.Frame) {
	c.typing.Lock()
	defer c.typing.Unlock()
	if c.attached.Load() != c {
		return
	}
	c.lastInput.Store(int64(time.Since(epoch))) // LIF-13
	if f.Type == frame.Resize {
		_ = c.pty.Resize(helper.Size{Cols: f.Cols, Rows: f.Rows}) // FRM-7
	} else {
		_, _ = c.pty.Write(f.Data) // FRM-6
	}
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
	kept := !t.over && t.size < maxTypeahead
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
