// Package scrollback keeps what the next attach replays: a terminal's most recent output, and its screen.
package scrollback

import (
	"slices"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi/parser"

	"bothy.example/terminal/internal/screen"
)

// A Buffer holds the last bytes written to it, and grows only as they come.
// It is not safe for concurrent use.
type Buffer struct {
	limit int
	ring  []byte
	start int // of the oldest byte, once the ring is full

	plain      bool // the bytes are no terminal's
	overflowed bool
	dropped    scanner // the terminal's state after the bytes that fell out

	model  model // nil after a fault
	unseen int   // how many of the last bytes the model has yet to take
	fits   bool  // the model has the window's size
	failed func()

	cols, rows int
}

// New returns a buffer that holds at most limit bytes, for a window of this
// size. It calls failed if it ever has to give up following the screen.
func New(limit, cols, rows int, failed func()) *Buffer {
	b := &Buffer{limit: limit, model: screen.New(cols, rows, min(limit, maxHistory)), failed: failed}
	b.Resize(cols, rows)
	return b
}

// NewPlain returns a buffer for bytes that are never replayed. Its limit is at least 1.
func NewPlain(limit int) *Buffer { return &Buffer{limit: limit, plain: true} }

// Append adds output, and drops the oldest to make room.
func (b *Buffer) Append(p []byte) {
	b.follow(p)
	if n := min(len(p), b.limit-len(b.ring)); n > 0 {
		if need := len(b.ring) + n; need > cap(b.ring) {
			b.ring = append(make([]byte, 0, min(2*need, b.limit)), b.ring...)
		}
		b.ring, p = append(b.ring, p[:n]...), p[n:]
	}
	b.overflowed = b.overflowed || len(p) > 0
	if b.limit == 0 {
		b.dropped.scan(p)
		return
	}
	for len(p) > 0 {
		oldest := b.ring[b.start:min(b.start+len(p), b.limit)]
		if !b.plain {
			b.dropped.scan(oldest)
		}
		p = p[copy(oldest, p):]
		b.start = (b.start + len(oldest)) % b.limit
	}
}

// Recent returns n of the bytes that it holds, from the one that lies behind
// bytes before the end. They are valid until the next Append.
func (b *Buffer) Recent(behind, n int) []byte {
	from := (b.start + len(b.ring) - behind) % len(b.ring)
	if wrapped := from + n - len(b.ring); wrapped > 0 {
		return slices.Concat(b.ring[from:], b.ring[:wrapped])
	}
	return b.ring[from : from+n]
}

// Replay returns what a fresh terminal needs to catch up, in parts that are
// valid until the next Append. If output was dropped, it first restores the
// modes that this output left on, and then begins outside any escape sequence
// or character (FRM-10).
func (b *Buffer) Replay() [3][]byte {
	older, newer := b.ring[b.start:], b.ring[:b.start]
	state := b.dropped
	for continuations := 0; b.overflowed && len(older) > 0; {
		if state.state != parser.GroundState {
			state.step(older[0])
		} else if continuations++; utf8.RuneStart(older[0]) || continuations == utf8.UTFMax {
			break
		}
		if older = older[1:]; len(older) == 0 {
			older, newer = newer, nil
		}
	}
	return [3][]byte{state.modes.restore(), older, newer}
}
