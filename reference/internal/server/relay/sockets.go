package relay

import (
	"errors"
	"log/slog"
	"net/http"
	"runtime/debug"
	"sync"
	"time"

	"github.com/gorilla/websocket"

	"bothy.example/terminal/reference/protocol"
)

// ErrNoUpgrade marks a request that is no WebSocket handshake. Nothing has been written.
var ErrNoUpgrade = errors.New("not a WebSocket handshake")

var upgrader = websocket.Upgrader{
	// An idle socket holds this much and no write buffer. Longer reads bypass it.
	ReadBufferSize:  2048,
	WriteBufferSize: protocol.MaxNoiseMessage,
	WriteBufferPool: new(sync.Pool),
	// The caller compares Origin with the public URL, which Host may not be.
	CheckOrigin:      func(*http.Request) bool { return true },
	HandshakeTimeout: writeTimeout,
	Error:            func(http.ResponseWriter, *http.Request, int, error) {},
}

var restart = Close{Code: protocol.CloseServerRestart}

// Sockets holds a node's open WebSockets, which the HTTP server has let go of.
type Sockets struct {
	Log *slog.Logger

	mu      sync.Mutex
	open    map[*Conn]struct{}
	down    bool
	serving sync.WaitGroup
}

// Serve upgrades the request. It frees the socket when use has returned, or
// if use gave it to [Pipe.Serve], when the Pipe is closed.
func (s *Sockets) Serve(w http.ResponseWriter, r *http.Request, use func(*Conn)) error {
	ws, err := upgrader.Upgrade(w, r, nil) // WSC-1
	if _, refused := errors.AsType[websocket.HandshakeError](err); refused {
		return ErrNoUpgrade
	} else if err != nil {
		return nil // the peer has gone, and there is nobody to tell
	}
	c := newConn(ws)
	if !s.add(c) {
		c.Close(restart, Brief)
		c.release()
		return nil
	}
	defer func() {
		if c.afterHandler == nil {
			s.free(c)
		} else {
			go s.runAfterHandler(c)
		}
	}()
	use(c)
	return nil
}

// runAfterHandler lets a panic cost one socket, as it would in a handler.
func (s *Sockets) runAfterHandler(c *Conn) {
	defer s.free(c)
	defer func() {
		if cause := recover(); cause != nil {
			s.Log.Error("relaying failed", "panic", cause, "stack", string(debug.Stack()))
		}
	}()
	c.afterHandler()
}

func (s *Sockets) free(c *Conn) {
	c.release()
	s.remove(c)
}

func (s *Sockets) add(c *Conn) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.down {
		return false
	}
	if s.open == nil {
		s.open = map[*Conn]struct{}{}
	}
	s.open[c] = struct{}{}
	s.serving.Add(1)
	return true
}

func (s *Sockets) remove(c *Conn) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.open, c)
	s.serving.Done()
}

// Shutdown closes every socket with 4013, later ones too, and waits until all
// are free (RLY-13).
func (s *Sockets) Shutdown() {
	s.each(func(c *Conn) { c.Close(restart, Brief) })
	// Some were closing already, and with more patience.
	defer time.AfterFunc(Brief, func() { s.each((*Conn).Drop) }).Stop()
	s.serving.Wait()
}

func (s *Sockets) each(f func(*Conn)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.down = true
	for c := range s.open {
		f(c)
	}
}
