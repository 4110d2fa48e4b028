// Package helper is the service's side of the PTY helpers: it dials them, believes
// them as little as it can, and holds the PTYs that they hand over.
package helper

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"

	"bothy.example/terminal/reference/internal/host/boundary/wire"
	"bothy.example/terminal/reference/internal/host/machine"
)

const resetTimeout = time.Minute

// A Pool holds the service's channels, one for each session user, and dials
// them when they are needed. It implements [machine.Caller].
type Pool struct {
	manager machine.Manager
	log     *slog.Logger
	ctx     context.Context
	close   context.CancelCauseFunc
	running sync.WaitGroup

	mu        sync.Mutex
	users     map[string]*slot
	successor bool
}

type slot struct {
	dialing chan struct{} // a lock that a context can stop waiting for
	// Guarded by dialing:
	dirty bool // an earlier helper may have left processes behind
	// Guarded by Pool.mu:
	channel  *channel
	sessions int
	dropped  bool  // from the configuration, so no helper is started ahead of need
	impostor error // met by warm or Adopt, and kept for the next caller
}

// NewPool returns a pool that reaches helpers through manager.
func NewPool(manager machine.Manager, log *slog.Logger) *Pool {
	ctx, cancel := context.WithCancelCause(context.Background())
	return &Pool{manager: manager, log: log, ctx: ctx, close: cancel, users: map[string]*slot{}}
}

// Close ends every helper, and returns when the manager has cleared up.
func (p *Pool) Close() {
	p.mu.Lock()
	p.close(errRetired)
	p.mu.Unlock()
	p.running.Wait()
}

// Call implements [machine.Caller]. If the helper is replaced meanwhile, the next one is asked.
func (p *Pool) Call(ctx context.Context, user, op string, request, response any) error {
	body, err := json.Marshal(request)
	if err != nil {
		return err
	}
	for failures := 0; ; {
		var reply wire.Message
		c, err := p.channel(ctx, user)
		if err == nil {
			reply, err = c.call(ctx, wire.Message{Op: wire.OpCall, Name: op, Body: body})
		}
		switch {
		case err == nil && reply.Error != "":
			return remoteError(reply.Error)
		case err == nil:
			return json.Unmarshal(reply.Body, response)
		case ctx.Err() != nil, p.ctx.Err() != nil, errors.Is(err, machine.ErrPeerMismatch):
			return err
		case !errors.Is(err, errRetired):
			if failures++; failures == 2 {
				return err
			}
		}
	}
}

// Start runs command on a new PTY in user's account. The caller must close the PTY.
func (p *Pool) Start(ctx context.Context, user string, command machine.Command, size Size) (*PTY, error) {
	s := p.slot(user)
	p.count(s, +1)
	c, err := p.channel(ctx, user)
	var pty *PTY
	if err == nil {
		pty, err = c.start(command, size)
	}
	if err != nil {
		p.count(s, -1)
		return nil, err
	}
	pty.release = func() { p.count(s, -1) }
	return pty, nil
}

// Hold counts as a session of user's until release is called. It is for a call
// that runs the person's own code, and so may leave processes behind.
func (p *Pool) Hold(user string) (release func()) {
	s := p.slot(user)
	p.count(s, +1)
	return func() { p.count(s, -1) }
}

// Serve says which session users the host has now. The helpers of the others go with their last sessions.
func (p *Pool) Serve(users []string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for user, s := range p.users {
		if s.dropped = !slices.Contains(users, user); s.dropped && s.sessions == 0 && s.channel != nil {
			s.channel.fail(errRetired)
		}
	}
}

// count retires the helper with its user's last session, so that nothing
// which slipped out of a session outlives them all (HST-7).
func (p *Pool) count(s *slot, change int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if s.sessions += change; s.sessions == 0 && s.channel != nil {
		s.channel.fail(errRetired)
	}
}

func (p *Pool) slot(user string) *slot {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.users[user] == nil {
		p.users[user] = &slot{dialing: make(chan struct{}, 1), dirty: p.successor}
	}
	return p.users[user]
}

func (p *Pool) channel(ctx context.Context, user string) (*channel, error) {
	s := p.slot(user)
	select {
	case s.dialing <- struct{}{}:
		defer func() { <-s.dialing }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	p.mu.Lock()
	old, impostor := s.channel, s.impostor
	s.impostor = nil
	p.mu.Unlock()
	if impostor != nil {
		return nil, impostor
	}
	if old != nil {
		if old.ctx.Err() == nil {
			return old, nil
		}
		select {
		case <-old.cleared:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	c, err := p.dial(ctx, user, s)
	if err != nil {
		return nil, fmt.Errorf("reaching the helper of %s: %w", user, err)
	}
	return c, nil
}

func (p *Pool) dial(ctx context.Context, user string, s *slot) (*channel, error) {
	if p.ctx.Err() != nil {
		return nil, errRetired
	}
	if s.dirty {
		if err := p.manager.Reset(ctx, user); err != nil {
			return nil, err
		}
		s.dirty = false
	}
	conn, err := p.manager.Dial(ctx, user)
	if err != nil {
		return nil, err
	}
	c := &channel{wire: wire.Conn{Socket: conn}, cleared: make(chan struct{}), replies: map[uint64]chan wire.Message{}, ptys: map[uint64]*PTY{}}
	if err := greet(ctx, &c.wire, p.manager, user); err != nil {
		conn.Close()
		s.dirty = errors.Is(err, errSilent)
		return nil, err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.ctx.Err() != nil {
		conn.Close()
		return nil, errRetired
	}
	c.ctx, c.fail = context.WithCancelCause(p.ctx)
	s.channel, c.helper = c, c.wire.Peer.PID
	p.running.Go(c.listen)
	p.running.Go(func() {
		if p.supervise(user, s, c) {
			p.warm(user, s)
		}
	})
	return c, nil
}

// warm starts user's next helper ahead of need, since that is a third of an opening's time.
func (p *Pool) warm(user string, s *slot) {
	ctx, cancel := context.WithTimeout(p.ctx, resetTimeout)
	defer cancel()
	_, err := p.channel(ctx, user)
	p.noteImpostor(s, err)
}

// noteImpostor is for a dial that no check waits for. The next caller meets any other error again, but a wrong peer may answer only once (HST-27).
func (p *Pool) noteImpostor(s *slot, err error) {
	if errors.Is(err, machine.ErrPeerMismatch) {
		p.mu.Lock()
		defer p.mu.Unlock()
		s.impostor = err
	}
}

// supervise waits for the channel to break, and has the manager clear up.
// It reports whether all went by plan, so that a failing helper is not started in a loop.
func (p *Pool) supervise(user string, s *slot, c *channel) (retired bool) {
	defer close(c.cleared)
	c.watch()
	c.abandon()
	cause := context.Cause(c.ctx)
	if retired = errors.Is(cause, errRetired); !retired {
		p.log.Warn("lost a helper; ending everything under it", "session_user", user, "error", cause)
	}
	ctx, cancel := context.WithTimeout(context.Background(), resetTimeout)
	defer cancel()
	err := p.manager.Reset(ctx, user)
	if s.dirty = err != nil; s.dirty { // the next dial waits for c.cleared
		p.log.Error("the service manager did not end a helper's processes", "session_user", user, "error", err)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	return retired && !s.dirty && !s.dropped
}
