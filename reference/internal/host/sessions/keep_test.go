package sessions

import (
	"testing"
	"time"

	"bothy.example/terminal/reference/internal/host/lifecycle"
)

// SUR-9: else the next service would end an attached session for a detach of long ago.
func TestOnlyADetachThatLastsIsParked(t *testing.T) {
	s, then := &session{state: lifecycle.State{Phase: lifecycle.Active, Started: true, Conn: 1}}, time.Now().Add(-time.Hour)
	s.state, _ = lifecycle.Step(s.state, lifecycle.Event{Kind: lifecycle.Lost, Conn: 1, Now: then})
	if got := s.marks().DetachedAt.Time(); got.Sub(then).Abs() > time.Second {
		t.Errorf("a session that was detached at %v is parked with %v", then, got)
	}
	s.state, _ = lifecycle.Step(s.state, lifecycle.Event{Kind: lifecycle.Attach, Conn: 2, Now: then})
	if got := s.marks().DetachedAt.Time(); !got.IsZero() {
		t.Errorf("an attached session is parked as detached at %v", got)
	}
}
