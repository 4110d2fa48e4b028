package cli

import (
	"context"
	"os"
	"os/signal"
	"syscall"
	"time"
)

const signalGrace = 15 * time.Second // longer than the demo's server may take to stop

type signalled syscall.Signal

func (s signalled) Error() string { return syscall.Signal(s).String() }

// untilSignal turns the signals that would end the process into the end of a
// context, so that the terminal is restored first. A later one, or the end of
// the grace, ends the process after all: a blocked file or pipe heeds no context.
func untilSignal() (context.Context, func()) {
	ctx, cancel := context.WithCancelCause(context.Background())
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT)
	// Caught, a closed pipe fails the write. It is no reason to stop: a socket gives this signal too.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	go func() {
		select {
		case s := <-signals:
			cancel(signalled(s.(syscall.Signal)))
			time.Sleep(time.Second) // a hang-up, or timeout(1), sends its signal twice at once
			signal.Stop(signals)
			time.Sleep(signalGrace)
			os.Exit(128 + int(s.(syscall.Signal)))
		case <-ctx.Done():
		}
	}()
	return ctx, func() { cancel(nil) }
}
