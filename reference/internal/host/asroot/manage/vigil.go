package manage

import (
	"cmp"
	"context"
	"errors"
	"net"
	"os"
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

// attend returns when the service on conn has gone, or has been silent for too long.
func (v *vigil) attend(conn net.Conn) {
	v.mu.Lock()
	v.present++
	v.mu.Unlock()
	last, silence := v.listen(conn)
	v.mu.Lock()
	defer v.mu.Unlock()
	v.present--
	if last == manager.Started {
		v.due = time.Now().Add(v.patience - silence)
	}
	if v.awaited = last != manager.Farewell; v.awaited {
		v.timer.Reset(time.Until(v.due))
	}
}

// listen counts missed pulses, not time, so that a pause of the whole machine is not held against the service.
func (v *vigil) listen(conn net.Conn) (last string, silence time.Duration) {
	const wait = manager.Pulse * 3 / 2
	for silence < v.patience {
		_ = conn.SetReadDeadline(time.Now().Add(wait))
		switch word, _, err := manager.ReadLine(conn); {
		case errors.Is(err, os.ErrDeadlineExceeded):
			silence += wait
		case err != nil, word == manager.Farewell:
			return cmp.Or(word, last), silence
		default:
			last, silence = word, 0
		}
	}
	return last, silence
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
