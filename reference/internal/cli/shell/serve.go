package shell

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"bothy.example/terminal/reference/device"
	"bothy.example/terminal/reference/internal/cli/screen"
	"bothy.example/terminal/reference/protocol/frame"
)

const (
	clearScreen     = "\x1b[H\x1b[2J"
	clearScrollback = "\x1b[3J"
	// stuckOutput is how long leaving waits for a terminal that takes no output.
	stuckOutput = time.Second
	// stuckInput is the same for a session that takes no input.
	stuckInput = 2 * time.Second
)

// serve carries one attachment, and returns nil if it ended with the program's exit.
// The terminal is back in its own modes on every way out.
func (s *Shell) serve(parent context.Context, a *device.Attachment) error {
	defer a.Detach()
	s.Client.Close() // the server need not keep a second connection for this terminal
	restore, err := s.Terminal.Raw()
	if err != nil {
		return err
	}
	defer restore()

	ctx, end := context.WithCancelCause(parent)
	typed, shown := make(chan struct{}), make(chan struct{})
	go func() { defer close(typed); s.forwardKeys(ctx, a, end) }()
	go func() { defer close(shown); end(s.show(a)) }()
	go s.forwardSize(ctx, a, s.Options.Cols, s.Options.Rows)

	<-ctx.Done()
	a.Detach()
	<-typed
	select {
	case <-shown:
	case <-time.After(stuckOutput):
	}
	restore()
	switch err := context.Cause(ctx); {
	case err == io.EOF: //nolint:errorlint // a cut-off stream may wrap the network's EOF
		return nil
	case errors.Is(err, errCloseWanted):
		return s.close(parent)
	default:
		return err
	}
}

// forwardKeys returns when ctx or the input ends. The session outlives the
// input, as with ssh -tt: a terminal has no way to signal the end of a file.
func (s *Shell) forwardKeys(ctx context.Context, a *device.Attachment, end context.CancelCauseFunc) {
	if !s.Terminal.Interactive() || s.Escape == 0 {
		s.Terminal.Forward(ctx, func(keys []byte) { _, _ = a.Write(keys) }) // if the stream has ended, reading tells how
		return
	}
	escapes, backlog := escapes{char: s.Escape}, newBacklog(a)
	leave := func(why error) {
		backlog.flush(stuckInput)
		end(why)
	}
	defer func() {
		if ctx.Err() != nil && !backlog.flush(stuckInput) { // after the end, writes fail at once
			s.Terminal.Say("\nbothy: The paste was cut short, and some input was not sent.")
		}
	}()
	s.Terminal.Forward(ctx, func(keys []byte) {
		for len(keys) > 0 {
			input, command, rest := escapes.scan(keys)
			_, _ = backlog.Write(input)
			switch keys = rest; command {
			case closeSession:
				leave(errCloseWanted)
				return
			case detach:
				leave(device.ErrDetached)
				return
			case help:
				s.Terminal.Say(escapeHelp, string(s.Escape))
			}
		}
	})
}

func (s *Shell) forwardSize(ctx context.Context, a *device.Attachment, cols, rows uint16) {
	s.Terminal.OnResize(ctx, func() {
		if c, r := s.Terminal.Size(); c != cols || r != rows {
			cols, rows = c, r
			_ = a.Resize(cols, rows)
		}
	})
}

// show writes the output until the attachment ends, and returns how it did.
func (s *Shell) show(a *device.Attachment) error {
	var out io.Writer = s.Terminal.Out
	filter := screen.NewFilter(out, s.Allow)
	if !s.Terminal.Interactive() {
		filter.Mute()
	}
	if s.Terminal.Watched() {
		out = filter
		defer filter.Restore() //nolint:errcheck // a terminal that has gone needs no restoring
	}
	for {
		f, err := a.Next()
		if err != nil {
			return err
		}
		switch f.Type {
		case frame.ReplayBegin:
			f.Data = []byte(s.clearing())
			filter.Replaying(true)
		case frame.ReplayEnd:
			filter.Replaying(false)
		}
		if _, err := out.Write(f.Data); err != nil {
			return fmt.Errorf("writing the output: %w", err)
		}
		s.shown = true
	}
}

// clearing makes room for a replay, so that nothing shows twice (DEV-17).
func (s *Shell) clearing() string {
	switch {
	case !s.Terminal.Watched():
		return ""
	case s.shown:
		return clearScreen + clearScrollback
	}
	return clearScreen
}
