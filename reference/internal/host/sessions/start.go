package sessions

import (
	"context"
	"errors"
	"slices"
	"time"

	"bothy.example/terminal/reference/internal/host/config"
	"bothy.example/terminal/reference/internal/host/helper"
	"bothy.example/terminal/reference/internal/host/lifecycle"
	"bothy.example/terminal/reference/internal/host/local"
	"bothy.example/terminal/reference/internal/host/machine"
	"bothy.example/terminal/reference/internal/host/scrollback"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/admission"
	"bothy.example/terminal/reference/protocol/frame"
	"bothy.example/terminal/reference/protocol/token"
)

// confirm reports whether someone on the host agrees in time (HST-16).
func (c *connection) confirm() bool {
	t := c.table
	request := local.Request{
		Session: c.id, Person: c.claims.Sub, Device: c.claims.Dev, SessionUser: c.claims.Osu, Profile: c.claims.Prf,
		Attach: c.claims.Att == token.Attach, Deadline: time.Now().Add(t.Config.LocalConfirmTimeout.Duration),
	}
	ctx, cancel := context.WithDeadline(c.ctx, request.Deadline)
	defer cancel()
	t.Log.Info("waiting for local confirmation", "session", c.id, "session_user", request.SessionUser, "profile", request.Profile)
	allowed := t.Confirm(ctx, request)
	if !allowed && c.ctx.Err() == nil {
		c.happen(stop(protocol.ReasonOpenFailed, protocol.DetailLocalConfirmDenied)) // WSC-22
	}
	return allowed && c.ctx.Err() == nil
}

// begin acts on a start frame.
func (c *connection) begin(start frame.Frame) {
	size := helper.Size{Cols: start.Cols, Rows: start.Rows}
	if c.claims.Att == token.Attach {
		c.attach(size)
		return
	}
	command, err := c.command()
	if err == nil {
		err = c.reserve()
	}
	if err != nil {
		c.fail(lifecycle.OpenFailed, err)
		return
	}
	pty, err := c.table.Helpers.Start(c.table.ctx, c.claims.Osu, command, size)
	if err != nil {
		c.fail(lifecycle.Stop, err)
		return
	}
	c.table.mu.Lock()
	defer c.table.mu.Unlock()
	c.pty, c.scrollback = pty, scrollback.New(c.table.Config.ScrollbackBytes)
	c.step(lifecycle.Event{Kind: lifecycle.PTYStarted})
	c.table.running.Go(c.pump)
}

// errClosed says that the connection has been refused, or has gone.
var errClosed = errors.New("the connection is closed")

// cleared says why the start may not go on. It needs table.mu.
func (c *connection) cleared(bindings map[string]protocol.ID) error {
	if c.ctx.Err() != nil || !c.stillFits(bindings) {
		return errClosed
	}
	if detail := c.table.verdict.Bar(c.claims.Osu); detail != "" {
		return machine.Refusal(detail)
	}
	return nil
}

func (c *connection) command() (machine.Command, error) {
	ctx, cancel := context.WithTimeout(c.ctx, machine.OpeningTimeout)
	defer cancel()
	if err := c.table.Check(ctx); err != nil { // HST-17
		return machine.Command{}, err
	}
	t, bindings := c.table, c.table.State.Bindings()
	t.mu.Lock()
	err := c.cleared(bindings)
	opening := machine.Opening{SessionUser: c.claims.Osu, Workdir: c.workdir, LLMCredentials: t.declaration, Verdict: t.verdict}
	t.mu.Unlock()
	if err != nil {
		return machine.Command{}, err
	}
	profiles := opening.Verdict.Profiles
	opening.Profile = profiles[slices.IndexFunc(profiles, func(p config.Profile) bool { return p.Name == c.claims.Prf })]
	return t.Launcher.Command(ctx, opening)
}

// reserve takes the session's one PTY for this connection, and binds the account.
func (c *connection) reserve() error {
	t := c.table
	t.admitting.Lock()
	defer t.admitting.Unlock()
	bindings := t.State.Bindings()
	t.mu.Lock()
	err := c.cleared(bindings)
	if err == nil && !c.step(lifecycle.Event{Kind: lifecycle.Open, Conn: c.number}).StartPTY {
		err = errClosed
	}
	if err == nil {
		c.opener = admission.PTY{Sub: c.claims.Sub, Osu: c.claims.Osu, Prf: c.claims.Prf}
	}
	t.mu.Unlock()
	if err != nil {
		return err
	}
	if err := t.State.Bind(c.claims.Osu, c.claims.Sub); err != nil { // ADM-21
		c.fail(lifecycle.Stop, err)
		return errClosed
	}
	return nil
}

// fail ends an opening with the detail that err stands for (WSC-22).
func (c *connection) fail(kind lifecycle.Kind, err error) {
	detail := protocol.DetailPTYFailed
	if refusal, ok := errors.AsType[machine.Refusal](err); ok {
		detail = protocol.CloseDetail(refusal)
	} else if errors.Is(err, machine.ErrPeerMismatch) {
		detail = protocol.DetailHelperUntrusted
	}
	if kind == lifecycle.OpenFailed && c.ctx.Err() != nil {
		return // a later grant may still open the session
	}
	c.table.Log.Warn("could not start a PTY", "session", c.id, "session_user", c.claims.Osu, "error", err)
	c.happen(lifecycle.Event{Kind: kind, End: lifecycle.End{Reason: protocol.ReasonOpenFailed, Detail: detail}})
	c.close(protocol.CloseNormal, "")
}

// attach makes this connection the attachment, in place of any other.
func (c *connection) attach(size helper.Size) {
	t, bindings := c.table, c.table.State.Bindings()
	c.typing.Lock()
	defer c.typing.Unlock()
	t.mu.Lock()
	attached := c.cleared(bindings) == nil && c.step(lifecycle.Event{Kind: lifecycle.Attach, Conn: c.number}).Replay
	t.mu.Unlock()
	if !attached {
		c.close(protocol.CloseNormal, "")
		return
	}
	if in := &c.input; in.writing && in.device != c.claims.Dev { // LIF-21
		in.waiting, in.resume = nil, c.pty.Interrupt()
	}
	_ = c.pty.Resize(size) // FRM-7; it fails only if the session has just ended
	t.running.Go(c.replay)
}
