package peer

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/gorilla/websocket"

	"bothy.example/terminal/internal/must"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/message"
)

// The bounds on what one connection may send to a script.
const (
	maxMessage  = 4 << 20
	maxReceived = 64 << 20
)

// A Conn is the server's end of a WebSocket. Sending never fails, since the
// other side may rightly be gone; a script judges by what it receives.
type Conn struct {
	s       *Script
	name    string
	ws      *websocket.Conn
	writing sync.Mutex

	inbox   []received
	pongs   int
	stalled bool
	closing *Closing
}

type received struct {
	binary bool
	data   []byte
}

func (r received) String() string {
	if r.binary {
		return fmt.Sprintf("a binary message of %d bytes, %.24x…", len(r.data), r.data)
	}
	return Clip(string(r.data), wireWidth)
}

// A Closing is how the other side ended a connection. Code is 1006 without a close frame.
type Closing struct {
	Code   protocol.CloseCode
	Reason string
}

func (c Closing) String() string {
	if c.Reason == "" {
		return fmt.Sprint(int(c.Code))
	}
	return fmt.Sprintf("%d %s", c.Code, c.Reason)
}

func upgrade(s *Script, name string, w http.ResponseWriter, r *http.Request) *Conn {
	s.Note("%s ← GET %s", name, r.URL)
	if asked := r.Header.Get("Sec-WebSocket-Protocol"); asked != "" {
		s.Fail("WSC-1", "no subprotocol", "%q", asked)
	}
	upgrader := websocket.Upgrader{CheckOrigin: func(*http.Request) bool { return true }}
	ws, err := upgrader.Upgrade(w, r, nil)
	if err != nil {
		s.Fail("WSC-1", "a WebSocket upgrade", "%v", err)
	}
	ws.SetReadLimit(maxMessage)
	c := &Conn{s: s, name: name, ws: ws}
	ws.SetPongHandler(func(string) error {
		s.Update(func() { c.pongs++ })
		return nil
	})
	s.Defer(func() { ws.Close() })
	return c
}

// read fills the inbox until the connection ends. A message that divert takes is left out.
func (c *Conn) read(divert func(received) bool) {
	defer c.ws.Close()
	for total := 0; total < maxReceived; {
		if Read(c.s, func() bool { return c.stalled }) {
			c.s.until(time.Hour, func() bool { return !c.stalled || c.s.closed })
		}
		kind, data, err := c.ws.ReadMessage()
		if err != nil {
			c.ended(err)
			return
		}
		total += len(data) + 64
		m := received{kind == websocket.BinaryMessage, data}
		c.s.Note("%s ← %s", c.name, m)
		if divert == nil || !divert(m) {
			c.s.Update(func() { c.inbox = append(c.inbox, m) })
		}
	}
	c.ended(errors.New("a flood of messages"))
}

func (c *Conn) ended(err error) {
	closing := Closing{websocket.CloseAbnormalClosure, "(no close frame)"}
	if frame, ok := errors.AsType[*websocket.CloseError](err); ok && frame.Code != websocket.CloseAbnormalClosure {
		closing = Closing{protocol.CloseCode(frame.Code), frame.Text}
	}
	c.s.Note("%s ← close %s", c.name, closing)
	c.s.Update(func() { c.closing = &closing })
}

func (c *Conn) write(kind int, data []byte) {
	c.writing.Lock()
	defer c.writing.Unlock()
	_ = c.ws.SetWriteDeadline(time.Now().Add(c.s.patience))
	_ = c.ws.WriteMessage(kind, data)
}

// Send sends a well-formed text message.
func (c *Conn) Send(m message.Message) { c.SendText(Encode(m)) }

// Encode returns the text of m, for a script to spoil.
func Encode(m message.Message) string { return string(must.Get(message.Encode(m))) }

// SendText sends any text.
func (c *Conn) SendText(text string) {
	c.s.Note("%s → %s", c.name, text)
	c.write(websocket.TextMessage, []byte(text))
}

// SendBinary sends any bytes.
func (c *Conn) SendBinary(data []byte) {
	c.s.Note("%s → %s", c.name, received{true, data})
	c.write(websocket.BinaryMessage, data)
}

