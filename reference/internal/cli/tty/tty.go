// Package tty is the person's own terminal: its mode, size, keys and prompts.
package tty

import (
	"fmt"
	"io"
	"math"
	"os"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/term"

	"bothy.example/terminal/internal/direct"
	"bothy.example/terminal/reference/internal/cli/screen"
)

// A Terminal is a process's three standard files, each of which may or may not be a terminal.
type Terminal struct {
	In, Out, Err *os.File

	asking   sync.Mutex // held across a question, and across a read of Yielding
	keyboard atomic.Pointer[Keyboard]
	display  atomic.Pointer[screen.Display]
}

// Standard returns the process's terminal.
func Standard() *Terminal { return &Terminal{In: os.Stdin, Out: os.Stdout, Err: os.Stderr} }

// Controlling returns a terminal that asks and tells on the process's controlling one, and so leaves
// the standard files to a program's data. Where there is none, it tells on standard error, and cannot ask.
func Controlling() (t *Terminal, done func()) {
	out, err := os.OpenFile(controllingScreen, os.O_RDWR, 0)
	if err != nil {
		return &Terminal{Err: os.Stderr}, func() {}
	}
	return &Terminal{Out: out, Err: out}, func() { _ = out.Close() }
}

func isTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }

// Interactive reports whether a person types the input.
func (t *Terminal) Interactive() bool { return isTerminal(t.In) }

// Attended reports whether a person both types the input and reads all the output.
func (t *Terminal) Attended() bool { return isTerminal(t.In) && isTerminal(t.Out) && isTerminal(t.Err) }

// Watched reports whether output may reach a screen: directly, or as in "bothy open | tee log".
func (t *Terminal) Watched() bool { return isTerminal(t.In) || isTerminal(t.Out) }

// Screen returns the way to the person's screen, which standard output is not in "bothy open | tee log".
func (t *Terminal) Screen() io.Writer {
	for _, f := range []*os.File{t.Out, t.Err} {
		if isTerminal(f) {
			return f
		}
	}
	return t.In
}

// Output returns the quickest way to standard output.
func (t *Terminal) Output() io.Writer {
	if isTerminal(t.Out) {
		return direct.Screen(t.Out)
	}
	return t.Out
}

// Share says that a session has the screen, or with nil that it no longer has.
func (t *Terminal) Share(d *screen.Display) { t.display.Store(d) }

// Shared reports whether a session has the screen, so that a line would disturb it.
func (t *Terminal) Shared() bool { return t.display.Load() != nil }

// Aside keeps a question off the screen of a session, if there is one, until done is called.
func (t *Terminal) Aside() (done func()) {
	if d := t.display.Load(); d != nil {
		return d.Aside()
	}
	return func() {}
}

// Size returns the window's size, or 80 by 24 where there is none.
func (t *Terminal) Size() (cols, rows uint16) {
	for _, f := range []*os.File{t.Out, t.In} {
		if w, h, err := term.GetSize(int(f.Fd())); err == nil && w > 0 && h > 0 {
			return uint16(min(w, math.MaxUint16)), uint16(min(h, math.MaxUint16))
		}
	}
	return 80, 24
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
