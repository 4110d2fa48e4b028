package sessions

import (
	"crypto/rand"
	"log/slog"
	"net"
	"reflect"
	"strings"
	"testing"
	"time"

	"bothy.example/terminal/internal/must"
	"bothy.example/terminal/reference/internal/host/config"
	"bothy.example/terminal/reference/internal/host/helper"
	"bothy.example/terminal/reference/internal/host/lifecycle"
	"bothy.example/terminal/reference/internal/host/link"
	"bothy.example/terminal/reference/internal/host/parked"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/admission"
	"bothy.example/terminal/reference/protocol/lock"
)

// SUR-7, SUR-9, LCK-17, LIM-5
func TestTheNextServiceJudgesASessionAsTheLastDid(t *testing.T) {
	notices := must.Get(net.ListenUnixgram("unixgram", &net.UnixAddr{Name: "@" + rand.Text()}))
	defer notices.Close()
	t.Setenv("NOTIFY_SOCKET", notices.LocalAddr().String())
	t.Setenv("FDSTORE", "4")
	options := Options{Config: config.Default, Log: slog.New(slog.DiscardHandler), Store: parked.Inherit()}
	someone := must.Get(protocol.ParseID("019b7ca9-0000-7000-8000-000000000001"))

	last := newSession(New(options), someone)
	last.table.terms = link.Terms{Idle: time.Hour, DetachGrace: time.Minute, OwnLimits: true, OutputCounts: true}
	last.opener, last.pass = admission.PTY{Sub: someone, Osu: "ann", Prf: "shell"}, lock.Pass{Device: lock.Code(strings.Repeat("A", 26)), Nonce: &protocol.Bytes32{1}}
	last.state, last.exitCode = lifecycle.State{Phase: lifecycle.Active, Started: true}, new(int32(3))
	last.widenForCommand()
	last.beginExec()
	last.pty, last.exec.Granted.EOF = helper.Gone(helper.Claim{Pipes: true}), true
	last.journal = must.Get(options.Store.Park(nil))
	last.keepScreen()
	last.keep()

	next := must.Get(New(options).restore(last.journal))
	facts := func(s *session) []any {
		return []any{s.id, s.opener, s.pass, s.table.terms, s.capacity, s.exec, *s.exitCode}
	}
	if !reflect.DeepEqual(facts(next), facts(last)) {
		t.Errorf("the next service knows\n%+v\nand the last knew\n%+v", facts(next), facts(last))
	}
}
