package sessions

import (
	"context"
	"errors"
	"net"
	"time"

	"bothy.example/terminal/reference/internal/host/lifecycle"
	"bothy.example/terminal/reference/internal/host/link"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/channel"
	"bothy.example/terminal/reference/protocol/frame"
	"bothy.example/terminal/reference/protocol/message"
	"bothy.example/terminal/reference/protocol/token"
)

// minSilence keeps a program that is slow to read its input from looking like a dead network.
const minSilence = time.Minute

// A connection is one data connection, from the session.open to its end.
type connection struct {
	*session
	number lifecycle.Conn
	ctx    context.Context
	cancel context.CancelFunc

	socket    *link.Socket // set under table.mu, once logged in
	channel   *channel.Channel
	claims    token.Claims
	workdir   string
	typeahead typeahead

	replayDue bool              // guarded by session.printing once attached
	finish    func(last func()) // set with the effect SendExit
}

func (c *connection) serve(m *message.SessionOpen) {
	socket, terms, err := c.table.Client.Login(c.ctx, message.Data, m.DataPath, func(i message.Identify) message.Message {
		return message.DataIdentify{Identify: i, SessionID: c.id}
	})
	if err != nil {
		c.table.Log.Warn("could not open a data connection", "session", c.id, "error", err)
		c.leave(err)
		return
	}
	defer context.AfterFunc(c.table.ctx, socket.Hurry)() // a host that stops waits for no slow reader
	defer socket.Release()
	context.AfterFunc(c.ctx, c.wakeReader)
	c.table.SetTerms(terms)
	c.adopt(socket)
	socket.KeepAlive(terms.Heartbeat, max(minSilence, terms.Heartbeat*time.Duration(min(terms.MissLimit, 100))))
	socket.SetReadDeadline(time.Now().Add(m.ExpiresAt.Sub(terms.ServerTime))) // ADM-19
	c.leave(c.converse())
}

func (c *connection) adopt(socket *link.Socket) {
	c.table.mu.Lock()
	defer c.table.mu.Unlock()
	if c.socket = socket; c.ctx.Err() != nil {
		c.close(protocol.CloseNormal, "")
	}
	// The reader may be waiting for the program when the socket goes.
	context.AfterFunc(socket.Open(), func() {
		c.cancel()
		c.happen(lifecycle.Event{Kind: lifecycle.Lost, Conn: c.number})
	})
}

// close may be called by any goroutine that holds table.mu, and by the reader.
func (c *connection) close(code protocol.CloseCode, detail protocol.CloseDetail) {
	c.cancel()
	if c.socket != nil {
		c.socket.Close(code, string(detail))
	}
}

func (c *connection) converse() error {
	if err := c.handshake(); err != nil {
		return err
	}
	start, err := c.receive() // ADM-18; the channel lets no other frame come first
	if err != nil {
		return err
	}
	c.socket.SetReadDeadline(time.Time{})
	if c.table.Config.RequireLocalConfirm {
		// The reader goes on, to answer pings and to notice a device that gives up.
		c.typeahead.hold()
		c.table.running.Go(func() {
			defer c.typeahead.release(c.apply)
			if c.confirm() {
				c.begin(start)
			}
		})
	} else {
		c.begin(start)
	}
	for {
		f, err := c.receive()
		switch {
		case err != nil:
			return err
		case f.Type == frame.Close:
			c.happen(stop(protocol.ReasonClientClosed, "")) // FRM-8
		case !c.typeahead.keep(f):
			c.apply(f)
		}
	}
}

func (c *connection) receive() (frame.Frame, error) {
	message, err := c.socket.ReadBinary()
	if err != nil {
		return frame.Frame{}, err
	}
	f, err := c.channel.OpenFrame(message)
	if err != nil { // ADM-22
		c.table.Log.Warn("refused a frame", "session", c.id, "error", err)
		c.close(protocol.CloseHandshakeFailed, protocol.DetailHandshakeFailed)
		c.happen(stop(protocol.ReasonOpenFailed, protocol.DetailHandshakeFailed))
	}
	return f, err
}

// leave draws the consequences of the error that ended the connection.
func (c *connection) leave(err error) {
	t := c.table
	t.mu.Lock()
	defer t.mu.Unlock()
	delete(c.conns, c.number)
	t.connections--
	code, _ := link.CloseOf(err)
	netErr, _ := errors.AsType[net.Error](err)
	switch {
	case code == protocol.CloseSessionClosed: // WSC-30
		c.step(lifecycle.Event{Kind: lifecycle.Closed})
	case c.socket != nil && c.ctx.Err() == nil && netErr != nil && netErr.Timeout() && len(c.conns) == 0:
		c.step(openFailed(protocol.DetailOpenTimeout)) // ADM-19; with another connection, a later grant is under way
	}
	c.cancel() // under the lock, so that a confirmation that comes now starts nothing
	if c.state.Conn == c.number {
		c.step(lifecycle.Event{Kind: lifecycle.Lost, Conn: c.number})
	}
	if c.state.Phase == lifecycle.Waiting && len(c.conns) == 0 {
		delete(t.sessions, c.id)
	}
}

func openFailed(detail protocol.CloseDetail) lifecycle.Event {
	return lifecycle.Event{Kind: lifecycle.OpenFailed, End: lifecycle.End{Reason: protocol.ReasonOpenFailed, Detail: detail}}
}
