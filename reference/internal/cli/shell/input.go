package shell

import (
	"bytes"
	"context"
	"io"
	"sync"
	"time"

	"bothy.example/terminal/reference/device"
	"bothy.example/terminal/reference/internal/cli/tty"
)

// stuckInput is how long leaving waits for a session that takes no input.
const stuckInput = 2 * time.Second

// An input decides where each key goes, from the first attachment to the end of the command.
type input struct {
	terminal *tty.Terminal
	keyboard *tty.Keyboard
	leave    context.CancelCauseFunc
	loss     *loss

	// These belong to the keyboard's goroutine.
	escapes  escapes
	left     bool
	cutPaste time.Time // when a part of a paste was last dropped

	mu      sync.Mutex
	backlog *backlog // nil while there is no attachment
	told    bool     // that keys are being dropped
}

// join sends the keys to an attachment, until part is called after its end.
func (in *input) join(a io.Writer) (part func()) {
	b := newBacklog(a)
	in.mu.Lock()
	in.backlog, in.told = b, false
	in.mu.Unlock()
	in.keyboard.Route(in.take)
	return func() {
		in.mu.Lock()
		in.backlog = nil
		in.mu.Unlock()
		if !b.flush(stuckInput) { // after the end, writes fail at once
			in.loss.note(notSent)
		}
	}
}

func (in *input) take(keys []byte) {
	for len(keys) > 0 && !in.left {
		in.mu.Lock()
		b := in.backlog
		in.mu.Unlock()
		data, command, rest := in.escapes.scan(keys)
		switch {
		case len(data) == 0:
		case b == nil && bytes.IndexByte(data, tty.CtrlC) >= 0:
			in.left = true
			in.keyboard.Interrupt()
		case b == nil || time.Since(in.cutPaste) < tty.PasteGap: // the end of a paste must not arrive without its middle
			in.drop(data)
		default:
			in.loss.sending(len(data))
			if _, err := b.Write(data); err != nil {
				in.loss.note(notSent)
			}
			if len(data) >= tty.PasteSize && b.failed() {
				in.cutPaste = time.Now()
			}
		}
		switch keys = rest; command {
		case closeSession:
			in.end(b, errCloseWanted)
		case detach:
			in.end(b, device.ErrDetached)
		case help:
			in.terminal.Say(escapeHelp, string(in.escapes.char))
		}
	}
}

func (in *input) drop(data []byte) {
	if len(data) >= tty.PasteSize {
		in.cutPaste = time.Now()
	}
	in.loss.note(notSent)
	in.mu.Lock()
	told := in.told
	in.told = true
	in.mu.Unlock()
	if !told {
		in.terminal.Say("bothy: What you type now is dropped.")
	}
}

func (in *input) end(b *backlog, why error) {
	if b != nil {
		b.flush(stuckInput)
	}
	in.left = true
	in.leave(why)
}
