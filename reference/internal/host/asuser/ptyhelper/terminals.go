package ptyhelper

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"bothy.example/terminal/reference/internal/host/boundary/wire"
)

// terminals are a helper's programs. They outlive a channel, so that the next service can take them over (SUR-4).
type terminals struct {
	ctx     context.Context
	fail    context.CancelCauseFunc // ends the helper
	running sync.WaitGroup

	mu   sync.Mutex
	byID map[uint64]*terminal // from start to kill, which the service sends also for a program that has ended (SUR-6)
}

// A terminal is guarded by terminals.mu.
type terminal struct {
	cancel context.CancelFunc
	owner  *server            // who hears of its end
	news   *wire.Message      // the latest, which a new owner hears again
	hear   func(wire.Message) // for a program on pipes
}

func newTerminals(ctx context.Context) *terminals {
	ts := &terminals{byID: map[uint64]*terminal{}}
	ts.ctx, ts.fail = context.WithCancelCause(ctx)
	return ts
}

// start runs work, which returns the terminal's last message.
func (ts *terminals) start(owner *server, m wire.Message, work func(context.Context, wire.Message) (wire.Message, error)) {
	ctx, cancel := context.WithCancel(ts.ctx)
	t := &terminal{cancel: cancel, owner: owner}
	ts.mu.Lock()
	defer ts.mu.Unlock()
	ts.byID[m.ID] = t
	ts.running.Go(func() {
		defer cancel()
		last, err := work(ctx, m)
		if err != nil { // only the service manager can finish the job, and a broken channel calls it in
			ts.fail(fmt.Errorf("ending a session's processes: %w", err))
			return
		}
		ts.mu.Lock()
		if t.news = &last; last.Op != wire.OpGone && ts.byID[m.ID] == t { // it never started
			delete(ts.byID, m.ID)
		}
		owner := t.owner
		ts.mu.Unlock()
		owner.send(last)
	})
}

// with calls f under the lock, unless the terminal has been killed.
func (ts *terminals) with(id uint64, f func(*terminal)) {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	if t := ts.byID[id]; t != nil {
		f(t)
	}
}

func (ts *terminals) listen(id uint64, hear func(wire.Message)) {
	ts.with(id, func(t *terminal) { t.hear = hear })
}

func (ts *terminals) announce(m wire.Message) {
	ts.with(m.ID, func(t *terminal) {
		t.news = &m
		t.owner.send(m)
	})
}

// pass hands a message of the service's to its terminal.
func (ts *terminals) pass(m wire.Message) {
	ts.with(m.ID, func(t *terminal) {
		if m.Op == wire.OpClear {
			t.cancel()
		} else if t.hear != nil {
			t.hear(m)
		}
	})
}

func (ts *terminals) kill(id uint64) {
	ts.with(id, func(t *terminal) {
		t.cancel()
		delete(ts.byID, id)
	})
}

// adopt gives these terminals to a new channel, and ends all others (SUR-7).
func (ts *terminals) adopt(owner *server, ids []uint64) error {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	for id, t := range ts.byID {
		if !slices.Contains(ids, id) {
			t.cancel()
			delete(ts.byID, id)
		} else if t.owner = owner; t.news != nil {
			owner.send(*t.news)
		}
	}
	if len(ts.byID) != len(ids) {
		return fmt.Errorf("the service claims %d terminals, of which %d are here", len(ids), len(ts.byID))
	}
	return nil
}

func (ts *terminals) any() bool {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	return len(ts.byID) > 0
}

// end ends every terminal, and waits for that.
func (ts *terminals) end() {
	ts.fail(nil)
	ts.running.Wait()
}
