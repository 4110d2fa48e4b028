package shell

import (
	"context"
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
)

// serve carries one attachment, and returns nil if it ended with the program's exit.
// The modes that the output has set are undone on every way out.
func (s *Shell) serve(parent context.Context, a *device.Attachment) error {
	s.Client.Close() // the server need not keep a second connection for this terminal
	ctx, end := context.WithCancelCause(parent)
	shown := make(chan struct{})
	go func() { defer close(shown); end(s.show(a)) }()
	go s.forwardSize(ctx, a, s.Options.Cols, s.Options.Rows)
	if s.input != nil {
		context.AfterFunc(ctx, a.Detach) // frees a keyboard that waits for room
		defer s.input.join(a)()
	} else {
		// The session outlives piped input, as with ssh -tt: a terminal has no way to signal the end of a file.
		go io.Copy(a, s.Terminal.In) //nolint:errcheck // if the stream has ended, reading tells how
	}

	<-ctx.Done()
	a.Detach()
	select {
	case <-shown:
	case <-time.After(stuckOutput):
	}
	if err := context.Cause(ctx); err != io.EOF { //nolint:errorlint // a cut-off stream may wrap the network's EOF
		return err
	}
	return nil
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
			s.loss.warnAfterRepaint(s.Terminal)
		case frame.Data:
			s.loss.answered()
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
