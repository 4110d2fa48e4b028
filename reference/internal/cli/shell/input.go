package shell

import (
	"bytes"
	"context"
	"slices"
	"time"

	"bothy.example/terminal/reference/device"
	"bothy.example/terminal/reference/internal/cli/tty"
)

// answerKey begins the answer to a hold. With the letter after it, and a pause before, no blind typing or paste gives one.
const answerKey = 0x07 // Ctrl-G

// An input decides where each key goes. It belongs to the keyboard's goroutine.
type input struct {
	ctx      context.Context
	leave    context.CancelCauseFunc
	remote   *device.Terminal
	keyboard *tty.Keyboard
	notices  *notices
	escapes  escapes

	last, pasted time.Time
	answering    []byte // the answer key, if it has been typed and not passed on
	dropping     bool   // the rest of a paste, whose end must not arrive without its middle
}

func (in *input) take(keys []byte) {
	pressed := tty.Pressed(keys)
	if len(pressed) == 0 { // it answers no question, and ends no pause
		data, _, _ := in.escapes.scan(keys)
		in.write(data)
		return
	}
	size, paused, pasting := len(keys), time.Since(in.last) >= tty.PasteGap, time.Since(in.pasted) < tty.PasteGap
	in.dropping = in.dropping && !paused
	down, question := in.notices.typed()
	keys = in.answer(keys, pressed, question, paused)
	for len(keys) > 0 && in.ctx.Err() == nil {
		data, command, rest := in.escapes.scan(keys)
		if down && !pasting && bytes.IndexByte(tty.Pressed(data), tty.CtrlC) >= 0 {
			in.keyboard.Interrupt()
			return
		}
		in.write(data)
		switch keys = rest; command {
		case closeSession:
			in.leave(errCloseWanted)
		case detach:
			in.leave(device.ErrDetached)
		case help:
			in.notices.showHelp(in.remote, in.escapes.char)
		}
	}
	if in.last = time.Now(); size >= tty.PasteSize {
		in.pasted = in.last
	}
}

// answer acts on an answer to the question that is showing, and returns the keys that are none (RES-16, RES-17).
func (in *input) answer(keys, pressed []byte, question device.Hold, paused bool) []byte {
	begun := in.answering
	if in.answering = nil; begun != nil && pressed[0] != answerKey {
		keys, pressed = slices.Concat(begun, keys), append([]byte{answerKey}, pressed...)
	}
	if question == device.NoHold || pressed[0] != answerKey || len(pressed) > 2 || begun == nil && !paused {
		return keys
	}
	switch letter := string(bytes.ToLower(pressed[1:])); {
	case letter == "":
		in.answering = slices.Clone(keys)
	case letter != "y" && letter != "n":
		return keys
	case question != in.remote.Status().Hold: // another question is about to show
	case letter == "y":
		in.remote.Release()
	default:
		in.remote.Discard()
		in.escapes = escapes{char: in.escapes.char}
	}
	return nil
}

// write waits at the bound only while there is a link, since the escapes and an answer need the keyboard (RES-15).
func (in *input) write(data []byte) {
	for !in.dropping && len(data) > 0 && in.ctx.Err() == nil {
		status := in.remote.Status()
		down, _ := in.notices.showing()
		switch {
		case status.Waiting+len(data) <= tty.MaxWaiting:
			_, _ = in.remote.Write(data) // if the terminal has ended, reading tells how
			return
		case down || status.Hold != device.NoHold:
			in.dropping = true
			in.notices.warn(dropped)
		default:
			time.Sleep(10 * time.Millisecond)
		}
	}
}
