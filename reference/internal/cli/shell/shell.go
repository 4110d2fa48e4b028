// Package shell joins the person's terminal to a session.
package shell

import (
	"context"
	"errors"
	"io"
	"os"
	"time"

	"bothy.example/terminal/reference/device"
	"bothy.example/terminal/reference/internal/cli/screen"
	"bothy.example/terminal/reference/internal/cli/tty"
	"bothy.example/terminal/reference/protocol"
)

// stuckOutput is how long leaving waits for a terminal that takes no output.
const stuckOutput = time.Second

// A Shell is one use of a session from a terminal, whose keyboard the caller holds.
type Shell struct {
	Client   *device.Client
	Terminal *tty.Terminal
	Options  device.Options // but for the size
	Allow    screen.Allow
	Escape   byte   // 0 for none
	Command  string // for an open, in place of the interactive shell

	// Session is set once there is one.
	Session protocol.ID
	// Deadline is that of the session as it was left, if the server has been heard.
	Deadline device.Deadline
}

var errCloseWanted = errors.New("the person wants the session closed")

// Open opens a session and serves it until it ends. It returns the program's exit code, or
// an error. When the person left, that is [device.ErrDetached], [device.ErrClosed] or [device.ErrUnconfirmed].
func (s *Shell) Open(ctx context.Context, host protocol.ID) (int, error) {
	return s.run(ctx, host, s.Client.OpenTerminal)
}

// Attach is [Shell.Open] for a running session.
func (s *Shell) Attach(ctx context.Context, session protocol.ID) (int, error) {
	return s.run(ctx, session, s.Client.AttachTerminal)
}

type connector func(context.Context, protocol.ID, device.TerminalOptions) (*device.Terminal, error)

func (s *Shell) run(parent context.Context, target protocol.ID, connect connector) (int, error) {
	ctx, leave := context.WithCancelCause(parent)
	defer leave(nil)
	n := s.newNotices(leave)
	options := device.TerminalOptions{Options: s.Options, Command: s.Command, Environment: os.Environ(), RawReplay: n.display == nil,
		OnStatus: n.take, OnDeadline: n.takeDeadline}
	options.Cols, options.Rows = s.Terminal.Size()
	keyboard := s.Terminal.Keyboard()
	if keyboard != nil {
		options.MaxWaiting = tty.MaxWaiting
	}
	remote, err := connect(ctx, target, options)
	if err != nil {
		return 0, err
	}
	if s.Session = remote.Session.ID; n.confirms { // until then the screen stays empty
		s.Terminal.Say("bothy: Waiting for someone on the host to agree.")
	}

	stopNotices := n.start(remote)
	shown := make(chan struct{})
	go func() { defer close(shown); leave(s.show(remote, n)) }()
	go s.forwardSize(ctx, remote, options.Cols, options.Rows)
	if keyboard != nil {
		in := &input{ctx: ctx, leave: leave, remote: remote, keyboard: keyboard, notices: n, escapes: escapes{char: s.Escape}}
		keyboard.Route(in.take)
	} else {
		// The session outlives piped input, as with ssh -tt: a terminal has no way to signal the end of a file.
		go io.Copy(remote, s.Terminal.In) //nolint:errcheck // if the terminal has ended, reading tells how
	}

	<-ctx.Done()
	lost, err := end(parent, remote, n, context.Cause(ctx))
	s.Deadline, _ = remote.Deadline()
	restored := make(chan struct{})
	go func() { defer close(restored); <-shown; stopNotices() }()
	select {
	case <-restored:
	case <-time.After(stuckOutput):
	}
	n.warnAtEnd(lost)
	code, _ := remote.ExitCode()
	return code, err
}

// end leaves the session for this reason. It returns how many bytes of input may not have arrived, and the shell's error.
func end(ctx context.Context, remote *device.Terminal, n *notices, why error) (lost int, err error) {
	before := remote.Status()
	// The last keys before a close or an exit have had no time to be acknowledged.
	inFlight := before.Up && before.Hold == device.NoHold && before.Waiting < tty.PasteSize
	switch err = why; {
	case why == io.EOF: //nolint:errorlint // a cut-off stream may wrap the network's EOF
		err = nil
	case errors.Is(why, errCloseWanted):
		n.update(func() { n.closing = true })
		if err = remote.CloseSession(ctx); err == nil {
			err = device.ErrClosed
		}
	default:
		inFlight = false
	}
	if remote.Detach(); inFlight {
		return 0, err
	}
	return remote.Status().Waiting, err
}

func (s *Shell) forwardSize(ctx context.Context, remote *device.Terminal, cols, rows uint16) {
	s.Terminal.OnResize(ctx, func() {
		if c, r := s.Terminal.Size(); c != cols || r != rows {
			cols, rows = c, r
			_ = remote.Resize(cols, rows)
		}
	})
}
