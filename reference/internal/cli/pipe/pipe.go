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
	readSize = 128 << 10
)

// A Pipe is one use of a command.
type Pipe struct {
	In       io.Reader
	Out, Err io.Writer

	// Interrupted is set once SIGINT has come.
	Interrupted bool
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
				time.AfterFunc(patience, func() {
					if _, exited := remote.ExitCode(); exited || !remote.Status().Up {
						end(GaveUp(s.(syscall.Signal)))
					}
				})
			}
			latest[s] = time.Now()
			_ = remote.Signal(n) // the table holds valid ones
		}
	}
}

// feed ends the command's input only at the end of its own. A command must not take input that was cut short for whole.
func (p *Pipe) feed(remote *device.Process) error {
	for buffer := make([]byte, readSize); ; {
		n, err := p.In.Read(buffer)
		if _, ended := remote.Write(buffer[:n]); ended != nil {
			return nil //nolint:nilerr // reading tells how it ended
		}
		if errors.Is(err, io.EOF) {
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
		if _, err := to.Write(data); readerIsGone(err) {
			_ = remote.Shut(stream) // EXE-15
		} else if err != nil {
			return fmt.Errorf("writing the command's output: %w", err)
		}
	}
}
