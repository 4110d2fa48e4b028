package home

import (
	"context"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

// turnTimeout bounds the wait for a bothy that is stopped, or whose network is dead.
const turnTimeout = 10 * time.Second

// TakeTurn waits until no other bothy is about to spend a step-up, and keeps the others waiting until ctx ends.
// A login has one step-up at a time, so commands that start together would spend each other's.
// One that gets no turn goes on without, since at worst the server asks it to step up again.
func (d Dir) TakeTurn(ctx context.Context) {
	lock := flock.New(filepath.Join(string(d), "step-up.lock"))
	waiting, cancel := context.WithTimeout(ctx, turnTimeout)
	defer cancel()
	_, _ = lock.TryLockContext(waiting, 2*time.Millisecond)
	context.AfterFunc(ctx, func() { lock.Close() })
}
