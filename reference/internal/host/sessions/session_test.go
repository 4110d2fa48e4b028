package sessions

import (
	"log/slog"
	"testing"
	"time"

	"bothy.example/terminal/reference/internal/host/config"
	"bothy.example/terminal/reference/internal/host/lifecycle"
	"bothy.example/terminal/reference/internal/host/link"
	"bothy.example/terminal/reference/protocol"
)

// RES-25: the server may have seen the detach a minute before the host, whose data connection was only silent.
func TestAnExitThatWaitsIsDueBeforeTheServersLimit(t *testing.T) {
	table, terms := New(Options{Config: config.Default, Log: slog.New(slog.DiscardHandler)}), link.Terms{Idle: time.Hour, DetachGrace: 15 * time.Minute}
	table.SetTerms(terms)
	s, now := newSession(table, protocol.NewID()), time.Now()
	s.state = lifecycle.State{Phase: lifecycle.Detached, LastInput: now, DetachedAt: now}
	early := func() time.Duration {
		deadline, _ := s.state.Deadline(s.limits())
		return now.Add(terms.DetachGrace).Sub(deadline)
	}
	if early() != 0 {
		t.Errorf("a running program ends %v early", early())
	}
	if s.exitCode = new(int32(3)); early() <= minSilence || early() > terms.DetachGrace/5 {
		t.Errorf("an exit is reported %v early", early())
	}
}
