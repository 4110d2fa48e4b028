// Package shell joins the person's terminal to a session, and keeps it joined.
package shell

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"bothy.example/terminal/reference/device"
	"bothy.example/terminal/reference/internal/cli/screen"
	"bothy.example/terminal/reference/internal/cli/tty"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
)

const (
	firstPause   = 250 * time.Millisecond
	longestPause = 5 * time.Second
	// reattachFor is the server's default detach_grace, after which the session is gone.
	reattachFor  = 15 * time.Minute
	closeTimeout = 5 * time.Second
)

// A Shell is one use of a session from a terminal.
type Shell struct {
	Client   *device.Client
	Terminal *tty.Terminal
	Options  device.Options // but for the size
	Allow    screen.Allow
	Escape   byte // 0 for none

	// Session is set once there is one.
	Session protocol.ID
	shown   bool // output of the session is on the screen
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
	return s.run(ctx, s.attachTo(ctx, session))
}

type connector func(device.Options) (*device.Attachment, error)

func (s *Shell) attachTo(ctx context.Context, session protocol.ID) connector {
	return func(o device.Options) (*device.Attachment, error) { return s.Client.Attach(ctx, session, o) }
}

func (s *Shell) run(ctx context.Context, first connector) (int, error) {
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
		if !passing(err) || !s.Terminal.Interactive() {
			break
		}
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

// passing reports whether attaching again later may mend err.
func passing(err error) bool {
	reaction, _ := device.React(err)
	return reaction == device.Reattach || reaction == device.ReattachLater || reaction == device.Wait
}

func (s *Shell) reattach(ctx context.Context, err error) (a *device.Attachment, _ error) {
	deadline := time.Now().Add(reattachFor)
	for pause := firstPause; passing(err) && time.Now().Before(deadline); pause = min(2*pause, longestPause) {
		_, wait := device.React(err)
		select {
		case <-time.After(min(wait, reattachFor) + pause/2 + rand.N(pause/2)):
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
		if a, err = s.connect(ctx, s.attachTo(ctx, s.Session)); err == nil {
			return a, nil
		}
	}
	return nil, err
}

// close goes by the HTTP route, which answers, and which no unread input holds up.
func (s *Shell) close(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, closeTimeout)
	defer cancel()
	if _, err := s.Client.CloseSession(ctx, s.Session, "closed from the terminal"); err != nil {
		s.Terminal.Say("\nbothy: the session could not be closed: %s", Explain(err))
		return device.ErrDetached
	}
	return ErrClosed
}
