package terminaltest

import (
	"bytes"
	"errors"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gorilla/websocket"

	"bothy.example/terminal/internal/must"
	"bothy.example/terminal/internal/testkit"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/message"
	"bothy.example/terminal/spec/schemas"
)

// A socket is a client's WebSocket. It reads by itself, and so answers pings,
// until a few messages wait to be taken.
type socket struct {
	t       testing.TB
	ws      *websocket.Conn
	channel message.Channel
	inbox   chan received
	end     error // set when inbox is closed
	silent  atomic.Bool
	writing sync.Mutex
}

type received struct {
	text bool
	body []byte
}

func (w *world) dial(n *node, channel message.Channel, path string) *socket {
	w.Helper()
	ws, _, err := (&websocket.Dialer{NetDialContext: n.dial}).Dial("ws"+strings.TrimPrefix(publicURL, "http")+path, nil)
	check(w, err)
	s, done := &socket{t: w, ws: ws, channel: channel, inbox: make(chan received, 16)}, w.Context().Done()
	w.Cleanup(s.drop)
	pong := ws.PingHandler()
	ws.SetPingHandler(func(body string) error {
		if s.silent.Load() {
			return nil
		}
		return pong(body)
	})
	go func() {
		defer close(s.inbox)
		for {
			kind, body, err := ws.ReadMessage()
			if s.end = err; err != nil {
				return
			}
			select {
			case s.inbox <- received{kind == websocket.TextMessage, body}:
			case <-done:
				return
			}
		}
	}()
	return s
}

func (s *socket) write(kind int, body []byte) error {
	s.writing.Lock()
	defer s.writing.Unlock()
	return s.ws.WriteMessage(kind, body)
}

// A write that fails shows as the close that the test then reads.
func (s *socket) send(m message.Message) {
	_ = s.write(websocket.TextMessage, must.Get(message.Encode(m)))
}

func (s *socket) sendBytes(body string) { _ = s.write(websocket.BinaryMessage, []byte(body)) }

func (s *socket) close(code protocol.CloseCode, reason string) {
	_ = s.write(websocket.CloseMessage, websocket.FormatCloseMessage(int(code), reason))
}

func (s *socket) drop() { s.ws.Close() }

func (s *socket) take() (r received, open bool) {
	s.t.Helper()
	select {
	case r, open = <-s.inbox:
	case <-time.After(testkit.Patience):
		s.t.Fatalf("nothing came on the %s channel", s.channel)
	}
	if r.text {
		check(s.t, schemas.Message(string(s.channel), "server", r.body)) // WSC-2
	}
	return r, open
}

// next reads a text message, which has to be an M.
func next[M any](s *socket) M {
	s.t.Helper()
	r, open := s.take()
	if !open {
		s.t.Fatalf("want a %T, got %v", *new(M), s.end)
	}
	m, ok := any(must.Get(message.DecodeWith(s.channel, protocol.Server, r.body, protocol.ExtEndedAck))).(*M)
	if !ok {
		s.t.Fatalf("want a %T, got %s", m, r.body)
	}
	return *m
}

func (s *socket) wantBytes(want string) {
	s.t.Helper()
	if r, open := s.take(); !open || r.text || !bytes.Equal(r.body, []byte(want)) {
		s.t.Fatalf("want %.40q, got %.40q (open: %v)", want, r.body, open)
	}
}

// wantClose reads the close, which has to come next. An empty reason stands for any.
func (s *socket) wantClose(code protocol.CloseCode, reason string) {
	s.t.Helper()
	if r, open := s.take(); open {
		s.t.Fatalf("want the close %d, got %.200q", code, r.body)
	}
	if c, ok := errors.AsType[*websocket.CloseError](s.end); !ok || c.Code != int(code) || reason != "" && c.Text != reason {
		s.t.Fatalf("want the close %d %s on the %s channel, got %v", code, reason, s.channel, s.end)
	}
}

// settled shows that the server has dealt with all that a host has sent, and
// has sent nothing in between.
func (s *socket) settled() {
	s.t.Helper()
	s.send(message.Heartbeat{})
	next[message.HeartbeatAck](s)
}
