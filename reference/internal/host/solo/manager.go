package solo

import (
	"context"
	"net"
	"os"
	"sync"

	"bothy.example/terminal/reference/internal/host/asuser/ptyhelper"
	"bothy.example/terminal/reference/internal/host/machine"
)

// A Manager runs each helper as a goroutine. The zero Manager is ready.
type Manager struct {
	helpers sync.Map // session user -> a channel that closes when its helper has returned
}

// Dial implements [machine.Manager].
func (m *Manager) Dial(_ context.Context, user string) (*net.UnixConn, error) {
	ours, theirs, err := socketPair()
	if err != nil {
		return nil, err
	}
	done := make(chan struct{})
	m.helpers.Store(user, done)
	go func() {
		defer close(done)
		_ = ptyhelper.Serve(context.Background(), theirs, ptyhelper.Options{Account: account()}) // the service sees the channel break
	}()
	return ours, nil
}

// Verify implements [machine.Manager].
func (m *Manager) Verify(_ context.Context, _ string, peer machine.Peer) error {
	if peer != (machine.Peer{UID: os.Getuid(), PID: os.Getpid()}) {
		return machine.ErrPeerMismatch
	}
	return nil
}

// Reset implements [machine.Manager] as far as one user can: it waits for the helper to end its sessions.
func (m *Manager) Reset(ctx context.Context, user string) error {
	if done, ok := m.helpers.LoadAndDelete(user); ok {
		select {
		case <-done.(chan struct{}):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}
