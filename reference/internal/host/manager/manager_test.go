package manager

import (
	"context"
	"errors"
	"testing"

	"bothy.example/terminal/reference/internal/host/machine"
)

// HST-4
func TestOnlyTheNamedProcessIsTheHelper(t *testing.T) {
	helper := machine.Peer{UID: 1000, PID: 7}
	if err := judge(helper, helper); err != nil {
		t.Error(err)
	}
	for _, pair := range [][2]machine.Peer{{{UID: 1000, PID: 8}, helper}, {{UID: 1001, PID: 7}, helper}, {{UID: 1000}, {UID: 1000}}} {
		if err := judge(pair[0], pair[1]); !errors.Is(err, machine.ErrPeerMismatch) {
			t.Errorf("%v for the helper %v: %v", pair[0], pair[1], err)
		}
	}
}

type counter struct{ calls int }

func (c *counter) PID(context.Context, string) (int, error) { c.calls++; return 0, nil }
func (c *counter) Reset(context.Context, string) error      { c.calls++; return nil }
func (c *counter) Restart(context.Context) error            { c.calls++; return nil }

func TestTheServiceCanNameOnlyAHelper(t *testing.T) {
	for _, c := range []struct {
		op, user      string
		root, allowed bool
	}{
		{opReset, "term-1", false, true}, {opPID, "term-1", false, true}, {opRestart, "", true, true},
		{opRestart, "", false, false}, {"stop", "term-1", true, false}, {opReset, "", false, false},
		{opReset, "*", false, false}, {opPID, "a.service ssh", false, false}, {opReset, "../a", false, false},
	} {
		var backend counter
		if _, err := perform(t.Context(), &backend, c.root, c.op, c.user); (err == nil) != c.allowed || (backend.calls == 1) != c.allowed {
			t.Errorf("%+v: %v after %d calls", c, err, backend.calls)
		}
	}
}
