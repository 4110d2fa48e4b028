package relay

import (
	"errors"
	"io"
	"os"
	"time"

	"github.com/gorilla/websocket"

	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/message"
)

const (
	maxText = 1 << 20
	// Every usual text message fits in shortText. Only so many longer ones are
	// read at a time, which caps the memory that strangers can make us hold.
	shortText     = 16 << 10
	longTextSlots = 32
	writeTimeout  = 10 * time.Second
)

// longTexts keeps strangers apart, so that they cannot hold up a host's report.
var longTexts = map[bool]chan struct{}{false: make(chan struct{}, longTextSlots), true: make(chan struct{}, longTextSlots)}

// ErrGone means that there is no peer left to tell anything.
var ErrGone = errors.New("the connection is closed")

var errMalformed = errors.New("message of the wrong type or size")

// OnIdentified sets what Identified calls.
func (c *Conn) OnIdentified(f func()) { c.onIdentified = f }

// Identified says that the peer has shown a good credential.
func (c *Conn) Identified() {
	if c.identified = true; c.onIdentified != nil {
		c.onIdentified()
	}
}

// RateLimited is the close of a peer that has to wait.
func RateLimited(wait time.Duration) Close {
	return Close{Code: protocol.CloseRateLimited, Reason: protocol.RetryAfterReason(wait)}
}

// Send writes a text message.
func (c *Conn) Send(m message.Message) error {
	text, err := message.Encode(m)
	if err != nil {
		return err
	}
	_ = c.ws.SetWriteDeadline(time.Now().Add(writeTimeout)) // only sets a field
	defer func() { _ = c.ws.SetWriteDeadline(time.Time{}) }()
	if c.ws.WriteMessage(websocket.TextMessage, text) != nil {
		return ErrGone
	}
	return nil
}

// Receive reads a text message that is complete by the deadline. It fails with
// ErrGone, or with the Close for the client's fault: late, or 4002 (WSC-3).
func (c *Conn) Receive(channel message.Channel, deadline time.Time, late protocol.CloseCode) (message.Message, error) {
	return c.ReceiveWith(channel, deadline, late, "")
}

// ReceiveWith is Receive on a connection with these extensions in force.
func (c *Conn) ReceiveWith(channel message.Channel, deadline time.Time, late protocol.CloseCode, inForce protocol.Extensions) (message.Message, error) {
	_ = c.ws.SetReadDeadline(deadline) // on a closed socket the read fails too
	defer func() { _ = c.ws.SetReadDeadline(time.Time{}) }()
	text, err := c.receive(deadline)
	switch {
	case c.Closing():
		return nil, ErrGone
	case os.IsTimeout(err):
		return nil, Close{Code: late}
	case err != nil && !errors.Is(err, errMalformed):
		return nil, ErrGone
	}
	from := protocol.Host
	if channel == message.Stream {
		from = protocol.Device
	}
	if m, undecodable := message.DecodeWith(channel, from, text, inForce); err == nil && undecodable == nil {
		return m, nil
	}
	return nil, Close{Code: protocol.CloseDecodeError}
}

func (c *Conn) receive(deadline time.Time) ([]byte, error) {
	kind, r, err := c.ws.NextReader()
	if err != nil {
		return nil, err
	}
	if kind != websocket.TextMessage {
		return nil, errMalformed
	}
	text, err := io.ReadAll(io.LimitReader(r, shortText))
	if err != nil || len(text) < shortText {
		return text, err
	}
	slots := longTexts[c.identified]
	select {
	case slots <- struct{}{}:
		defer func() { <-slots }()
	case <-c.dropped:
		return nil, ErrGone
	case <-time.After(time.Until(deadline)):
		return nil, os.ErrDeadlineExceeded
	}
	rest, err := io.ReadAll(io.LimitReader(r, maxText-shortText+1))
	if len(text)+len(rest) > maxText {
		return nil, errMalformed
	}
	return append(text, rest...), err
}
