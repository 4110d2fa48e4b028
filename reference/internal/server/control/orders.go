package control

import (
	"context"
	"errors"
	"maps"
	"math"
	"sync"
	"sync/atomic"
	"time"

	"bothy.example/terminal/reference/internal/server/hosts"
	"bothy.example/terminal/reference/internal/server/relay"
	"bothy.example/terminal/reference/internal/server/sessions"
	"bothy.example/terminal/reference/internal/server/store"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
	"bothy.example/terminal/reference/protocol/message"
)

// wholeHost stands for the host's own row and all its sessions.
var wholeHost protocol.ID

// endReported stands in held for a session whose end the host has reported. It needs
// no more session.open, and no session.close, which would cut off its last output.
const endReported = math.MaxInt64

// A connection is a control connection that has logged in. One goroutine
// receives from the host, and another gives it orders.
type connection struct {
	s          *Service
	socket     *relay.Conn
	host       protocol.ID
	key        protocol.Bytes32
	extensions protocol.Extensions // in force
	number     int64               // among the host's connections
	wake       chan struct{}
	gone       chan struct{}

	sending sync.Mutex
	ready   message.Ready  // as last sent
	limits  message.Limits // as last sent

	jwks    protocol.JWKS // as last sent
	heardAt time.Time

	lock     atomic.Pointer[message.Lock] // as last reported
	lockSent message.Lock                 // how far the log is sent; for the goroutine that gives orders

	mu    sync.Mutex
	dirty map[protocol.ID]bool
	// held has the sessions that the host may hold, each with the last session grant announced.
	held   map[protocol.ID]int64
	active map[protocol.ID]time.Time // what activity has said since the last sweep
}

func newConnection(s *Service, socket *relay.Conn, login hosts.Login) *connection {
	return &connection{s: s, socket: socket, host: login.Host.ID, key: login.Host.AuthKey, extensions: login.Extensions, jwks: login.JWKS, heardAt: time.Now(),
		wake: make(chan struct{}, 1), gone: make(chan struct{}), dirty: map[protocol.ID]bool{}, held: map[protocol.ID]int64{}, active: map[protocol.ID]time.Time{}}
}

func (c *connection) send(m message.Message) error {
	c.sending.Lock()
	defer c.sending.Unlock()
	return c.socket.Send(m)
}

// markDirty has a session's row read again, or all rows for wholeHost.
func (c *connection) markDirty(session protocol.ID) {
	c.mu.Lock()
	c.dirty[session] = true
	c.mu.Unlock()
	select {
	case c.wake <- struct{}{}:
	default:
	}
}

// run sends ready and what follows right after it (WSC-27), and serves the connection.
func (c *connection) run(h *hosts.Host) error {
	if err := c.sendReady(h); err != nil {
		return err
	}
	if err := c.sendLimits(h); err != nil {
		return err
	}
	if err := c.orderAll(c.s.Node.Context()); err != nil {
		return err
	}
	go c.giveOrders()
	return c.receive()
}

func (c *connection) giveOrders() {
	for {
		select {
		case <-c.gone:
			return
		case <-c.wake:
		}
		switch err := c.orderDirty(c.s.Node.Context()); {
		case err == nil, errors.Is(err, store.ErrUnavailable): // the next sweep looks again
		case errors.Is(err, relay.ErrGone) && !c.socket.Closing():
			c.socket.Drop() // a host that takes no orders must not stay connected
		default:
			c.s.Node.Dismiss(c.socket, err)
		}
	}
}

func (c *connection) orderDirty(ctx context.Context) error {
	c.mu.Lock()
	dirty := c.dirty
	c.dirty = map[protocol.ID]bool{}
	c.mu.Unlock()
	if dirty[wholeHost] {
		return c.followHost(ctx)
	}
	for id := range dirty {
		if err := c.orderOne(ctx, id); err != nil {
			return err
		}
	}
	return nil
}

