package shell

import (
	"bytes"
	"io"
	"sync"
	"time"

	"bothy.example/terminal/reference/internal/cli/tty"
	"bothy.example/terminal/reference/protocol/frame"
)

// A backlog holds pasted input that the session is slow to take, so that the
// keyboard is still read and an escape still heard. One goroutine writes to it.
type backlog struct {
	session io.Writer
	// Only a paste can fill the way to the host. Until one comes, keys are written
	// at once, which spares each the waking of a second thread.
	pasted bool

	mu      sync.Mutex
	room    sync.Cond
	waiting bytes.Buffer
	moved   chan struct{} // closed when the write under way returns; nil while there is none
	lost    bool          // a write has failed
}

func newBacklog(session io.Writer) *backlog {
	b := &backlog{session: session}
	b.room.L = &b.mu
	return b
}

// Write waits only when the backlog is full.
func (b *backlog) Write(input []byte) (int, error) {
	if b.pasted = b.pasted || len(input) >= tty.PasteSize; !b.pasted {
		return b.session.Write(input)
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	for b.waiting.Len() >= tty.MaxWaiting {
		b.room.Wait()
	}
	if b.moved == nil {
		b.moved = make(chan struct{})
		go b.send()
	}
	return b.waiting.Write(input)
}

func (b *backlog) send() {
	b.mu.Lock()
	defer b.mu.Unlock()
	for b.waiting.Len() > 0 {
		chunk := bytes.Clone(b.waiting.Next(frame.MaxData))
		b.room.Signal()
		b.mu.Unlock()
		_, err := b.session.Write(chunk) // if the stream has ended, reading tells how
		b.mu.Lock()
		close(b.moved)
		b.moved, b.lost = make(chan struct{}), b.lost || err != nil
	}
	close(b.moved)
	b.moved, b.waiting = nil, bytes.Buffer{}
}

func (b *backlog) failed() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.lost
}

// flush waits while the session takes input, and reports whether all of it was sent.
func (b *backlog) flush(patience time.Duration) bool {
	for {
		b.mu.Lock()
		moved, lost := b.moved, b.lost
		b.mu.Unlock()
		if moved == nil {
			return !lost
		}
		select {
		case <-moved:
		case <-time.After(patience):
			return false
		}
	}
}
