// Package pipe joins the process's standard files and signals to a command on a host.
package pipe

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"sync/atomic"
	"syscall"
	"time"

	"bothy.example/terminal/reference/device"
	"bothy.example/terminal/reference/protocol/frame"
)

const (
	// The same signal again closes the session if it comes between these two times. A
	// hang-up, or timeout(1), sends its signal twice at once, which counts as once.
	sameSignal, insistence = 100 * time.Millisecond, 2 * time.Second
	// patience is how long a signal that asks for an end waits for a link, or for the reader of the output.
	patience = 5 * time.Second
	// Ctrl-C ends the program that writes the input too. The signal must reach the command before that
	// end does, or the command takes a part for the whole. So the end of input waits for a
	// moment, in which such a signal comes, and then gives the signal a head start.
	moment, headStart = 10 * time.Millisecond, time.Second
	readSize          = 128 << 10
)

// A Pipe is one use of a command.
type Pipe struct {
	In       io.Reader
	Out, Err io.Writer

	// Interrupted is set once SIGINT has come.
	Interrupted bool

	writing   atomic.Pointer[time.Time] // since when output has waited for its reader
	signalled atomic.Pointer[time.Time] // when a signal last asked for an end
}

// GaveUp is the end of a command that a signal could not end.
type GaveUp syscall.Signal

func (g GaveUp) Error() string { return syscall.Signal(g).String() }

// Signals returns those that are passed on.
func Signals() []os.Signal { return slices.Collect(maps.Keys(passedOn)) }

// Run serves the command until it ends, and returns its exit code. After an error it may still be running.
func (p *Pipe) Run(ctx context.Context, remote *device.Process, signals <-chan os.Signal) (int, error) {
	ctx, end := context.WithCancelCause(ctx)
	defer end(nil)
	go func() { end(p.deliver(remote)) }()
	go func() {
		if err := p.feed(remote); err != nil {
			end(err)
		}
	}()
	latest := map[os.Signal]time.Time{}
	for {
		select {
		case <-ctx.Done():
			if err := context.Cause(ctx); err != io.EOF { //nolint:errorlint // a cut-off stream may wrap the network's EOF
				return 0, err
			}
			code, _ := remote.ExitCode()
			return code, nil
		case s := <-signals:
			n, since := passedOn[s], time.Since(latest[s])
			ends := n != frame.SIGUSR1 && n != frame.SIGUSR2
			switch p.Interrupted = p.Interrupted || n == frame.SIGINT; {
			case ends && since < sameSignal:
				continue
			case ends && since < insistence:
				return 0, GaveUp(s.(syscall.Signal))
			case ends:
				p.signalled.Store(new(time.Now()))
				time.AfterFunc(patience, func() {
					if _, exited := remote.ExitCode(); exited || !remote.Status().Up || p.stuck() {
						end(GaveUp(s.(syscall.Signal)))
					}
				})
			}
			latest[s] = time.Now()
			_ = remote.Signal(n) // the table holds valid ones
		}
	}
}

// stuck reports whether nobody reads the output, behind which the exit code would wait for ever.
func (p *Pipe) stuck() bool {
	since := p.writing.Load()
	return since != nil && time.Since(*since) > time.Second
}

// feed ends the command's input only at the end of its own. A command must not take input that was cut short for whole.
func (p *Pipe) feed(remote *device.Process) error {
	for buffer, some := make([]byte, readSize), false; ; {
		n, err := p.In.Read(buffer)
		some = some || n > 0
		if _, ended := remote.Write(buffer[:n]); ended != nil {
			return nil //nolint:nilerr // reading tells how it ended
		}
		if errors.Is(err, io.EOF) || errors.Is(err, syscall.EBADF) { // nohup leaves an input that is not open for reading
			if some {
				time.Sleep(moment)
			}
			if at := p.signalled.Load(); at != nil {
				time.Sleep(headStart - time.Since(*at))
			}
			remote.EndInput()
			return nil
		} else if err != nil {
			return fmt.Errorf("reading the command's input: %w", err)
		}
	}
}

// deliver returns io.EOF once all output is written.
func (p *Pipe) deliver(remote *device.Process) error {
	for {
		stream, data, err := remote.Next()
		if err != nil {
			return err
		}
		to := p.Out
		if stream == frame.Stderr {
			to = p.Err
		}
		p.writing.Store(new(time.Now()))
		_, err = to.Write(data)
		p.writing.Store(nil)
		if readerIsGone(err) {
			_ = remote.Shut(stream) // EXE-15
		} else if err != nil {
			return fmt.Errorf("writing the command's output: %w", err)
		}
	}
}
