package sessions

import (
	"bytes"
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
	socket, terms, err := s.login(c, m)
	if err != nil {
		s.log.Warn("could not open a data connection", "error", err)
		s.remove(c, err)
		return
	}
	defer context.AfterFunc(t.ctx, socket.AbortSoon)() // a host that stops waits for no slow reader
	defer socket.Release()
	t.SetTerms(terms)
	s.mu.Lock()
	if c.socket, s.slowDial = socket, 0; c.ctx.Err() != nil {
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

// receive reads one frame and acts on it. The channel lets nothing take effect before start (ADM-18).
func (s *session) receive(c *connection) error {
	message, err := c.socket.ReadBinary()
	if err != nil {
		return err
	}
	f, err := c.channel.OpenFrame(message)
	switch {
	case err != nil:
	case f.Type == frame.Resume:
		s.beginResume(c, f)
	case f.Type == frame.Terminal:
		c.facts = frame.Facts(f.Data)
	case f.Type == frame.Command:
		c.command = bytes.Clone(f.Data)
	case f.Type == frame.Lock:
		c.opening = string(f.Data)
	case f.Type == frame.Start:
		if err := s.screenStart(c); err != nil {
			return err
		}
		c.socket.SetReadDeadline(time.Time{})
		s.resize(c, f)
		s.beginSigns(c)
		if s.table.Config().RequireLocalConfirm {
			// The reader goes on, to answer pings and to notice a device that gives up.
			s.table.running.Go(func() { s.confirmAndStart(c) })
		} else {
			s.start(c)
		}
	case f.Type == frame.Resize:
		s.resize(c, f)
	case f.Type == frame.Close:
		s.closeForDevice()
	case f.Type == frame.EOF, f.Type == frame.Signal, f.Type == frame.Shut:
		err = s.takeWish(c, f)
	case c.resume != nil:
		err = s.takeResumed(c, f)
	default:
		s.typeIn(c, f.Data)
	}
	if err != nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.refuseFrame(c, err)
	}
	return err
}

func (s *session) closeForDevice() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.exitCode != nil {
		s.endExited() // RES-25
	} else {
		s.step(stop(protocol.ReasonClientClosed, "")) // FRM-8
	}
}

// refuseFrame fails the channel, and ends the session (ADM-22). It needs s.mu.
func (s *session) refuseFrame(c *connection, err error) {
	s.log.Warn("refused a frame", "error", err)
	c.channel.Fail()
	c.refuse(protocol.DetailHandshakeFailed)
	s.step(stop(protocol.ReasonOpenFailed, protocol.DetailHandshakeFailed))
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
	if code == protocol.CloseNormal && s.state.Running() && s.stream.Awaited() && s.latest == c.number {
		s.table.Client.Network.Prepare() // the server has lost the device (RLY-8), which will attach again
	}
	c.cancel() // under the lock, so that a confirmation that comes now starts nothing
	s.step(lifecycle.Event{Kind: lifecycle.Lost, Conn: c.number})
	s.table.release(s, s.state.Phase == lifecycle.Waiting)
}
