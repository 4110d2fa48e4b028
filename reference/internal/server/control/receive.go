package control

import (
	"context"
	"errors"
	"reflect"
	"slices"
	"time"

	"bothy.example/terminal/reference/internal/server/audit"
	"bothy.example/terminal/reference/internal/server/hosts"
	"bothy.example/terminal/reference/internal/server/relay"
	"bothy.example/terminal/reference/internal/server/sessions"
	"bothy.example/terminal/reference/internal/server/store"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
	"bothy.example/terminal/reference/protocol/message"
)

// receive serves the host's messages, and returns why the connection has ended.
func (c *connection) receive() error {
	t := c.s.Terminal
	// WSC-17. The last heartbeat allowed is sent at the limit, and has to travel.
	silenceLimit := t.HostHeartbeatInterval*time.Duration(t.HostHeartbeatMissLimit) + t.HostHeartbeatInterval/4
	for deadline := time.Now().Add(silenceLimit); ; {
		m, err := c.socket.ReceiveWith(message.Control, deadline, protocol.CloseHeartbeatTimeout, c.extensions)
		if err != nil {
			return err
		}
		c.heardAt = time.Now()
		if _, ok := m.(*message.Heartbeat); ok {
			deadline = c.heardAt.Add(silenceLimit)
		}
		if err := c.answerError(m, c.handle(m)); err != nil {
			return err
		}
		// The end is stored by now, or will never be accepted (END-1).
		if ended, ok := m.(*message.SessionEnded); ok && c.extensions.Has(protocol.ExtEndedAck) {
			if err := c.send(message.SessionEndedAck{SessionID: ended.SessionID}); err != nil {
				return err
			}
		}
		deadline = deadline.Add(time.Since(c.heardAt)) // our delay is not the host's
	}
}

// answerError keeps the connection after the errors that allow it (WSC-14).
func (c *connection) answerError(m message.Message, err error) error {
	if field, ok := errors.AsType[*protocol.FieldError](err); ok {
		return c.send(message.Error{FailedOp: m.Op(), Code: message.CodeValidationFailed, Detail: field.Pointer})
	}
	if errors.Is(err, store.ErrNotFound) {
		return c.send(message.Error{FailedOp: m.Op(), Code: message.CodeNotFound})
	}
	return err
}

func invalid(pointer string) error {
	return &protocol.FieldError{Pointer: pointer, Code: protocol.FieldInvalid}
}

func (c *connection) handle(m message.Message) error {
	switch m := m.(type) {
	case *message.Heartbeat:
		return c.heartbeat(m)
	case *message.Report:
		return c.report(m)
	case *message.SessionStarted:
		return c.started(m.SessionID)
	case *message.SessionEnded:
		return c.ended(m)
	case *message.Activity:
		return c.activity(m)
	case *message.Reserved: // WSC-33
		return nil
	}
	return relay.Close{Code: protocol.CloseDecodeError} // a second identify
}

// heartbeat needs no database, so hosts stay connected through its outage.
func (c *connection) heartbeat(m *message.Heartbeat) error {
	if m.ActiveSessions < 0 {
		return invalid("/active_sessions")
	}
	ack := message.HeartbeatAck{ServerTime: time.Now()}
	if jwks := c.s.Keys.JWKS(); !slices.Equal(jwks.Keys, c.jwks.Keys) {
		c.jwks, ack.JWKS = jwks, &jwks
	}
	return c.send(ack)
}

// WSC-13
func (c *connection) report(m *message.Report) error {
	if err := m.Validate(); err != nil {
		return err
	}
	if err := c.s.Hosts.Charge(c.host); err != nil {
		return err
	}
	if err := c.followLog(m.Lock); err != nil {
		return err
	}
	return c.s.Node.WriteEventually(func(ctx context.Context, tx *store.Tx) error {
		h, err := hosts.Load(ctx, tx, c.host)
		if err != nil {
			return err
		}
		if err := c.checkCurrent(h); err != nil {
			return err
		}
		if m.IsServerHost != h.Report.IsServerHost || !reflect.DeepEqual(m.SessionUsers, h.Report.SessionUsers) {
			tx.RightsChanged()
		}
		h.Report, h.Reported, h.LastSeenAt = *m, true, tx.Now
		return h.Save(ctx, tx)
	})
}

// started also closes a PTY that began during this login, and so was not in live_sessions (WSC-32).
func (c *connection) started(id protocol.ID) error {
	if err := c.step(id, sessions.Event{Kind: sessions.Started}, nil); err != nil {
		return err
	}
	r, err := c.load(c.s.Node.Context(), c.s.DB, id)
	if err != nil || r.State != api.SessionClosed {
		return err
	}
	return c.send(message.SessionClose{SessionID: id, CloseReason: r.Reason})
}

func (c *connection) ended(m *message.SessionEnded) error {
	switch {
	case !m.CloseReason.Valid():
		return invalid("/close_reason")
	case m.CloseReason.HasDetail() && !m.CloseDetail.Valid(), !m.CloseReason.HasDetail() && m.CloseDetail != "":
		return invalid("/close_detail")
	}
	c.markEndReported(m.SessionID)
	return c.step(m.SessionID, sessions.Event{Kind: sessions.Ended, Reason: m.CloseReason, Detail: m.CloseDetail}, m.ExitCode)
}

func (c *connection) step(id protocol.ID, e sessions.Event, exitCode *int32) error {
	// What changes nothing must not take the write lock.
	if r, err := c.load(c.s.Node.Context(), c.s.DB, id); errors.Is(err, store.ErrNotFound) || err == nil && !c.s.Sessions.Changes(r, e) {
		return err
	}
	return c.s.Node.WriteEventually(func(ctx context.Context, tx *store.Tx) error {
		r, err := c.load(ctx, tx, id)
		if err != nil {
			return err
		}
		r.ExitCode = exitCode // saved only if the session was not closed
		_, err = c.s.Sessions.Apply(ctx, tx, r, e, audit.Host(c.host))
		return err
	})
}
