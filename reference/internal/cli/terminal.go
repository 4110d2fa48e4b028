package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"bothy.example/terminal/reference/device"
	"bothy.example/terminal/reference/internal/cli/screen"
	"bothy.example/terminal/reference/internal/cli/shell"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
)

const terminalHelp = `.

The exit code is the remote program's, 0 after detaching or a confirmed close, and 255 on any other end.
At the start of a line, ~d detaches, ~. closes the session and ~? lists the escapes.
Piped input goes to the remote terminal as if typed, and its end does not end the session.`

// terminalFlags belong to every command that shows a session.
type terminalFlags struct {
	noNotifications bool
	allow           screen.Allow
	escape          escapeFlag
}

// An escapeFlag is a printable ASCII character, or 0 for none.
type escapeFlag byte

func (e *escapeFlag) Type() string   { return "character" }
func (e *escapeFlag) String() string { return either(*e == 0, "none", string(rune(*e))) }

func (e *escapeFlag) Set(value string) error {
	switch {
	case value == "none":
		*e = 0
	case len(value) == 1 && value[0] > ' ' && value[0] <= '~':
		*e = escapeFlag(value[0])
	default:
		return errors.New(`give one ASCII character, or "none"`)
	}
	return nil
}

func (a *app) terminalCommand(c *cobra.Command, f *terminalFlags) *cobra.Command {
	f.escape = '~'
	c.Long = cmp.Or(c.Long, c.Short) + terminalHelp
	c.Flags().VarP(&f.escape, "escape", "e", `the escape character, or "none"`)
	c.Flags().BoolVar(&f.allow.Clipboard, "allow-clipboard", false, "let the session write your clipboard (OSC 52)")
	c.Flags().BoolVar(&f.allow.Links, "allow-links", false, "let the session show hyperlinks (OSC 8)")
	c.Flags().BoolVar(&f.noNotifications, "no-notifications", false, "hold back the session's desktop notifications (OSC 9, 99 and 777)")
	c.PreRun = func(*cobra.Command, []string) { a.exitCode = exitNoSession }
	return c
}

func (a *app) acceptKeyFlag(c *cobra.Command) {
	c.Flags().StringVar(&a.acceptKey, "accept-key", "", "trust the host's changed key if it has this whole `fingerprint`")
}

func (a *app) shell(f terminalFlags, host *api.Host) *shell.Shell {
	f.allow.Notifications = !f.noNotifications
	return &shell.Shell{Client: a.client, Terminal: a.terminal, Allow: f.allow, Escape: byte(f.escape), Options: device.Options{Host: host}}
}

// hold makes every key from now on the session's, until release.
func (a *app) hold() error { return a.terminal.Hold(a.interrupt) }

// release gives the keyboard back after a command has ended with err.
func (a *app) release(ctx context.Context, err error) {
	left := err == nil || errors.Is(err, device.ErrClosed) || errors.Is(err, device.ErrUnconfirmed) || errors.Is(err, device.ErrDetached)
	a.terminal.Release(left && ctx.Err() == nil || errors.Is(context.Cause(ctx), errCtrlC))
}

// finish explains how a shell ended, and sets the exit code.
func (a *app) finish(ctx context.Context, s *shell.Shell, code int, err error) error {
	reaction, _ := device.React(err)
	err = a.whyClosed(ctx, s.Session, err)
	a.release(ctx, err)
	switch {
	case err == nil && 0 <= code && code < exitNoSession:
		a.exitCode = code
	case err == nil: // a code that a process cannot have must not wrap around to success
	case errors.Is(err, syscall.EPIPE):
		a.exitCode = 128 + int(syscall.SIGPIPE)
	case errors.Is(err, device.ErrClosed):
		a.exitCode = 0
		a.terminal.Say("\nbothy: The session is closed.")
	case errors.Is(err, device.ErrDetached) && ctx.Err() == nil:
		a.exitCode = 0
		a.terminal.Say("\nbothy: Detached. To return: bothy attach %s", short(s.Session))
		if d := s.Deadline; d.Reason != "" {
			a.terminal.Say("bothy: Left alone, the session ends %s.", shell.Ends(time.Until(d.At), d.Reason))
		}
	case s.Session.IsZero():
		return err
	default:
		if a.terminal.Say(""); errors.Is(err, device.ErrUnconfirmed) {
			a.terminal.Say("bothy: The close was not confirmed.")
		}
		if reaction != device.Closed && reaction != device.Warn && reaction != device.Logout {
			a.terminal.Say("bothy: The session may still be running: bothy attach %s", short(s.Session))
		}
		return err
	}
	return nil
}

// whyClosed asks the server for what a close code has no room for.
func (a *app) whyClosed(ctx context.Context, id protocol.ID, err error) error {
	if reaction, _ := device.React(err); reaction != device.Closed || errors.Is(err, device.ErrClosed) {
		return err
	}
	if cut, ok := errors.AsType[*device.CutOff](err); ok {
		id = cut.Session
	}
	ctx, cancel := context.WithTimeout(ctx, 3*time.Second)
	defer cancel()
	if session, lookup := a.client.Session(ctx, id); lookup == nil && session.CloseReason.Valid() {
		return errors.New(shell.ExplainEnd(session))
	}
	return err
}

func (a *app) attachCommand() *cobra.Command {
	var f terminalFlags
	c := a.command("attach [SESSION|HOST]", "Return to a session of yours, by its name, its ID or its host", func(ctx context.Context, args []string) error {
		if err := a.hold(); err != nil {
			return err
		}
		session, err := a.findSession(ctx, args, true)
		if err != nil {
			return err
		}
		if session.State == api.SessionClosed {
			return errors.New(shell.ExplainEnd(session))
		}
		host, err := a.client.Host(ctx, session.HostID)
		if err != nil {
			return fmt.Errorf("looking up the session's host: %w", err)
		}
		s := a.shell(f, &host)
		if _, err := a.underLock(ctx, &s.Options, strings.Join(args, ""), true); err != nil {
			return err
		}
		code, err := s.Attach(ctx, session.ID)
		return a.finish(ctx, s, code, err)
	}, completeSessions)
	a.acceptKeyFlag(c)
	return a.terminalCommand(c, &f)
}
