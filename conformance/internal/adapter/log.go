package adapter

import (
	"bytes"
	"io"
	"slices"
	"sync"

	"bothy.example/terminal/conformance/peer"
)

const (
	logLines = 15
	logWidth = 300
	logBytes = 8 << 20 // of one case, for a search
)

// A Log keeps the last lines that an adapter's process printed outside the protocol.
type Log struct {
	// Copy, if set, gets all of it.
	Copy io.Writer

	mu      sync.Mutex
	partial []byte
	lines   []string
	whole   []byte
}

func (l *Log) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.Copy != nil {
		_, _ = l.Copy.Write(p)
	}
	l.whole = append(l.whole, p[:min(len(p), logBytes-len(l.whole))]...)
	for line := range bytes.Lines(p) {
		l.partial = append(l.partial, line[:min(len(line), max(0, 4*logWidth-len(l.partial)))]...)
		if bytes.HasSuffix(line, []byte("\n")) {
			l.endLine()
		}
	}
	return len(p), nil
}

func (l *Log) endLine() {
	if line := bytes.TrimRight(l.partial, "\r\n"); len(line) > 0 {
		l.lines = append(l.lines[max(0, len(l.lines)+1-logLines):], peer.Clip(string(line), logWidth))
	}
	l.partial = l.partial[:0]
}

// Text returns all that was printed since the last call of Take, which is the beginning of the case.
func (l *Log) Text() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return string(l.whole)
}

// Take returns the lines since the last call.
func (l *Log) Take() []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.endLine()
	lines := slices.Clone(l.lines)
	l.lines, l.whole = nil, nil
	return lines
}
