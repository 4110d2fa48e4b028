// Package interrupt lets a command end its children and remove its files before it is stopped.
package interrupt

import (
	"context"
	"os"
	"os/exec"
	"os/signal"
	"syscall"
	"time"
)

// grace is how long an interrupted child gets to tidy up.
const grace = 10 * time.Second

// Context returns a context that ends at a signal that would have ended the program.
// A write to a closed pipe then returns an error, also on standard output.
func Context(parent context.Context) (context.Context, context.CancelFunc) {
	// Every broken socket raises SIGPIPE too, so it cannot end the context.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	signals := []os.Signal{os.Interrupt, syscall.SIGTERM, syscall.SIGQUIT}
	if !signal.Ignored(syscall.SIGHUP) { // as under nohup
		signals = append(signals, syscall.SIGHUP)
	}
	return signal.NotifyContext(parent, signals...)
}

// Command is like [exec.CommandContext], but lets the child tidy up before it is killed.
func Command(ctx context.Context, name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	cmd.WaitDelay = grace
	return cmd
}
