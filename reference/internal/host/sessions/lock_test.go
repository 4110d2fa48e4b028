package sessions

import (
	"log/slog"
	"testing"

	"bothy.example/terminal/reference/internal/host/config"
	"bothy.example/terminal/reference/internal/host/lifecycle"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/lock"
)

// LCK-10, ADM-20: a device that has heard nothing signs its start again, so the host has to know that it has run.
func TestOnlySignedSessionsMakeTheHostForgetASignedOne(t *testing.T) {
	table := New(Options{Config: config.Default, Log: slog.New(slog.DiscardHandler)})
	end := func(pass lock.Pass) protocol.ID {
		s := newSession(table, protocol.NewID())
		s.pass, table.sessions[s.id] = pass, s
		table.Close(s.id)
		return s.id
	}
	signed := lock.Pass{Nonce: &protocol.Bytes32{1}}
	first := end(signed)
	for range maxRemembered + 1 {
		end(lock.Pass{})
	}
	if s := table.sessions[first]; s == nil || s.state.Phase != lifecycle.Ended {
		t.Fatal("sessions that nobody has signed for have pushed it out")
	}
	for range maxRemembered {
		end(signed)
	}
	if table.sessions[first] != nil || len(table.sessions) != 2*maxRemembered {
		t.Errorf("the host remembers %d sessions", len(table.sessions))
	}
}
