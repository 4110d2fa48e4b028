// Package node is one server process among those that share a database: its ID
// and lease, its WebSockets, its shutdown, and how it asks another node whether
// a connection is alive.
package node

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"bothy.example/terminal/reference/internal/server/bus"
	"bothy.example/terminal/reference/internal/server/config"
	"bothy.example/terminal/reference/internal/server/httpx"
	"bothy.example/terminal/reference/internal/server/relay"
	"bothy.example/terminal/reference/internal/server/store"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
)

const (
	retryDelay = 500 * time.Millisecond
	// maxStrangers bounds the sockets whose peer has not shown a good credential.
	maxStrangers = 2048
	// refusalLinger is how long a refused peer has to take its close code.
	refusalLinger = 5 * time.Second
)

// A Node has a new ID at every start.
type Node struct {
	ID protocol.ID

	cfg     config.Config
	db      *store.DB
	bus     *bus.Bus
	log     *slog.Logger
	ctx     context.Context
	stop    context.CancelFunc
	joined  atomic.Bool
	sockets relay.Sockets
	lobby   *httpx.Lobby
	probes  sync.Map // number -> chan bool
}

// New returns a node that has not joined the others. It does so with its first
// socket or KeepLease, and so never in a command that only changes rights.
func New(cfg config.Config, db *store.DB, notes *bus.Bus, log *slog.Logger) *Node {
	n := &Node{ID: protocol.NewID(), cfg: cfg, db: db, bus: notes, log: log, lobby: httpx.NewLobby(maxStrangers), sockets: relay.Sockets{Log: log}}
	n.ctx, n.stop = context.WithCancel(context.Background())
	notes.Subscribe(bus.ProbeAnswered, n.onAnswer)
	notes.Subscribe(bus.ProbeSilent, n.onAnswer)
	return n
}

// Context ends when the node begins to shut down.
func (n *Node) Context() context.Context { return n.ctx }

// Leave closes every socket with 4013, runs last, and gives up the lease.
func (n *Node) Leave(ctx context.Context, last func(context.Context, *store.Tx) error) {
	n.stop()
	n.sockets.Shutdown()
	err := n.db.Write(ctx, func(tx *store.Tx) error {
		if _, err := tx.Exec(ctx, `DELETE FROM nodes WHERE id = $1`, n.ID); err != nil {
			return err
		}
		return last(ctx, tx)
	})
	if err != nil {
		n.log.Warn("could not record the shutdown; a sweep will detach this node's sessions", "error", err)
	}
}

// Socket serves a WebSocket, and dismisses it if use fails. Until use calls
// Identified, it may be dropped to make room for another.
func (n *Node) Socket(w http.ResponseWriter, r *http.Request, use func(*relay.Conn) error) error {
	if !n.joined.Load() {
		if err := n.renew(r.Context()); err != nil {
			return err
		}
	}
	leave := func() {}
	defer func() { leave() }() // only now, since a refused peer can linger too
	err := n.sockets.Serve(w, r, func(c *relay.Conn) {
		leave = n.lobby.Enter(httpx.ClientAddr(r), c.Drop)
		c.OnIdentified(leave)
		n.Dismiss(c, use(c))
	})
	if err != nil {
		return httpx.Explain(httpx.Fail(http.StatusBadRequest, api.CodeMalformedRequest, ""),
			"this route takes a WebSocket handshake; a proxy has to pass on the Upgrade and Connection headers")
	}
	return nil
}

// Dismiss closes c with the code that err is, or else with 4000. A nil err leaves it open.
func (n *Node) Dismiss(c *relay.Conn, err error) {
	how, ok := errors.AsType[relay.Close](err)
	switch {
	case err == nil || errors.Is(err, relay.ErrGone):
		return
	case n.ctx.Err() != nil:
		how = relay.Close{Code: protocol.CloseServerRestart}
	case !ok:
		n.LogFailure("serve a WebSocket", err)
		how = relay.Close{Code: protocol.CloseInternalError}
	}
	c.Close(how, refusalLinger)
}

// WriteEventually writes down what has happened already and cannot be refused. It waits
// for a database that is away, until the node shuts down.
func (n *Node) WriteEventually(change func(context.Context, *store.Tx) error) error {
	ctx := context.WithoutCancel(n.ctx)
	for {
		err := n.db.Write(n.ctx, func(tx *store.Tx) error { return change(ctx, tx) })
		if !errors.Is(err, store.ErrUnavailable) {
			return err
		}
		select {
		case <-n.ctx.Done():
			return err
		case <-time.After(retryDelay):
		}
	}
}

// LogFailure logs an error of work that nobody waits for, unless the node is shutting down.
func (n *Node) LogFailure(doing string, err error) {
	if err != nil && n.ctx.Err() == nil {
		n.log.Warn("could not "+doing, "error", err)
	}
}
