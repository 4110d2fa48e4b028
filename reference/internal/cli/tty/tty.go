// Package tty is the person's own terminal: its mode, size, keys and prompts.
package tty

import (
	"context"
	"fmt"
	"io"
	"math"
	"os"
	"strings"
	"sync"

	"golang.org/x/term"

	"bothy.example/terminal/reference/internal/cli/screen"
)

// A Terminal is a process's three standard files, each of which may or may not be a terminal.
type Terminal struct {
	In, Out, Err *os.File

	reading sync.Once
	keys    chan []byte // closed when the input ends
	unread  []byte
}

// Standard returns the process's terminal.
func Standard() *Terminal { return &Terminal{In: os.Stdin, Out: os.Stdout, Err: os.Stderr} }

func isTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }

// Interactive reports whether a person types the input.
func (t *Terminal) Interactive() bool { return isTerminal(t.In) }

// Watched reports whether output may reach a screen: directly, or as in "bothy open | tee log".
func (t *Terminal) Watched() bool { return isTerminal(t.In) || isTerminal(t.Out) }

// Size returns the window's size, or 80 by 24 where there is none.
func (t *Terminal) Size() (cols, rows uint16) {
	for _, f := range []*os.File{t.Out, t.In} {
		if w, h, err := term.GetSize(int(f.Fd())); err == nil && w > 0 && h > 0 {
			return uint16(min(w, math.MaxUint16)), uint16(min(h, math.MaxUint16))
		}
	}
	return 80, 24
}

// Raw passes every key on unprocessed, until restore is called.
func (t *Terminal) Raw() (restore func(), err error) {
	if !t.Interactive() {
		return func() {}, nil
	}
	obeySequences(t.Out)
	return makeRaw(t.In)
}

func makeRaw(f *os.File) (restore func(), err error) {
	before, err := term.MakeRaw(int(f.Fd()))
	if err != nil {
		return nil, fmt.Errorf("setting the terminal to raw mode: %w", err)
	}
	return func() { _ = term.Restore(int(f.Fd()), before) }, nil
}

// Say writes to standard error. The format may have line ends; the arguments stay text.
func (t *Terminal) Say(format string, args ...any) {
	for i, arg := range args {
		if _, number := arg.(int); !number {
			args[i] = screen.Text(fmt.Sprint(arg))
		}
	}
	text := fmt.Sprintf(format+"\n", args...)
	if isTerminal(t.Err) { // it may be in raw mode
		text = strings.ReplaceAll(text, "\n", "\r\n")
	}
	_, _ = io.WriteString(t.Err, text)
}

// Keys returns the next input, or [io.EOF]. It serves one caller at a time. A
// read of the input cannot be cancelled, so one goroutine does it for good.
func (t *Terminal) Keys(ctx context.Context) ([]byte, error) {
	t.reading.Do(func() {
		t.keys = make(chan []byte)
		go t.pump()
	})
	if keys := t.unread; len(keys) > 0 {
		t.unread = nil
		return keys, nil
	}
	select {
	case keys, open := <-t.keys:
		if !open {
			return nil, io.EOF
		}
		return keys, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (t *Terminal) pump() {
	defer close(t.keys)
	buffer := make([]byte, 32<<10)
	for {
		n, err := t.In.Read(buffer)
		if n > 0 {
			t.keys <- append([]byte(nil), buffer[:n]...)
		}
		if err != nil {
			return
		}
	}
}
