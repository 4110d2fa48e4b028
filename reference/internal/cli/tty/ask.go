package tty

import (
	"context"
	"errors"
	"io"
	"os"
	"strings"

	"golang.org/x/term"
)

// ErrNobody marks a question where there is no terminal to ask it on.
var ErrNobody = errors.New("there is no terminal to ask on")

// Ask returns a line that the person types, without the white space around it.
func (t *Terminal) Ask(ctx context.Context, prompt string) (string, error) {
	line, err := t.ask(ctx, prompt, (*term.Terminal).ReadLine)
	return strings.TrimSpace(line), err
}

// AskSecret returns a line that the person types unseen.
func (t *Terminal) AskSecret(ctx context.Context, prompt string) (string, error) {
	return t.ask(ctx, prompt, func(editor *term.Terminal) (string, error) { return editor.ReadPassword(prompt) })
}

// Confirm reports whether the person types yes.
func (t *Terminal) Confirm(ctx context.Context, question string) bool {
	answer, err := t.Ask(ctx, question+" (yes/no) ")
	return err == nil && strings.EqualFold(answer, "yes")
}

func (t *Terminal) ask(ctx context.Context, prompt string, read func(*term.Terminal) (string, error)) (string, error) {
	t.asking.Lock()
	defer t.asking.Unlock()
	keys, done, err := t.answer(ctx)
	if err != nil {
		return "", err
	}
	defer done()
	line, err := read(term.NewTerminal(struct {
		io.Reader
		io.Writer
	}{keys, t.Err}, prompt))
	if err != nil { // Ctrl-C and Ctrl-D come as the end of input
		_, _ = io.WriteString(t.Err, "\r\n")
		return "", context.Canceled
	}
	return line, nil
}

// answer returns the keys of an answer, unechoed.
func (t *Terminal) answer(ctx context.Context) (keys io.Reader, done func(), err error) {
	if k := t.Keyboard(); k != nil {
		keys, done = k.answer(ctx)
		return keys, done, nil
	}
	if t.Interactive() {
		done, err = makeRaw(t.In)
		return byteReader{ctx, t.In}, done, err
	}
	// Piped input is meant for the session, and never answers a question.
	in, err := os.OpenFile(controllingTerminal, os.O_RDWR, 0)
	if err != nil {
		return nil, nil, ErrNobody
	}
	restore, err := makeRaw(in)
	if err != nil {
		return nil, nil, errors.Join(err, in.Close())
	}
	return byteReader{ctx, in}, func() { restore(); _ = in.Close() }, nil
}

// Yielding returns a reader of in. If that is a terminal, it never takes the keys of
// an answer: a passphrase that is asked for after an outage must not go to the command.
func (t *Terminal) Yielding(in *os.File) io.Reader {
	if !isTerminal(in) {
		return in
	}
	return yielding{t, in}
}

type yielding struct {
	terminal *Terminal
	in       *os.File
}

func (y yielding) Read(p []byte) (int, error) {
	for {
		mayRead(y.in, forever)
		if y.terminal.asking.Lock(); mayRead(y.in, 0) {
			defer y.terminal.asking.Unlock()
			return y.in.Read(p)
		}
		y.terminal.asking.Unlock()
	}
}

const forever = -1

// A byteReader gives the line editor one byte at a time, so that what is typed
// after the answer is left for the next question.
type byteReader struct {
	ctx context.Context
	in  io.Reader
}

func (r byteReader) Read(p []byte) (int, error) {
	var key [1]byte
	done := make(chan error, 1)
	go func() {
		_, err := io.ReadFull(r.in, key[:])
		done <- err
	}()
	select {
	case err := <-done:
		return copy(p, key[:]), err
	case <-r.ctx.Done():
		return 0, r.ctx.Err()
	}
}
