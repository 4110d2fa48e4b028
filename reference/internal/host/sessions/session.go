package sessions

import (
	"sync"
	"sync/atomic"
	"time"

	"bothy.example/terminal/reference/internal/host/helper"
	"bothy.example/terminal/reference/internal/host/lifecycle"
	"bothy.example/terminal/reference/internal/host/scrollback"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/admission"
	"bothy.example/terminal/reference/protocol/message"
)

type session struct {
	table *Table
	id    protocol.ID

	// Guarded by table.mu:
	state  lifecycle.State
	conns  map[lifecycle.Conn]*connection
	opener admission.PTY
	pty    *helper.PTY // set once, before any connection is attached
	timer  *time.Timer

	// Content flows without the table's lock.
	attached   atomic.Pointer[connection]
	lastInput  atomic.Int64 // since epoch
	typing     sync.Mutex   // guards input
	input      input
	printing   sync.Mutex // guards scrollback, and sending on the attachment
	scrollback *scrollback.Buffer
}

func stop(reason protocol.CloseReason, detail protocol.CloseDetail) lifecycle.Event {
	return lifecycle.Event{Kind: lifecycle.Stop, End: lifecycle.End{Reason: reason, Detail: detail}}
}

// happen is step for a caller without the table's lock.
func (s *session) happen(e lifecycle.Event) lifecycle.Effects {
	s.table.mu.Lock()
	defer s.table.mu.Unlock()
	return s.step(e)
}

// step moves the lifecycle on, and carries out the effects that need no
// waiting. StartPTY, Replay and SendExit are left to the caller.
func (s *session) step(e lifecycle.Event) (effects lifecycle.Effects) {
	t, before := s.table, s.state
	if e.Now.IsZero() {
		e.Now = time.Now()
	}
	s.state, effects = lifecycle.Step(before, e)
	t.observe(Observation{Session: s.id, Conn: e.Conn, Event: e, State: s.state, Effects: effects})
	if s.state.Phase == lifecycle.Active {
		s.attached.Store(s.conns[s.state.Conn])
	} else {
		s.attached.Store(nil)
	}
	s.closeConnections(e, effects)
	if effects.EndPTY {
		t.running.Go(s.pty.Close)
	}
	s.report(effects)
	if settled := func(s lifecycle.State) bool { return s.Phase == lifecycle.Ended && !s.Unreported }; settled(s.state) && !settled(before) {
		t.remember(s.id)
	}
	if s.state.Phase != before.Phase {
		s.log(before.Phase)
	}
	s.schedule()
	return effects
}

func (s *session) closeConnections(e lifecycle.Event, effects lifecycle.Effects) {
	for number, c := range s.conns {
		switch {
		case number == effects.SendExit:
			c.finish = c.socket.Finish()
		case number == e.Conn && effects.Refuse:
			c.close(protocol.CloseHandshakeFailed, protocol.DetailTokenInvalid)
		case number == effects.Displace, effects.CloseAll:
			c.close(protocol.CloseNormal, "")
		}
	}
}

func (s *session) report(effects lifecycle.Effects) {
	t, end := s.table, s.state.End
	switch {
	case effects.ReportStarted:
		t.outbox = append(t.outbox, message.SessionStarted{SessionID: s.id})
	case effects.ReportEnded:
		ended := message.SessionEnded{SessionID: s.id, CloseReason: end.Reason, CloseDetail: end.Detail}
		if end.Reason == protocol.ReasonProcessExited {
			ended.ExitCode = &end.ExitCode
		}
		t.outbox = append(t.outbox, ended)
	default:
		return
	}
	if effects.SendExit == 0 { // else the exit frame goes first
		t.announce()
	}
}

func (s *session) log(before lifecycle.Phase) {
	log, end := s.table.Log.With("session", s.id), s.state.End
	switch s.state.Phase {
	case lifecycle.Active:
		log.Info("session attached", "session_user", s.opener.Osu, "profile", s.opener.Prf, "new", before == lifecycle.Starting)
	case lifecycle.Detached:
		log.Info("session detached")
	case lifecycle.Ended:
		if end.Reason == "" {
			log.Info("session closed")
		} else {
			log.Info("session ended", "reason", end.Reason, "detail", end.Detail)
		}
	}
}

// schedule sets the timer to the session's deadline. Input does not move the
// timer; it is looked at when the timer fires.
func (s *session) schedule() {
	if s.timer != nil {
		s.timer.Stop()
		s.timer = nil
	}
	if deadline, reason := s.state.Deadline(s.table.limits()); reason != "" {
		s.timer = time.AfterFunc(time.Until(deadline), s.tick)
	}
}

func (s *session) tick() {
	s.table.mu.Lock()
	defer s.table.mu.Unlock()
	if last := epoch.Add(time.Duration(s.lastInput.Load())); last.After(s.state.LastInput) {
		s.step(lifecycle.Event{Kind: lifecycle.Input, Now: last})
	}
	s.step(lifecycle.Event{Kind: lifecycle.Tick, Limits: s.table.limits()})
}
