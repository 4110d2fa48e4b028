package sessions

import (
	"context"
	"errors"
	"net"
	"slices"
	"time"

	"bothy.example/terminal/reference/internal/host/config"
	"bothy.example/terminal/reference/internal/host/facts"
	"bothy.example/terminal/reference/internal/host/helper"
	"bothy.example/terminal/reference/internal/host/lifecycle"
	"bothy.example/terminal/reference/internal/host/local"
	"bothy.example/terminal/reference/internal/host/machine"
	"bothy.example/terminal/reference/internal/host/scrollback"
	"bothy.example/terminal/reference/internal/host/state"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/admission"
	"bothy.example/terminal/reference/protocol/token"
)

// confirmAndStart goes on only if someone on the host agrees in time (HST-16).
func (s *session) confirmAndStart(c *connection) {
	request := local.Request{
		Session: s.id, Person: c.claims.Sub, Device: c.claims.Dev, SessionUser: c.claims.Osu, Profile: c.claims.Prf,
		Attach: c.claims.Att == token.Attach, Deadline: time.Now().Add(s.table.Config().LocalConfirmTimeout.Duration),
	}
	ctx, cancel := context.WithDeadline(c.ctx, request.Deadline)
	defer cancel()
	s.log.Info("waiting for local confirmation", "session_user", request.SessionUser, "profile", request.Profile)
	switch allowed := s.table.Confirm(ctx, request); {
	case c.ctx.Err() != nil:
	case allowed:
		s.start(c)
	default:
		s.lockAndStep(stop(protocol.ReasonOpenFailed, protocol.DetailLocalConfirmDenied)) // WSC-22
	}
}

// start acts on a start frame.
func (s *session) start(c *connection) {
	if c.claims.Att == token.Attach {
		s.attach(c)
		return
	}
	var size helper.Size
	command, err := s.command(c)
	if err == nil {
		size, err = s.reserve(c)
	}
	if err == nil {
		if err = s.startPTY(c, command, size); err != nil {
			s.fail(c, lifecycle.Stop, err)
		}
	} else if c.ctx.Err() == nil { // else a later grant may still open the session
		s.fail(c, lifecycle.OpenFailed, err)
	}
}

// command has the machine checked, and returns what the token's profile runs.
func (s *session) command(c *connection) (machine.Command, error) {
	ctx, cancel := context.WithTimeout(c.ctx, machine.OpeningTimeout)
	defer cancel()
	if err := s.table.Judge.BeforePTY(ctx); err != nil { // HST-17
		return machine.Command{}, err
	}
	verdict, declaration := s.table.Judge.Verdict()
	s.mu.Lock()
	err := s.recheck(c, verdict)
	s.mu.Unlock()
	if err != nil {
		return machine.Command{}, err
	}
	profile := verdict.Profiles[slices.IndexFunc(verdict.Profiles, func(p config.Profile) bool { return p.Name == c.claims.Prf })]
	if c.command != nil && !s.table.runsCommands(profile) { // it did at the handshake (EXE-7)
		return machine.Command{}, machine.Refusal(protocol.DetailProfileUnknown)
	}
	command, err := s.table.Launcher().Command(ctx, machine.Opening{SessionUser: c.claims.Osu, Profile: profile, Workdir: c.workdir, LLMCredentials: declaration, Verdict: verdict})
	command.Env = append(facts.Installed(ctx, c.facts), command.Env...)      // TRM-3
	command.Line, command.Pipes = c.command, c.inForce.Has(protocol.ExtExec) // EXE-8
	return command, err
}

// reserve takes the session's one PTY for c. It reads the verdict under the
// lock, so that a later one finds the PTY when it is enforced.
func (s *session) reserve(c *connection) (helper.Size, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	verdict, _ := s.table.Judge.Verdict()
	if err := s.recheck(c, verdict); err != nil {
		return helper.Size{}, err
	}
	if !s.step(lifecycle.Event{Kind: lifecycle.Open, Conn: c.number}).StartPTY {
		return helper.Size{}, net.ErrClosed // the step has refused c
	}
	s.pass = c.pass
	s.opener = admission.PTY{Sub: c.claims.Sub, Osu: c.claims.Osu, Prf: c.claims.Prf}
	return c.size, nil
}

func (s *session) startPTY(c *connection, command machine.Command, size helper.Size) error {
	t := s.table
	if err := t.State.Bind(c.claims.Osu, c.claims.Sub); err != nil { // ADM-21
		return err
	}
	pty, err := t.Helpers.Start(t.ctx, c.claims.Osu, command, size)
	if err != nil {
		return err
	}
	journal := s.park(pty)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.pty, s.scrollback = pty, scrollback.New(s.capacity, int(size.Cols), int(size.Rows), s.lostScreen)
	if command.Pipes {
		s.widenForCommand()
		s.beginExec()
	}
	_, refusal := s.join(c) // also if c has gone, so that the first output waits for its device (RES-11)
	s.journal = journal
	s.keepScreen()
	if s.step(lifecycle.Event{Kind: lifecycle.PTYStarted}); refusal != nil {
		s.refuseFrame(c, refusal)
	} else if s.attachment() == c {
		s.takeInput(c, c.size != size, false)
	}
	t.running.Go(s.readOutput)
	return nil
}

// fail ends an opening with the detail that err stands for (WSC-22).
func (s *session) fail(c *connection, kind lifecycle.Kind, err error) {
	detail := protocol.DetailPTYFailed
	if refusal, ok := errors.AsType[machine.Refusal](err); ok {
		detail = protocol.CloseDetail(refusal)
	} else if errors.Is(err, machine.ErrPeerMismatch) {
		detail = protocol.DetailHelperUntrusted
	} else if errors.Is(err, state.ErrBound) { // ADM-9: another session has just bound the account
		detail = protocol.DetailSessionUserMismatch
		c.refuse(detail)
	}
	s.log.Warn("could not start a PTY", "session_user", c.claims.Osu, "error", err)
	s.lockAndStep(lifecycle.Event{Kind: kind, End: lifecycle.End{Reason: protocol.ReasonOpenFailed, Detail: detail}})
	c.close(protocol.CloseNormal, "")
}

// attach makes c the attachment, in place of any other.
func (s *session) attach(c *connection) {
	s.mu.Lock()
	defer s.mu.Unlock()
	verdict, _ := s.table.Judge.Verdict()
	if s.recheck(c, verdict) != nil || !s.step(lifecycle.Event{Kind: lifecycle.Attach, Conn: c.number}).Replay {
		c.close(protocol.CloseNormal, "")
		return
	}
	s.pass.Device = c.pass.Device
	discard, err := s.join(c)
	if err != nil {
		s.refuseFrame(c, err)
		return
	}
	if c.resume == nil {
		s.replay(c)
	}
	s.takeInput(c, true, discard)
	s.endUnlessAwaited()
}
