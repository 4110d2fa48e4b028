package device

import (
	"bytes"
	"context"
	"errors"
	"io"
	"sync"
	"time"

	"github.com/gorilla/websocket"

	"bothy.example/terminal/reference/protocol"
)

const (
	pingInterval = 10 * time.Second
	silenceLimit = 3 * pingInterval // of a network that has dropped
	linger       = 2 * time.Second  // for the server's answer to a close
)

// A socket is a stream's WebSocket, kept alive and closed in order.
type socket struct {
	conn    *websocket.Conn
	session protocol.ID
	pings   chan string // the server's, to be answered

	reading sync.Mutex
	buffer  bytes.Buffer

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
	s := &socket{conn: conn, session: session, pings: make(chan string, 1), closed: make(chan struct{})}
	conn.SetPongHandler(func(string) error { return s.heard() })
	conn.SetPingHandler(func(payload string) error {
		select {
		case <-s.pings: // only the latest needs an answer
		default:
		}
		s.pings <- payload
		return s.heard()
	})
	go s.keepAlive()
	return s, nil
}

func (s *socket) heard() error { return s.conn.SetReadDeadline(time.Now().Add(silenceLimit)) }

// keepAlive writes the pongs (DEV-15), so that a full send buffer never holds up reading.
func (s *socket) keepAlive() {
	ticker := time.NewTicker(pingInterval)
	defer ticker.Stop()
	for err := error(nil); err == nil; {
		select {
		case <-s.closed:
			return
		case payload := <-s.pings:
			err = s.conn.WriteControl(websocket.PongMessage, []byte(payload), time.Time{})
		case <-ticker.C:
			err = s.conn.WriteControl(websocket.PingMessage, nil, time.Time{})
		}
	}
}

// read returns the next message, or its first limit+1 bytes. They are good until the next read.
func (s *socket) read(limit int64) (kind int, message []byte, err error) {
	s.reading.Lock()
	defer s.reading.Unlock()
	_ = s.heard() // a broken connection shows in the read
	kind, reader, err := s.conn.NextReader()
	if err == nil {
		s.buffer.Reset()
		_, err = s.buffer.ReadFrom(io.LimitReader(reader, limit+1))
	}
	if closed, ok := errors.AsType[*websocket.CloseError](err); ok && closed.Code != int(CloseLost) {
		return 0, nil, s.gone(&CutOff{Code: protocol.CloseCode(closed.Code), Reason: closed.Text})
	} else if err != nil {
		return 0, nil, s.gone(&CutOff{Code: CloseLost, Cause: err})
	}
	return kind, s.buffer.Bytes(), nil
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
	if code == protocol.CloseHandshakeFailed { // DEV-14
		reason = string(protocol.DetailHandshakeFailed)
	}
	s.hangUp(code, reason)
	<-s.closed
	return &CutOff{Session: s.session, Code: code, Reason: reason, Cause: cause}
}

// hangUp sends a close, unless code is 0, and reads on in the background until
// the server's. Closing with unread output would reset the connection, and the
// server might never see what was sent last.
func (s *socket) hangUp(code protocol.CloseCode, reason string) {
	s.ending.Do(func() {
		go func() {
			defer close(s.closed)
			defer s.conn.Close()
			defer s.closeAfter(linger).Stop()
			if code != 0 {
				_ = s.conn.WriteControl(websocket.CloseMessage, websocket.FormatCloseMessage(int(code), reason), time.Time{})
			}
			s.reading.Lock()
			defer s.reading.Unlock()
			for err := error(nil); err == nil; {
				_, _, err = s.conn.NextReader()
			}
		}()
	})
}

// closeAfter wakes whatever is blocked on the connection by then.
func (s *socket) closeAfter(d time.Duration) *time.Timer {
	return time.AfterFunc(d, func() { _ = s.conn.Close() })
}
