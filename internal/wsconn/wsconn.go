// Package wsconn holds what device, server and host each need beyond the
// WebSocket library. When to ping, and how long to wait for a close, is theirs.
package wsconn

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gorilla/websocket"

	"bothy.example/terminal/internal/tunnel"
	"bothy.example/terminal/reference/protocol"
)

// An idle connection holds no buffer.
var readBuffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// A Conn is a WebSocket whose pings and pongs never hold up its reader. They have no deadline,
// because the library would keep a missed one as the socket's error. Closing ends their wait.
type Conn struct {
	*websocket.Conn
	// OnMessage, if set, is called by Next when a message begins to arrive.
	OnMessage func()

	pinging  atomic.Bool
	lastPing atomic.Pointer[string] // the peer's, until it is answered
	buffer   *bytes.Buffer
	limited  io.LimitedReader
}

// New wraps ws. Its reader calls onPing and onPong.
func New(ws *websocket.Conn, onPing func(), onPong func(payload string)) *Conn {
	c := &Conn{Conn: ws}
	ws.SetPongHandler(func(payload string) error { onPong(payload); return nil })
	ws.SetPingHandler(func(payload string) error {
		if onPing(); c.lastPing.Swap(&payload) == nil {
			go c.pong()
		}
		return nil
	})
	return c
}

// pong answers only the latest ping, as RFC 6455 allows.
func (c *Conn) pong() {
	for done := false; !done; {
		latest := c.lastPing.Load()
		_ = c.WriteControl(websocket.PongMessage, []byte(*latest), time.Time{}) // the reader sees a broken socket too
		done = c.lastPing.CompareAndSwap(latest, nil)
	}
}

// Ping sends a ping without waiting, unless one is still on its way out.
func (c *Conn) Ping() {
	if !c.pinging.Swap(true) {
		go func() {
			_ = c.WriteControl(websocket.PingMessage, nil, time.Time{}) // as for a pong
			c.pinging.Store(false)
		}()
	}
}

// Next returns the next message, or its first limit+1 bytes. They are good until the next call, or Recycle.
func (c *Conn) Next(limit int64) (kind int, message []byte, err error) {
	c.Recycle()
	kind, reader, err := c.NextReader()
	if err != nil {
		return 0, nil, err
	}
	if c.OnMessage != nil {
		c.OnMessage()
	}
	c.buffer, c.limited = readBuffers.Get().(*bytes.Buffer), io.LimitedReader{R: reader, N: limit + 1}
	_, err = c.buffer.ReadFrom(&c.limited)
	return kind, c.buffer.Bytes(), err
}

// Recycle gives up the last message.
func (c *Conn) Recycle() {
	if c.buffer != nil {
		c.buffer.Reset()
		readBuffers.Put(c.buffer)
		c.buffer = nil
	}
}

// SendClose writes a close frame. The zero deadline is none.
func (c *Conn) SendClose(code protocol.CloseCode, reason string, deadline time.Time) error {
	return c.WriteControl(websocket.CloseMessage, websocket.FormatCloseMessage(int(code), reason), deadline)
}

// Drain reads up to the peer's close, and returns the error that ended it.
// Input left unread would turn into a reset, which can overtake what was sent last.
func (c *Conn) Drain() (err error) {
	for err == nil {
		_, _, err = c.NextReader()
	}
	return err
}

// CloseOf returns the code and reason with which the peer closed, or 0.
func CloseOf(err error) (protocol.CloseCode, string) {
	if closed, ok := errors.AsType[*websocket.CloseError](err); ok && closed.Code != websocket.CloseAbnormalClosure {
		return protocol.CloseCode(closed.Code), closed.Text
	}
	return 0, ""
}

// Dial dials by the dialer's NetDialTLSContext or NetDialContext, and gives up as soon as
// ctx ends. The library heeds only a deadline while it waits for the server's answer.
func Dial(ctx context.Context, dialer websocket.Dialer, url string, header http.Header) (*websocket.Conn, *http.Response, error) {
	keep := func() bool { return true }
	watched := func(dial tunnel.DialFunc) tunnel.DialFunc {
		return func(dialling context.Context, network, address string) (net.Conn, error) {
			conn, err := dial(dialling, network, address)
			if err == nil {
				keep = context.AfterFunc(ctx, func() { _ = conn.Close() })
			}
			return conn, err
		}
	}
	if dialer.NetDialContext = watched(dialer.NetDialContext); dialer.NetDialTLSContext != nil {
		dialer.NetDialTLSContext = watched(dialer.NetDialTLSContext)
	}
	conn, response, err := dialer.DialContext(ctx, url, header)
	if !keep() {
		return nil, nil, ctx.Err()
	}
	return conn, response, err
}
