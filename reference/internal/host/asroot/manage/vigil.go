package manage

import (
	"context"
	"net"
	"sync"
	"time"

	"bothy.example/terminal/reference/internal/host/boundary/manager"
)

// A vigil ends all sessions once no service has been in charge of them for too
// long (SUR-8). A helper does the same, but a shell can keep its helper stopped.
// A service that dies before it has started gains the sessions no time, since it has heard of no revocation.
type vigil struct {
	patience time.Duration
	endAll   func(context.Context) error

	mu      sync.Mutex
	present int
	awaited bool
	due     time.Time
	timer   *time.Timer
}

// newVigil begins with the time running, since a service may have gone while no manager ran.
func newVigil(ctx context.Context, patience time.Duration, endAll func(context.Context) error) *vigil {
	v := &vigil{patience: patience, endAll: endAll, due: time.Now().Add(patience)}
	v.mu.Lock()
	defer v.mu.Unlock()
	v.timer = time.AfterFunc(patience, func() { v.expire(ctx) })
	return v
}

func (v *vigil) expire(ctx context.Context) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.present > 0 || ctx.Err() != nil {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, manager.Timeout(manager.OpReset))
	defer cancel()
	if v.awaited = false; v.endAll(ctx) != nil {
		v.timer.Reset(time.Second)
	}
}

// attend returns when the service on conn has gone.
func (v *vigil) attend(conn net.Conn) {
	v.mu.Lock()
	v.present++
	v.mu.Unlock()
	_ = conn.SetReadDeadline(time.Time{})
	word, _, _ := manager.ReadLine(conn)
	started := word == manager.Started
	if started {
		word, _, _ = manager.ReadLine(conn)
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	v.present--
	if started {
		v.due = time.Now().Add(v.patience)
	}
	if v.awaited = word != manager.Farewell; v.awaited {
		v.timer.Reset(time.Until(v.due))
	}
}

func (v *vigil) presence() manager.Presence {
	v.mu.Lock()
	defer v.mu.Unlock()
	switch {
	case v.present > 0:
		return manager.Present
	case v.awaited:
		return manager.Awaited
	}
	return manager.Absent
}
