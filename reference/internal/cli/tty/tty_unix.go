//go:build unix

package tty

import (
	"context"
	"io"
	"os"
	"os/signal"
	"syscall"

	"golang.org/x/sys/unix"

	"bothy.example/terminal/internal/direct"
)

const controllingTerminal, controllingScreen = "/dev/tty", "/dev/tty"

// rawOutput has nothing to do, since raw mode covers both directions.
func rawOutput(*os.File) (restore func()) { return func() {} }

func keysOf(in *os.File) io.Reader { return direct.Keys(in) }

func hasInput(in *os.File) bool {
	fds := []unix.PollFd{{Fd: int32(in.Fd()), Events: unix.POLLIN}}
	_, err := unix.Poll(fds, 0)
	return err == nil && fds[0].Revents == unix.POLLIN
}

// mayRead reports whether a read would return at once, within this many milliseconds.
func mayRead(in *os.File, timeout int) bool {
	n, _ := unix.Poll([]unix.PollFd{{Fd: int32(in.Fd()), Events: unix.POLLIN}}, timeout)
	return n > 0
}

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
