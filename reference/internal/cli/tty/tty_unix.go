//go:build unix

package tty

import (
	"context"
	"os"
	"os/signal"
	"syscall"
)

const controllingTerminal = "/dev/tty"

func obeySequences(*os.File) {}

// OnResize calls f whenever the window may have changed its size, until ctx ends.
func (t *Terminal) OnResize(ctx context.Context, f func()) {
	changes := make(chan os.Signal, 1)
	signal.Notify(changes, syscall.SIGWINCH)
	defer signal.Stop(changes)
	for {
		f() // also for a change that came before the signal was caught
		select {
		case <-changes:
		case <-ctx.Done():
			return
		}
	}
}