// Close begins the closing handshake. With the code 1005 the frame has no code.
func (c *Conn) Close(code protocol.CloseCode, reason string) {
	c.s.Note("%s → close %s", c.name, Closing{code, reason})
	c.write(websocket.CloseMessage, websocket.FormatCloseMessage(int(code), reason))
}

// Drop cuts the connection with no close frame, as a failing network does.
func (c *Conn) Drop() {
	c.s.Note("%s → cut with no close frame", c.name)
	c.ws.Close()
}

// Stall stops the reading after one more message at most, as a relay does for a slow reader, or has it go on.
func (c *Conn) Stall(stalled bool) {
	c.s.Note("%s   reading: %t", c.name, !stalled)
	c.s.Update(func() { c.stalled = stalled })
}

// Ping waits for a pong. Whatever the other side sent before it has then arrived.
func (c *Conn) Ping(requirement string) {
	before := Read(c.s, func() int { return c.pongs })
	c.s.Note("%s → ping", c.name)
	c.write(websocket.PingMessage, nil)
	c.s.Wait(requirement, "a pong", func() bool { return c.pongs > before || c.closing != nil })
	if Read(c.s, func() int { return c.pongs }) == before {
		c.s.Fail(requirement, "a pong", "close %s", c.closing)
	}
}

// Ready reports whether a message or the close has arrived. It is for use inside [Script.Wait].
func (c *Conn) Ready() bool { return len(c.inbox) > 0 || c.closing != nil }

// HasBinary reports whether a binary message waits to be read. It is for use inside [Script.Wait].
func (c *Conn) HasBinary() bool {
	return slices.ContainsFunc(c.inbox, func(m received) bool { return m.binary })
}

// Closed reports whether the connection has ended. It is for use inside [Script.Wait].
func (c *Conn) Closed() bool { return c.closing != nil }

// take returns the next message, or the close if none is left.
func (c *Conn) take(requirement, expected string) (m received, closing *Closing) {
	c.s.Wait(requirement, expected, func() bool {
		if len(c.inbox) > 0 {
			m, c.inbox = c.inbox[0], c.inbox[1:]
			return true
		}
		closing = c.closing
		return closing != nil
	})
	return m, closing
}

func (c *Conn) next(requirement, expected string, binary bool) []byte {
	m, closing := c.take(requirement, expected)
	if closing != nil {
		c.s.Fail(requirement, expected, "close %s", closing)
	}
	if m.binary != binary {
		c.s.Fail("WSC-4", expected, "%s", m)
	}
	return m.data
}

// decode reads a text message that the role from has sent.
func (c *Conn) decode(channel message.Channel, from protocol.Role, text []byte, inForce protocol.Extensions) message.Message {
	m, err := message.DecodeWith(channel, from, text, inForce)
	if err != nil {
		c.s.Fail("WSC-2", "a message of the right shape", "%v, in %s", err, received{data: text})
	}
	return m
}

// Silent fails if a message is waiting to be read.
func (c *Conn) Silent(requirement, expected string) {
	if inbox := Read(c.s, func() []received { return c.inbox }); len(inbox) > 0 {
		c.s.Fail(requirement, expected, "%s", inbox[0])
	}
}

// Discard forgets the messages that wait to be read.
func (c *Conn) Discard() { c.s.Update(func() { c.inbox = nil }) }

// AwaitClose waits until the other side has closed, whatever it sent before.
func (c *Conn) AwaitClose(requirement, expected string) Closing {
	c.s.Wait(requirement, expected, c.Closed)
	return *c.closing
}

// ExpectClose fails unless the very next thing is a close with this code.
func (c *Conn) ExpectClose(requirement string, code protocol.CloseCode) Closing {
	expected := fmt.Sprintf("close %d and nothing before it", code)
	m, closing := c.take(requirement, expected)
	if closing == nil {
		c.s.Fail(requirement, expected, "%s", m)
	}
	if closing.Code != code {
		c.s.Fail(requirement, expected, "close %s", closing)
	}
	return *closing
}
