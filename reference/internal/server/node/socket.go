package node

import (
	"errors"
	"time"

	"bothy.example/terminal/reference/internal/server/relay"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/message"
)

// farewell is how long a refused peer has to take its close code.
const farewell = 5 * time.Second

// Send writes a message.
func Send(c *relay.Conn, m message.Message) error {
	text, err := message.Encode(m)
	if err != nil {
		return err
	}
	return c.Send(text)
}

// Receive reads a client's message. Its errors for the client's faults are
// close codes: late, and 4002 (WSC-3).
func Receive(c *relay.Conn, channel message.Channel, deadline time.Time, late protocol.CloseCode) (message.Message, error) {
	from := protocol.Host
	if channel == message.Stream {
		from = protocol.Device
	}
	text, err := c.Receive(deadline)
	switch {
	case errors.Is(err, relay.ErrLate):
		return nil, relay.Close{Code: late}
	case errors.Is(err, relay.ErrMalformed):
		return nil, relay.Close{Code: protocol.CloseDecodeError}
	case err != nil:
		return nil, err
	}
	m, err := message.Decode(channel, from, text)
	if err != nil {
		return nil, relay.Close{Code: protocol.CloseDecodeError}
	}
	return m, nil
}

// RateLimited is the close of a peer that has to wait.
func RateLimited(wait time.Duration) relay.Close {
	return relay.Close{Code: protocol.CloseRateLimited, Reason: protocol.RetryAfterReason(wait)}
}

// Dismiss closes c with the code that err is, or else with 4000.
func (n *Node) Dismiss(c *relay.Conn, err error) {
	how, ok := errors.AsType[relay.Close](err)
	switch {
	case errors.Is(err, relay.ErrGone):
		return
	case n.life.Err() != nil:
		how = relay.Close{Code: protocol.CloseServerRestart}
	case !ok:
		n.Warn("serve a WebSocket", err)
		how = relay.Close{Code: protocol.CloseInternalError}
	}
	c.Close(how, farewell)
}
