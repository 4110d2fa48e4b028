// Package relay carries WebSocket messages: Conn is one socket of any channel,
// and Pipe joins a device's stream to a host's data connection. It knows
// nothing of sessions, and cannot read what it forwards.
package relay

import (
	"crypto/tls"
	"fmt"
	"net"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gorilla/websocket"

	"bothy.example/terminal/reference/protocol"
)

// Close is a close code with its reason. The zero value is a connection that
// was lost without one.
type Close struct {
	Code   protocol.CloseCode
	Reason string
}

func (c Close) Error() string {
	return strings.TrimSpace(fmt.Sprint("closed with ", c.Code, " ", c.Reason))
}

// Brief is how long a peer has to take its close frame when nothing that is
// still in flight matters.
const Brief = 500 * time.Millisecond

// Conn is the server's end of a WebSocket. The goroutine that serves it reads
// it; one at a time writes messages; any may call the other methods.
type Conn struct {
	ws           *websocket.Conn
	closing      atomic.Bool
	pinging      atomic.Bool
	nudging      atomic.Bool
	ponging      atomic.Bool
	heard        atomic.Uint64          // counts messages, pings and pongs
	lastPing     atomic.Pointer[string] // the peer's, until it is answered
	afterHandler func()                 // serves the socket once its handler has returned

	// Only the serving goroutine uses these.
	identified   bool
	onIdentified func()

	mu     sync.Mutex
	ponged chan struct{} // closed by the next pong; nil while nobody waits
	said   chan struct{} // closed when the close frame is out, or cannot go
	gone   chan struct{}
	// pinged is the time of the first ping since heard became heardThen.
	pinged    time.Time
	heardThen uint64

	dropping sync.Once
	dropped  chan struct{}
}

func newConn(ws *websocket.Conn) *Conn {
	c := &Conn{ws: ws, said: make(chan struct{}), gone: make(chan struct{}), dropped: make(chan struct{})}
	ws.SetPingHandler(c.onPing)
	ws.SetPongHandler(c.onPong)
	return c
}

// Close sends how after whatever is being written, and drops the socket when
// the peer has answered or linger has passed. It does not wait, and only the
// first call counts.
func (c *Conn) Close(how Close, linger time.Duration) {
	if c.closing.Swap(true) {
		return
	}
	go func() {
		drop := time.AfterFunc(linger, c.Drop)
		defer drop.Stop()
		c.control(websocket.CloseMessage, websocket.FormatCloseMessage(int(how.Code), how.Reason))
		close(c.said)
		<-c.gone
	}()
}

// Drop closes the socket without a word.
func (c *Conn) Drop() {
	c.dropping.Do(func() { close(c.dropped) })
	_ = c.transport().Close()
}

// transport is the socket beneath TLS, whose own Close may wait to say goodbye.
func (c *Conn) transport() net.Conn {
	if t, ok := c.ws.NetConn().(*tls.Conn); ok {
		return t.NetConn()
	}
	return c.ws.NetConn()
}

// Closing reports whether Close was called.
func (c *Conn) Closing() bool { return c.closing.Load() }

// release frees the socket. After Close it first reads up to the peer's close
// frame: unread input would turn into a reset that can overtake ours.
func (c *Conn) release() {
	for c.Closing() {
		if _, _, err := c.ws.NextReader(); err != nil {
			break
		}
	}
	if c.Closing() {
		<-c.said // a read that has timed out fails for good, and so does not wait
	}
	close(c.gone)
	c.Drop()
}

// control has no deadline, because the library would keep a missed one as the
// socket's error. Dropping the socket ends the wait.
func (c *Conn) control(kind int, body []byte) {
	_ = c.ws.WriteControl(kind, body, time.Time{}) // the reader sees a broken socket too
}

// onPing answers from another goroutine, so that a peer's input keeps moving
// while output to it is held up. RFC 6455 allows answering only the last ping.
func (c *Conn) onPing(body string) error {
	c.heard.Add(1)
	c.lastPing.Store(&body)
	if !c.ponging.Swap(true) {
		go c.pong()
	}
	return nil
}

func (c *Conn) pong() {
	for again := true; again; again = c.lastPing.Load() != nil && !c.ponging.Swap(true) {
		if body := c.lastPing.Swap(nil); body != nil {
			c.control(websocket.PongMessage, []byte(*body))
		}
		c.ponging.Store(false)
	}
}

func (c *Conn) onPong(body string) error {
	c.heard.Add(1)
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.ponged != nil && body != nudgeBody {
		close(c.ponged)
		c.ponged = nil
	}
	return nil
}
