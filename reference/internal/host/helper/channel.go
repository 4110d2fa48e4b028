package helper

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"bothy.example/terminal/reference/internal/host/boundary/wire"
	"bothy.example/terminal/reference/internal/host/machine"
)

const (
	pingInterval = time.Second
	pingMisses   = 5
	helloTimeout = 10 * time.Second
	startTimeout = 20 * time.Second
)

var (
	errSilent  = errors.New("the helper does not answer")
	errRetired = errors.New("the helper was retired")
)

// A channel is the service's side of one helper's life. Nothing that the
// helper sends is believed beyond that helper's own requests and PTYs (HST-5).
type channel struct {
	wire   wire.Conn
	helper int             // its process ID
	ctx    context.Context // ends when the channel breaks
	fail   context.CancelCauseFunc
	// cleared is closed once the manager has been asked to kill what the helper left.
	cleared chan struct{}

	mu      sync.Mutex
	lastID  uint64
	replies map[uint64]chan wire.Message
	ptys    map[uint64]*PTY // from the request to the end of their processes
}

// greet lets the manager judge the peer before a byte is sent to it (HST-4).
func greet(ctx context.Context, w *wire.Conn, manager machine.Manager, user string) error {
	if err := errors.Join(wire.AskForCredentials(w.Socket), w.Socket.SetReadDeadline(time.Now().Add(helloTimeout))); err != nil {
		return err
	}
	defer context.AfterFunc(ctx, func() { w.Socket.Close() })()
	hello, err := w.Receive()
	hello.CloseFiles()
	if w.Peer != nil {
		if err := manager.Verify(ctx, user, *w.Peer); err != nil {
			return err
		}
	}
	if err != nil {
		return fmt.Errorf("%w: %w", errSilent, err)
	}
	if hello.Op != wire.OpHello || hello.Version != wire.Version {
		return errors.New("the helper is of another version; restart the host")
	}
	return w.Socket.SetReadDeadline(time.Time{})
}

func (c *channel) listen() {
	for c.ctx.Err() == nil {
		m, err := c.wire.Receive()
		if err == nil {
			err = c.deliver(m)
		}
		if err != nil {
			m.CloseFiles()
			c.fail(fmt.Errorf("the helper's channel broke: %w", err))
		}
	}
}

func (c *channel) deliver(m wire.Message) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	reply, pty := c.replies[m.ID], c.ptys[m.ID]
	switch {
	case m.Op == wire.OpReply && reply != nil && pty != nil && m.Error == "":
		if err := pty.checkFiles(m); err != nil {
			return err
		}
		if c.ctx.Err() != nil {
			return context.Cause(c.ctx)
		}
		if pty.master = m.File; pty.pipes != nil {
			pty.pipes.outputs = m.Outputs
		}
	case m.File != nil:
		return errors.New("a descriptor that nobody asked for")
	case m.Op == wire.OpExited && reply == nil && pty != nil && pty.pipes != nil:
		pty.pipes.exit()
		return nil
	case m.Op == wire.OpGone && reply == nil && pty != nil && pty.master != nil:
		delete(c.ptys, m.ID)
		pty.exitCode, pty.exited = m.ExitCode, true
		pty.finish()
		return nil
	case m.Op != wire.OpReply || reply == nil:
		return errors.New("a message that nobody asked for")
	}
	delete(c.replies, m.ID)
	reply <- m
	return nil
}

// request sends m under a new ID, which pty takes if there is one.
func (c *channel) request(m wire.Message, pty *PTY) (id uint64, reply <-chan wire.Message) {
	replies := make(chan wire.Message, 1)
	c.mu.Lock()
	c.lastID++
	m.ID = c.lastID
	c.replies[m.ID] = replies
	if pty != nil {
		pty.id, pty.claim, c.ptys[m.ID] = m.ID, Claim{c.helper, m.ID, pty.pipes != nil}, pty
	}
	c.mu.Unlock()
	c.send(m)
	return m.ID, replies
}

func (c *channel) send(m wire.Message) {
	if err := c.wire.Send(m); err != nil {
		c.fail(fmt.Errorf("the helper's channel broke: %w", err))
	}
}

// watch breaks the channel when a busy helper falls silent. It counts ticks,
// not time, so that a pause of the whole machine is not held against it.
func (c *channel) watch() {
	ticker := time.NewTicker(pingInterval)
	defer ticker.Stop()
	var pong <-chan wire.Message
	for misses := 0; misses < pingMisses; {
		select {
		case <-c.ctx.Done():
			return
		case <-pong:
			pong, misses = nil, 0
		case <-ticker.C:
			if pong != nil {
				misses++
			} else if c.busy() {
				_, pong = c.request(wire.Message{Op: wire.OpPing}, nil)
			}
		}
	}
	c.fail(errSilent)
}

func (c *channel) busy() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return len(c.ptys)+len(c.replies) > 0
}

func (c *channel) call(ctx context.Context, m wire.Message) (wire.Message, error) {
	id, reply := c.request(m, nil)
	select {
	case m := <-reply:
		return m, nil
	case <-c.ctx.Done():
		return wire.Message{}, context.Cause(c.ctx)
	case <-ctx.Done():
		c.send(wire.Message{Op: wire.OpCancel, ID: id})
		return wire.Message{}, ctx.Err()
	}
}

// start cannot be cancelled: a program that may be running needs an owner.
func (c *channel) start(command machine.Command, size Size) (*PTY, error) {
	pty := &PTY{channel: c, read: gather, done: make(chan struct{})}
	if command.Pipes {
		pty.pipes = newPipes()
	}
	id, reply := c.request(wire.Message{Op: wire.OpStart, Command: command, Size: size}, pty)
	timeout := time.AfterFunc(startTimeout, func() { c.fail(errSilent) })
	defer timeout.Stop()
	var err error
	select {
	case m := <-reply:
		if m.Error == "" {
			return pty, nil
		}
		err = remoteError(m.Error)
	case <-c.ctx.Done():
		err = context.Cause(c.ctx)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.ptys, id)
	pty.master.Close()
	pty.pipes.close()
	return nil, err
}

// abandon ends the PTYs of a broken channel on the service's side.
func (c *channel) abandon() {
	c.wire.Socket.Close()
	c.mu.Lock()
	defer c.mu.Unlock()
	for id, pty := range c.ptys {
		delete(c.ptys, id)
		pty.finish()
	}
}

// remoteError makes the other end's words safe to log.
func remoteError(text string) error {
	return fmt.Errorf("the helper says %q", text[:min(len(text), wire.MaxErrorLength)])
}
