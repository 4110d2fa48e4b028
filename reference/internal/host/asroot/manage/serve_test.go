package manage

import (
	"context"
	"testing"

	"bothy.example/terminal/reference/internal/host/boundary/manager"
)

type counter struct{ calls int }

func (c *counter) PID(context.Context, string) (int, error) { c.calls++; return 0, nil }
func (c *counter) Reset(context.Context, string) error      { c.calls++; return nil }
func (c *counter) Restart(context.Context) error            { c.calls++; return nil }

func (c *counter) Replace(context.Context) error  { c.calls++; return nil }
func (c *counter) ResetAll(context.Context) error { c.calls++; return nil }
func (c *counter) SetSocket(string, bool) error   { c.calls++; return nil }

func TestTheServiceCanNameOnlyAHelper(t *testing.T) {
	for _, c := range []struct {
		op, user      string
		root, allowed bool
	}{
		{manager.OpReset, "term-1", false, true}, {manager.OpPID, "term-1", false, true}, {manager.OpRestart, "", true, true},
		{manager.OpRestart, "", false, false}, {"stop", "term-1", true, false}, {manager.OpReset, "", false, false},
		{manager.OpOpen, "term-1", true, true}, {manager.OpOpen, "term-1", false, false}, {manager.OpClose, "term-1", false, false},
		{manager.OpOpen, "../a", true, false}, {manager.OpReplace, "", true, true}, {manager.OpReplace, "", false, false},
		{manager.OpReset, "*", false, false}, {manager.OpPID, "a.service ssh", false, false}, {manager.OpReset, "../a", false, false},
	} {
		var backend counter
		if _, err := perform(t.Context(), &backend, c.root, c.op, c.user); (err == nil) != c.allowed || (backend.calls == 1) != c.allowed {
			t.Errorf("%+v: %v after %d calls", c, err, backend.calls)
		}
	}
}
