package link

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gorilla/websocket"

	"bothy.example/terminal/internal/wsconn"
	"bothy.example/terminal/reference/protocol"
)

const (
	closeTimeout = time.Second     // for a close to get past output that is stuck
	linger       = 5 * time.Second // for the server's answer to it
	// drainLimit is how long a slow reader may take over the output that the kernel still holds.
	drainLimit = 5 * time.Minute
	// longWrite is the least whose going out shows that a link moves. The kernel takes short messages for hours.
	longWrite = 1 << 10
)

// An idle socket holds no buffer.
var writeBuffers sync.Pool

// A Socket is a WebSocket to the server. One goroutine reads it and finally
// calls Release. One at a time writes. Any may call Close.
type Socket struct {
	conn       *wsconn.Conn
	closing    atomic.Bool
	extensions protocol.Extensions // offered, and after hello in force

	// Each context ends with the next stage of closing.
	open, unsent, connected context.Context
	shut, sentClose, abort  context.CancelFunc

	heard atomic.Bool
}

func newSocket(conn *websocket.Conn) *Socket {
	s := new(Socket)
	hear := func() { s.heard.Store(true) }
	s.conn = wsconn.New(conn, hear, func(string) { hear() })
	s.conn.OnMessage = hear
	s.connected, s.abort = context.WithCancel(context.Background())
	s.open, s.shut = context.WithCancel(s.connected)
	s.unsent, s.sentClose = context.WithCancel(s.connected)
	context.AfterFunc(s.connected, func() { conn.Close() })
	return s
}

// Open returns a context that ends when the socket begins to close.
func (s *Socket) Open() context.Context { return s.open }

// KeepAlive pings at the interval, so that no proxy finds the socket idle, and
// drops it when nothing has moved for the time of silence.
func (s *Socket) KeepAlive(interval, silence time.Duration) {
	var check func()
	var quiet time.Duration
	check = func() {
		if quiet += interval; s.heard.Swap(false) {
			quiet = 0
		}
		if quiet >= silence || s.connected.Err() != nil {
			s.abort()
			return
		}
		time.AfterFunc(interval, check)
		s.conn.Ping()
	}
	time.AfterFunc(interval, check)
}

// read returns the next message, or its first limit+1 bytes. They are good until the next read.
func (s *Socket) read(limit int64) (kind int, message []byte, err error) {
	if kind, message, err = s.conn.Next(limit); err == nil {
		err = s.open.Err() // what arrives after our close has no effect
	}
	return kind, message, err
}

// ReadBinary returns the next Noise message, which is good until the next read.
// One that is too long comes back too long, for the channel to refuse.
func (s *Socket) ReadBinary() ([]byte, error) {
	kind, message, err := s.read(protocol.MaxNoiseMessage)
	if err == nil && kind != websocket.BinaryMessage {
		return nil, s.refuse(errors.New("text after the login")) // WSC-4
	}
	return message, err
}

// WriteBinary sends a Noise message, and waits for as long as the server takes no more.
func (s *Socket) WriteBinary(message []byte) error {
	err := s.conn.WriteMessage(websocket.BinaryMessage, message)
	if err == nil && len(message) >= longWrite {
		s.heard.Store(true)
	}
	return err
}

// SetReadDeadline bounds the reads. After it has passed, the socket can only be closed.
func (s *Socket) SetReadDeadline(t time.Time) { _ = s.conn.SetReadDeadline(t) }

// Close sends a close code without waiting, and soon wakes the reader and the writer.
func (s *Socket) Close(code protocol.CloseCode, reason string) {
	if !s.closing.Swap(true) {
		s.shut()
		go s.sendClose(code, reason, closeTimeout, linger)
	}
}

// Finish claims the closing, so that Close has no effect any more. The function
// that it returns runs last, closes with 1000, and lets all that was sent
// arrive, however slowly.
func (s *Socket) Finish() (send func(last func())) {
	if s.closing.Swap(true) {
		return func(func()) {}
	}
	s.shut()
	return func(last func()) {
		last()
		s.sendClose(protocol.CloseNormal, "", drainLimit, drainLimit)
	}
}

// Abort drops the connection.
func (s *Socket) Abort() { s.abort() }

// AbortSoon drops the connection soon, however far its closing has come.
func (s *Socket) AbortSoon() { time.AfterFunc(closeTimeout, s.abort) }

func (s *Socket) sendClose(code protocol.CloseCode, reason string, toSend, toAnswer time.Duration) {
	if s.conn.SendClose(code, reason, time.Now().Add(toSend)) != nil {
		s.abort()
		return
	}
	timer := time.AfterFunc(toAnswer, s.abort)
	context.AfterFunc(s.connected, func() { timer.Stop() })
	s.sentClose()
}

// Release closes the socket if nobody has, and reads on to the server's close.
func (s *Socket) Release() {
	s.Close(protocol.CloseNormal, "")
	s.conn.Recycle()
	if code, _ := wsconn.CloseOf(s.conn.Drain()); code == 0 {
		<-s.unsent.Done() // our close may not be out yet
	}
	s.conn.Close()
	s.abort()
}
