package shell

import (
	"bytes"
	"io"
	"sync"
	"time"

	"bothy.example/terminal/reference/protocol/frame"
)

const (
	pasteSize  = 256 // more than fingers give in one read
	maxBacklog = 16 << 20
)

// A backlog holds pasted input that the session is slow to take, so that the
// keyboard is still read and an escape still heard. One goroutine at a time uses it.
type backlog struct {
	session io.Writer
	// Only a paste can fill the way to the host. Until one comes, keys are written
	// at once, which spares each the waking of a second thread.
	pasted bool

	mu      sync.Mutex
	room    sync.Cond
	waiting bytes.Buffer
	sent    chan struct{} // closed once nothing waits; nil while nothing is being sent
}

func newBacklog(session io.Writer) *backlog {
	b := &backlog{session: session}
	b.room.L = &b.mu
	return b
}

// Write waits only when the backlog is full.
func (b *backlog) Write(input []byte) (int, error) {
	if b.pasted = b.pasted || len(input) >= pasteSize; !b.pasted {
		return b.session.Write(input)
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	for b.waiting.Len() >= maxBacklog {
		b.room.Wait()
	}
	if b.sent == nil {
		b.sent = make(chan struct{})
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
		_, _ = b.session.Write(chunk) // if the stream has ended, reading tells how
		b.mu.Lock()
	}
	close(b.sent)
	b.sent, b.waiting = nil, bytes.Buffer{}
}

// flush reports whether all input has been sent within the time given.
func (b *backlog) flush(patience time.Duration) bool {
	b.mu.Lock()
	sent := b.sent
	b.mu.Unlock()
	if sent == nil {
		return true
	}
	select {
	case <-sent:
		return true
	case <-time.After(patience):
		return false
	}
}
