package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"syscall"
	"time"
)

const signalGrace = 15 * time.Second // longer than the demo's server may take to stop

type signalled syscall.Signal

func (s signalled) Error() string { return syscall.Signal(s).String() }

// errCtrlC is the interrupt of a person whose terminal is in raw mode.
var errCtrlC = fmt.Errorf("%w", signalled(syscall.SIGINT))

// signals lets a command have the process's signals for a time.
type signals struct {
	caught  chan os.Signal
	ignored []os.Signal // at the start of the process
}

// ending are the signals that would end the process.
var ending = []os.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT, syscall.SIGABRT}

// keepIgnored goes back to ignoring what the process began with ignored, as under nohup or in the background of a script.
func (s *signals) keepIgnored() {
	for _, ignored := range s.ignored {
		signal.Ignore(ignored)
	}
}

func heeded(all []os.Signal) []os.Signal { return slices.DeleteFunc(slices.Clone(all), signal.Ignored) }

// divert has these signals come on a channel, and no longer end the context, until restore is called.
func (s *signals) divert(which ...os.Signal) (diverted <-chan os.Signal, restore func()) {
	c := make(chan os.Signal, len(which))
	signal.Notify(c, heeded(which)...)
	signal.Stop(s.caught)
	return c, func() {
		signal.Notify(s.caught, heeded(ending)...)
		signal.Stop(c)
	}
}

// until turns the signals that would end the process into the end of a
// context, so that the terminal is restored first. A later one, or the end of
// the grace, calls last and ends the process after all: a blocked file or pipe heeds no context.
func (s *signals) until(last func()) (context.Context, context.CancelCauseFunc) {
	ctx, cancel := context.WithCancelCause(context.Background())
	signals := make(chan os.Signal, 1)
	s.caught = signals
	s.ignored = slices.DeleteFunc(slices.Clone(ending), func(s os.Signal) bool { return !signal.Ignored(s) })
	signal.Notify(signals, ending...)
	// Caught, a closed pipe fails the write. It is no reason to stop: a socket gives this signal too.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	go func() {
		select {
		case s := <-signals:
			cancel(signalled(s.(syscall.Signal)))
		case <-ctx.Done():
		}
		first, ok := errors.AsType[signalled](context.Cause(ctx))
		if !ok {
			return
		}
		time.Sleep(time.Second) // a hang-up, or timeout(1), sends its signal twice at once
		select {
		case <-signals:
		default:
		}
		select {
		case s := <-signals:
			last()
			dieOf(s)
		case <-time.After(signalGrace):
			last()
		}
		os.Exit(128 + int(first))
	}()
	return ctx, cancel
}

// dieOf ends the process by a signal, where the system can.
func dieOf(s os.Signal) {
	signal.Reset(s)
	if self, err := os.FindProcess(os.Getpid()); err == nil && self.Signal(s) == nil {
		time.Sleep(time.Second)
	}
}
