// Package shell joins the person's terminal to a session, and keeps it joined.
package shell

import (
	"context"
	"errors"
	"time"

	"bothy.example/terminal/reference/device"
	"bothy.example/terminal/reference/internal/cli/screen"
	"bothy.example/terminal/reference/internal/cli/tty"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
)

const closeTimeout = 5 * time.Second

// A Shell is one use of a session from a terminal, whose keyboard the caller holds.
type Shell struct {
	Client   *device.Client
	Terminal *tty.Terminal
	Options  device.Options // but for the size
	Allow    screen.Allow
	Escape   byte // 0 for none

	// Session is set once there is one.
	Session protocol.ID
	shown   bool   // output of the session is on the screen
	input   *input // nil for piped input
	loss    loss
}

// ErrClosed ends a shell whose session the person has closed with the escape.
var ErrClosed = errors.New("the session is closed")

var errCloseWanted = errors.New("the person wants the session closed")

// Open opens a session and serves it until it ends. It returns the program's
// exit code, or an error: [device.ErrDetached] or [ErrClosed] when the person left.
func (s *Shell) Open(ctx context.Context, host protocol.ID) (int, error) {
	return s.run(ctx, func(o device.Options) (*device.Attachment, error) { return s.Client.Open(ctx, host, o) })
}

// Attach is [Shell.Open] for a running session.
func (s *Shell) Attach(ctx context.Context, session protocol.ID) (int, error) {
	return s.run(ctx, s.attachTo(ctx, session, 0))
}

type connector func(device.Options) (*device.Attachment, error)

func (s *Shell) attachTo(ctx context.Context, session protocol.ID, patience time.Duration) connector {
	return func(o device.Options) (*device.Attachment, error) {
		o.Timeout = patience
		return s.Client.Attach(ctx, session, o)
	}
}

func (s *Shell) run(parent context.Context, first connector) (int, error) {
	ctx, leave := context.WithCancelCause(parent)
	defer leave(nil)
	if keyboard := s.Terminal.Keyboard(); keyboard != nil {
		s.input = &input{terminal: s.Terminal, keyboard: keyboard, leave: leave, loss: &s.loss, escapes: escapes{char: s.Escape}}
	}
	code, err := s.stayAttached(ctx, first)
	s.loss.warnAtEnd(s.Terminal)
	if errors.Is(err, errCloseWanted) {
		err = s.close(parent)
	}
	return code, err
}

func (s *Shell) stayAttached(ctx context.Context, first connector) (int, error) {
	h := s.Options.Host
	confirms := h != nil && h.RequireLocalConfirm != nil && *h.RequireLocalConfirm
	a, err := s.connect(ctx, first)
	for err == nil {
		if confirms { // until then the screen stays empty
			s.Terminal.Say("bothy: Waiting for someone on the host to agree.")
		}
		s.Session, s.Options.Host = a.Session.ID, &api.Host{ID: a.Session.HostID}
		if err = s.serve(ctx, a); err == nil {
			code, _ := a.ExitCode()
			return code, nil
		}
		// A pipe cannot be repainted, and a script cannot know which of its input arrived.
		if !passing(err) || s.input == nil {
			break
		}
		s.loss.broke()
		s.Terminal.Say("\nbothy: %s Attaching again; Ctrl-C stops.", Explain(err))
		a, err = s.reattach(ctx, err)
	}
	return 0, err
}

// connect makes one attempt, and a second if the first found a token stale (DEV-20).
func (s *Shell) connect(ctx context.Context, dial connector) (*device.Attachment, error) {
	s.Options.Cols, s.Options.Rows = s.Terminal.Size()
	options := s.Options
	a, err := dial(options)
	switch reaction, _ := device.React(err); reaction {
	case device.Refresh:
		if err := s.Client.Refresh(ctx); err != nil {
			return nil, err
		}
	case device.StepUp:
		options.StepUp = true
	default:
		return a, err
	}
	return dial(options)
}

// close goes by the HTTP route, which answers, and which no unread input holds up.
func (s *Shell) close(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, closeTimeout)
	defer cancel()
	s.Client.Close() // an idle connection may have died unnoticed
	if _, err := s.Client.CloseSession(ctx, s.Session, "closed from the terminal"); err != nil {
		s.Terminal.Say("\nbothy: the session could not be closed: %s", Explain(err))
		return device.ErrDetached
	}
	return ErrClosed
}
