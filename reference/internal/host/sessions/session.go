package sessions

import (
	"log/slog"
	"sync"
	"time"

	"bothy.example/terminal/internal/stream"
	"bothy.example/terminal/reference/internal/host/helper"
	"bothy.example/terminal/reference/internal/host/lifecycle"
	"bothy.example/terminal/reference/internal/host/parked"
	"bothy.example/terminal/reference/internal/host/scrollback"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/admission"
	"bothy.example/terminal/reference/protocol/lock"
)

// A session owns its lifecycle, its PTY, its input and output, and its data connections.
type session struct {
	table      *Table
	id         protocol.ID
	log        *slog.Logger
	capacity   int // of the scrollback, whatever a later configuration says
	references int // by data connections; guarded by table.mu

	mu         sync.Mutex
	changed    sync.Cond // input or output has room, or a connection has closed
	state      lifecycle.State
	conns      map[lifecycle.Conn]*connection
	latest     lifecycle.Conn // that of the latest session.open
	slowDial   time.Duration  // the longest that a dial has taken to fail since one succeeded
	opener     admission.PTY
	pass       lock.Pass   // the device of the latest attachment, and the nonce that started the program
	pty        *helper.PTY // set once, before any connection is attached
	timer      *time.Timer
	printedAt  time.Time // the latest output
	namedAt    time.Time // in the latest activity
	input      input
	scrollback *scrollback.Buffer
	stream     stream.Host
	resumed    bool // the latest attachment has resume in force
	exec       execState
	exitCode   *int32 // once the program has ended, which may be before the session does (RES-24)

	journal   *parked.Journal // nil if the session ends with this service
	record    []byte          // as last parked
	unprinted []byte          // output that the last service had read and no more
}

func newSession(t *Table, id protocol.ID) *session {
	s := &session{table: t, id: id, log: t.Log.With("session", id), capacity: t.Config().ScrollbackBytes, conns: map[lifecycle.Conn]*connection{}}
	s.changed.L, s.stream = &s.mu, stream.NewHost(stream.Window, s.capacity)
	return s
}

func (s *session) add(c *connection) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.conns[c.number], s.latest = c, c.number
}

func stop(reason protocol.CloseReason, detail protocol.CloseDetail) lifecycle.Event {
	return lifecycle.Event{Kind: lifecycle.Stop, End: lifecycle.End{Reason: reason, Detail: detail}}
}

func openFailed(detail protocol.CloseDetail) lifecycle.Event {
	return lifecycle.Event{Kind: lifecycle.OpenFailed, End: lifecycle.End{Reason: protocol.ReasonOpenFailed, Detail: detail}}
}

func (s *session) lockAndStep(e lifecycle.Event) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.step(e)
}

// The rest of this file needs s.mu.

// attachment returns the connection that carries input and output, or nil.
func (s *session) attachment() *connection {
	if s.state.Phase != lifecycle.Active {
		return nil
	}
	return s.conns[s.state.Conn]
}

// hasPTY counts one that is on its way.
func (s *session) hasPTY() bool { return s.state.Running() || s.state.Phase == lifecycle.Starting }

// step moves the lifecycle on, and carries out the effects that need no
// waiting. StartPTY, Replay and SendExit are left to the caller.
func (s *session) step(e lifecycle.Event) (effects lifecycle.Effects) {
	t, before := s.table, s.state
	e.Now = time.Now()
	s.state, effects = lifecycle.Step(before, e)
	if t.Observe != nil {
		t.Observe(s.id, e, s.state)
	}
	s.keep()
	for number, c := range s.conns {
		switch {
		case number == effects.SendExit:
			c.finish = c.socket.Finish()
		case number == e.Conn && effects.Refuse:
			c.refuse(protocol.DetailTokenInvalid)
		case number == effects.Displace, effects.CloseAll:
			c.close(protocol.CloseNormal, "")
		}
	}
	if effects.EndPTY {
		s.closePTY()
	}
	switch s.state.Phase {
	case lifecycle.Detached:
		s.stream.Lost(e.Now)
	case lifecycle.Ended:
		s.scrollback = nil // LIF-20
	}
	s.report(effects)
	if settled := func(s lifecycle.State) bool { return s.Phase == lifecycle.Ended && !s.Unreported }; settled(s.state) && !settled(before) {
		t.remember(s.id, s.pass.Nonce != nil)
	}
	if s.state.Phase != before.Phase {
		s.logPhase(before.Phase)
	}
	s.schedule()
	s.changed.Broadcast()
	return effects
}

func (s *session) logPhase(before lifecycle.Phase) {
	switch phase, end := s.state.Phase, s.state.End; {
	case phase == lifecycle.Active:
		s.log.Info("session attached", "session_user", s.opener.Osu, "profile", s.opener.Prf, "new", before == lifecycle.Starting)
	case phase == lifecycle.Detached:
		s.log.Info("session detached")
	case phase == lifecycle.Ended && end.Reason == "":
		s.log.Info("session closed")
	case phase == lifecycle.Ended:
		s.log.Info("session ended", "reason", end.Reason, "detail", end.Detail)
	}
}

// schedule sets the timer to the session's deadline. Input does not move the
// timer: a Tick that comes too early changes nothing, and sets it again.
func (s *session) schedule() {
	if s.timer != nil {
		s.timer.Stop()
	}
	if deadline, reason := s.state.Deadline(s.limits()); reason != "" {
		s.timer = time.AfterFunc(time.Until(deadline), s.tick)
	}
}

func (s *session) tick() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.exitCode == nil {
		s.step(lifecycle.Event{Kind: lifecycle.Tick, Limits: s.limits()})
	} else if deadline, _ := s.state.Deadline(s.limits()); time.Now().Before(deadline) {
		s.schedule()
	} else {
		s.endExited() // RES-25
	}
}

func (s *session) limits() lifecycle.Limits {
	terms := s.table.latestTerms()
	if s.exitCode != nil { // at the limit itself, the server would end the session without its exit code (RES-25)
		terms.DetachGrace -= terms.DetachGrace / 10
	}
	limits := lifecycle.Limits{Idle: terms.Idle, DetachGrace: terms.DetachGrace}
	if terms.OutputCounts {
		limits.Printed = s.printedAt
	}
	return limits
}
