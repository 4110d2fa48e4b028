package sessions

import (
	"context"
	"errors"
	"net"
	"time"

	"bothy.example/terminal/internal/wsconn"
	"bothy.example/terminal/reference/internal/host/lifecycle"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/frame"
	"bothy.example/terminal/reference/protocol/message"
)

// minSilence keeps a program that is slow to read its input from looking like a dead network.
const minSilence = time.Minute

// serve is the reader of a data connection. It dials, shakes hands, acts on start, and then passes frames to the session.
func (s *session) serve(c *connection, m *message.SessionOpen) {
	t := s.table
	defer t.running.Done()
	socket, terms, err := t.Client.Login(c.ctx, message.Data, m.DataPath, func(i message.Identify) message.Message {
		return message.DataIdentify{Identify: i, SessionID: s.id}
	})
	if err != nil {
		s.log.Warn("could not open a data connection", "error", err)
		s.remove(c, err)
		return
	}
	defer context.AfterFunc(t.ctx, socket.AbortSoon)() // a host that stops waits for no slow reader
	defer socket.Release()
	t.SetTerms(terms)
	s.mu.Lock()
	if c.socket = socket; c.ctx.Err() != nil {
		c.close(protocol.CloseNormal, "")
	}
	s.mu.Unlock()
	// The reader may be waiting for the checks or the program when the socket goes.
	context.AfterFunc(socket.Open(), func() {
		c.cancel()
		s.lockAndStep(lifecycle.Event{Kind: lifecycle.Lost, Conn: c.number})
	})
	socket.KeepAlive(terms.Heartbeat, max(minSilence, terms.Heartbeat*time.Duration(min(terms.MissLimit, 100))))
	socket.SetReadDeadline(time.Now().Add(m.ExpiresAt.Sub(terms.ServerTime))) // ADM-19
	for err = s.handshake(c); err == nil; {
		err = s.receive(c)
	}
	s.remove(c, err)
}

// receive reads one frame and acts on it. The channel lets only start come first (ADM-18).
func (s *session) receive(c *connection) error {
	message, err := c.socket.ReadBinary()
	if err != nil {
		return err
	}
	switch f, err := c.channel.OpenFrame(message); {
	case err != nil: // ADM-22
		s.log.Warn("refused a frame", "error", err)
		c.refuse(protocol.DetailHandshakeFailed)
		s.lockAndStep(stop(protocol.ReasonOpenFailed, protocol.DetailHandshakeFailed))
		return err
	case f.Type == frame.Start:
		c.socket.SetReadDeadline(time.Time{})
		s.resize(c, f)
		if s.table.Config.RequireLocalConfirm {
			// The reader goes on, to answer pings and to notice a device that gives up.
			s.table.running.Go(func() { s.confirmAndStart(c) })
		} else {
			s.start(c)
		}
	case f.Type == frame.Data:
		s.typeIn(c, f.Data)
	case f.Type == frame.Resize:
		s.resize(c, f)
	case f.Type == frame.Close:
		s.lockAndStep(stop(protocol.ReasonClientClosed, "")) // FRM-8
	}
	return nil
}

// remove draws the consequences of the error that ended the connection.
func (s *session) remove(c *connection, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.conns, c.number)
	code, _ := wsconn.CloseOf(err)
	netErr, _ := errors.AsType[net.Error](err)
	switch {
	case code == protocol.CloseSessionClosed: // WSC-30
		s.step(lifecycle.Event{Kind: lifecycle.Closed})
	case c.socket != nil && c.ctx.Err() == nil && netErr != nil && netErr.Timeout() && len(s.conns) == 0:
		s.step(openFailed(protocol.DetailOpenTimeout)) // ADM-19; with another connection, a later grant is under way
	}
	c.cancel() // under the lock, so that a confirmation that comes now starts nothing
	s.step(lifecycle.Event{Kind: lifecycle.Lost, Conn: c.number})
	s.table.release(s, s.state.Phase == lifecycle.Waiting)
}
