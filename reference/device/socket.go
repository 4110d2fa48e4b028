package device

import (
	"bytes"
	"context"
	"errors"
	"sync"
	"time"

	"github.com/gorilla/websocket"

	"bothy.example/terminal/internal/wsconn"
	"bothy.example/terminal/reference/protocol"
)

const (
	pingInterval = 10 * time.Second
	silenceLimit = 3 * pingInterval // of a network that has dropped
	linger       = 2 * time.Second  // for the server's answer to a close
)

// A socket is a stream's WebSocket, kept alive and closed in order.
type socket struct {
	conn    *wsconn.Conn
	session protocol.ID
	reading sync.Mutex

	ending sync.Once
	closed chan struct{}
}

func (c *Client) dialSocket(ctx context.Context, url string, session protocol.ID) (*socket, error) {
	conn, response, err := c.upgrade(ctx, url)
	if errors.Is(err, websocket.ErrBadHandshake) && response != nil {
		var body bytes.Buffer
		_, _ = body.ReadFrom(response.Body) // the library has read and bounded it
		return nil, refusal(response, body.Bytes())
	} else if err != nil {
		return nil, &CutOff{Session: session, Code: CloseLost, Cause: err}
	}
	s := &socket{session: session, closed: make(chan struct{})}
	s.conn = wsconn.New(conn, s.heard, func(string) { s.heard() }) // it answers pings (DEV-15)
	go s.keepAlive()
	return s, nil
}

func (s *socket) heard() {
	_ = s.conn.SetReadDeadline(time.Now().Add(silenceLimit)) // a broken connection shows in the read
}

func (s *socket) keepAlive() {
	for ticks := time.Tick(pingInterval); ; s.conn.Ping() {
		select {
		case <-s.closed:
			return
		case <-ticks:
		}
	}
}

// read returns the next message, or its first limit+1 bytes. They are good until the next read.
func (s *socket) read(limit int64) (kind int, message []byte, err error) {
	s.reading.Lock()
	defer s.reading.Unlock()
	s.heard()
	kind, message, err = s.conn.Next(limit)
	if code, reason := wsconn.CloseOf(err); code != 0 {
		return 0, nil, s.gone(&CutOff{Code: code, Reason: reason})
	} else if err != nil {
		return 0, nil, s.gone(&CutOff{Code: CloseLost, Cause: err})
	}
	return kind, message, nil
}

func (s *socket) gone(cut *CutOff) error {
	cut.Session = s.session
	_ = s.conn.Close()
	s.hangUp(0, "")
	return cut
}

// refuse closes the stream on a fault of the peer.
func (s *socket) refuse(code protocol.CloseCode, cause error) error {
	var reason string
	if code == protocol.CloseHandshakeFailed { // DEV-31
		reason = string(protocol.DetailHandshakeFailed)
	}
	s.hangUp(code, reason)
	<-s.closed
	return &CutOff{Session: s.session, Code: code, Reason: reason, Cause: cause}
}

// hangUp sends a close, unless code is 0, and reads on in the background until the server's.
func (s *socket) hangUp(code protocol.CloseCode, reason string) {
	s.ending.Do(func() {
		go func() {
			defer close(s.closed)
			defer s.conn.Close()
			defer s.closeAfter(linger).Stop()
			if code != 0 {
				_ = s.conn.SendClose(code, reason, time.Time{})
			}
			s.reading.Lock()
			defer s.reading.Unlock()
			_ = s.conn.Drain()
		}()
	})
}

// closeAfter wakes whatever is blocked on the connection by then.
func (s *socket) closeAfter(d time.Duration) *time.Timer {
	return time.AfterFunc(d, func() { _ = s.conn.Close() })
}