// followHost ends the host's sessions before its connection (LIF-7, LIF-19).
func (c *connection) followHost(ctx context.Context) error {
	h, err := hosts.Load(ctx, c.s.DB, c.host)
	if err != nil {
		return err
	}
	if err := c.orderAll(ctx); err != nil {
		return err
	}
	if err := c.checkCurrent(h); err != nil {
		return err
	}
	if err := c.sendLog(ctx); err != nil {
		return err
	}
	if err := c.sendReady(h); err != nil {
		return err
	}
	if err := c.sendLimits(h); err != nil {
		return err
	}
	return c.saveActivity(ctx)
}

// checkCurrent returns how to close c, if h has no more use for it.
func (c *connection) checkCurrent(h *hosts.Host) error {
	if err := h.Dismissal(c.key); err != nil {
		return err
	}
	if h.Connection != c.number || h.Node != c.s.Node.ID {
		return errSuperseded
	}
	return nil
}

// WSC-11
func (c *connection) sendReady(h *hosts.Host) error {
	ready := message.Ready{HostID: h.ID, State: string(h.State), LLMCredentials: h.LLM}
	if ready == c.ready {
		return nil
	}
	c.ready = ready
	return c.send(ready)
}

func (c *connection) orderAll(ctx context.Context) error {
	c.mu.Lock()
	notLive := maps.Clone(c.held)
	c.mu.Unlock()
	live, err := sessions.LiveOn(ctx, c.s.DB, c.host)
	if err != nil {
		return err
	}
	for _, r := range live {
		delete(notLive, r.ID)
		if err := c.order(ctx, r); err != nil {
			return err
		}
	}
	for id := range notLive {
		if err := c.orderOne(ctx, id); err != nil {
			return err
		}
	}
	return nil
}

func (c *connection) orderOne(ctx context.Context, id protocol.ID) error {
	r, err := c.load(ctx, c.s.DB, id)
	if errors.Is(err, store.ErrNotFound) { // WSC-27
		r, err = &sessions.Session{ID: id, Life: sessions.Life{State: api.SessionClosed, Reason: protocol.ReasonAccessRevoked}}, nil
	}
	if err != nil {
		return err
	}
	return c.order(ctx, r)
}

// load reads a session of this host.
func (c *connection) load(ctx context.Context, q store.Querier, id protocol.ID) (*sessions.Session, error) {
	r, err := sessions.Load(ctx, q, id)
	if err == nil && r.Host != c.host {
		return nil, store.ErrNotFound
	}
	return r, err
}

func (c *connection) order(ctx context.Context, r *sessions.Session) error {
	if r.SessionGrant == sessions.Pending || r.SessionGrant == sessions.Claimed && r.State != api.SessionActive { // a session.open may be due
		if err := c.sendLog(ctx); err != nil {
			return err
		}
	}
	m := c.nextOrder(r)
	if m == nil {
		return nil
	}
	if _, opens := m.(message.SessionOpen); opens && r.State == api.SessionDetached {
		c.socket.Nudge() // if this connection is what broke, the next login waits for its probe (WSC-28)
	}
	return c.send(m)
}

func (c *connection) markEndReported(id protocol.ID) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if _, held := c.held[id]; held {
		c.held[id] = endReported
	}
}

// nextOrder returns what the host has yet to hear about r, if anything.
func (c *connection) nextOrder(r *sessions.Session) message.Message {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch announced, held := c.held[r.ID]; {
	case r.State == api.SessionClosed && held: // LIF-19
		delete(c.held, r.ID)
		if announced != endReported {
			return message.SessionClose{SessionID: r.ID, CloseReason: r.Reason}
		}
	case r.State != api.SessionClosed && r.SessionGrant != sessions.Void && r.Generation > announced && r.Connection == c.number: // WSC-19
		c.held[r.ID] = r.Generation
		return message.SessionOpen{SessionID: r.ID, DataPath: api.DataPath(r.ID), Profile: r.Profile, ExpiresAt: r.Deadline}
	}
	return nil
}
