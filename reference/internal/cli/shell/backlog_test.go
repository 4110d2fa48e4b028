package shell

import (
	"io"
	"testing"
	"testing/synctest"
	"time"

	"bothy.example/terminal/reference/protocol/frame"
)

// A slowSession takes a second for each write, and then fails if it has ended.
type slowSession struct{ end error }

func (s slowSession) Write(input []byte) (int, error) {
	time.Sleep(time.Second)
	return len(input), s.end
}

func TestFlushWaitsForAPasteThatMovesAndTellsOfALoss(t *testing.T) {
	for _, end := range []error{nil, io.ErrClosedPipe} {
		synctest.Test(t, func(t *testing.T) {
			b := newBacklog(slowSession{end})
			_, _ = b.Write(make([]byte, 10*frame.MaxData))
			if whole := b.flush(2 * time.Second); whole != (end == nil) {
				t.Errorf("with the error %v, flush reports %v", end, whole)
			}
		})
	}
}
