package host_test

import (
	"context"
	"strings"
	"sync/atomic"
	"testing"

	"bothy.example/terminal/internal/testkit"
	"bothy.example/terminal/reference/internal/host"
	"bothy.example/terminal/reference/internal/host/local"
	"bothy.example/terminal/reference/internal/host/machine"
	"bothy.example/terminal/reference/internal/host/solo"
	"bothy.example/terminal/reference/protocol"
)

// A slowScan is a machine on which the entry scan of term-b finds something, once it is let finish.
type slowScan struct {
	solo.Machine
	begun, finished atomic.Bool
}

func (m *slowScan) Full(ctx context.Context, s machine.Situation) machine.Verdict {
	return m.Quick(ctx, s)
}

func (m *slowScan) Quick(ctx context.Context, s machine.Situation) machine.Verdict {
	v := m.Machine.Full(ctx, s)
	if v.Scanning = !m.finished.Load(); !v.Scanning {
		v.Blocked = map[string]protocol.CloseDetail{"term-b": protocol.DetailSharedLocation}
	}
	m.begun.Store(true)
	return v
}

// SUR-1, SUR-2
func TestAReloadAwaitsASlowScanButARemovalDoesNot(t *testing.T) {
	t.Parallel()
	script(t, func(r *rig) {
		setups := make(chan *slowScan, 1)
		r.options.Reload = func() (host.Setup, error) {
			next := <-setups
			return host.Setup{Config: next.Config, Checks: next, Launcher: next}, nil
		}
		reload := func(users ...string) (*slowScan, <-chan error) {
			next, result := &slowScan{Machine: solo.Machine{Config: r.options.Config}}, make(chan error, 1)
			next.Config.SessionUsers = users
			setups <- next
			go func() { result <- local.Reload(t.Context(), next.Config.StateDir) }()
			return next, result
		}
		r.start()
		r.Login()
		b := r.open("term-b")

		next, result := reload("term-a", "term-b", "term-c")
		testkit.Eventually(t, "the first run", next.begun.Load)
		a := r.open("term-a")
		next.finished.Store(true)
		if err := <-result; err == nil || !strings.Contains(err.Error(), "would end the sessions of term-b") {
			t.Errorf("the reload's result: %v", err)
		}
		b.echoes()

		reload("term-b")
		r.Control.ExpectEnded("SUR-2", a.id, protocol.ReasonHostPolicyViolation, protocol.DetailSessionUserUnknown)
		b.echoes()
	})
}
