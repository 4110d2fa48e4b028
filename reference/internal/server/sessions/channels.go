package sessions

import (
	"context"
	"errors"
	"net/http"
	"strconv"
	"time"

	"bothy.example/terminal/reference/internal/server/audit"
	"bothy.example/terminal/reference/internal/server/httpx"
	"bothy.example/terminal/reference/internal/server/identity"
	"bothy.example/terminal/reference/internal/server/relay"
	"bothy.example/terminal/reference/internal/server/store"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
	"bothy.example/terminal/reference/protocol/message"
)

var (
	unknownSession = relay.Close{Code: protocol.CloseSessionClosed, Reason: api.CodeNotFound}
	noCounterpart  = relay.Close{Code: protocol.CloseNoCounterpart}
	replaced       = relay.Close{Code: protocol.CloseReplaced}
	normal         = relay.Close{Code: protocol.CloseNormal}
)

func sessionClosed(reason protocol.CloseReason) relay.Close {
	return relay.Close{Code: protocol.CloseSessionClosed, Reason: string(reason)}
}

func (s *Service) stream(w http.ResponseWriter, r *http.Request) error {
	id, _ := httpx.PathID(r, "id") // what is no ID is an unknown session, in its turn
	event := audit.Event{Action: "terminal.stream", Session: id}
	if s.Identity.ForeignOrigin(r) { // WSC-5
		return s.Audit.Refused(r.Context(), event, httpx.Fail(http.StatusForbidden, api.CodeForbidden, api.ReasonForeignRequest))
	}
	return s.Node.Socket(w, r, func(c *relay.Conn) error {
		session, err := s.admitStream(r, c, &event)
		if err == nil {
			return s.serveStream(session, c)
		}
		if refusal, ok := errors.AsType[relay.Close](err); ok {
			s.Audit.Deny(s.Node.Context(), event, strconv.Itoa(int(refusal.Code)), refusal.Reason)
		}
		return err
	})
}

// admitStream makes the checks of WSC-7, in order.
func (s *Service) admitStream(r *http.Request, c *relay.Conn, event *audit.Event) (*Session, error) {
	hello := message.StreamHello{ProtocolVersions: []int{protocol.Version}, DPoPNonce: s.Identity.Nonce(), ServerTime: time.Now()}
	if err := c.Send(hello); err != nil {
		return nil, err
	}
	m, err := c.Receive(message.Stream, time.Now().Add(s.Terminal.HostAuthTimeout), protocol.CloseAuthFailed)
	if err != nil {
		return nil, err
	}
	id := m.(*message.StreamIdentify) // a device has no other message
	if id.ProtocolVersion != protocol.Version {
		return nil, relay.Close{Code: protocol.CloseDecodeError}
	}
	caller, err := s.Identity.StreamCaller(r, id.DeviceID, id.AccessToken, id.DPoP) // WSC-6
	switch _, refused := errors.AsType[*api.Problem](err); {
	case errors.Is(err, identity.ErrLoginRevoked):
		return nil, relay.Close{Code: protocol.CloseLoginRevoked}
	case refused:
		return nil, relay.Close{Code: protocol.CloseAuthFailed}
	case err != nil:
		return nil, err
	}
	c.Identified()
	event.Actor = caller.Actor()
	if wait, ok := s.Identity.PerPerson.Allow(caller.UserID); !ok {
		return nil, relay.RateLimited(wait)
	}
	return s.claim(s.Node.Context(), caller, event)
}

// claim takes the pending session grant from the row, so it does not matter whether
// this node has heard of it (RLY-16).
func (s *Service) claim(ctx context.Context, caller identity.Caller, event *audit.Event) (r *Session, err error) {
	var claimed bool
	err = s.DB.Write(ctx, func(tx *store.Tx) (err error) {
		if r, err = Load(ctx, tx, event.Session); errors.Is(err, store.ErrNotFound) || err == nil && r.Person != caller.UserID {
			return unknownSession
		} else if err != nil {
			return err
		}
		switch event.Host = r.Host; {
		case r.Origin.Device != caller.DeviceID:
			return replaced
		case r.State == api.SessionClosed:
			return sessionClosed(r.Reason)
		}
		r.Node = s.Node.ID
		if claimed, err = s.Apply(ctx, tx, r, Event{Kind: Claim, Generation: r.Generation}, event.Actor); err == nil && !claimed {
			return noCounterpart
		}
		return err
	})
	if claimed && err != nil { // the commit may have happened all the same
		go s.record(r.ID, Event{Kind: Parted, Generation: r.Generation})
	}
	return r, err
}

func (s *Service) serveStream(r *Session, c *relay.Conn) error {
	for {
		l := s.links.obtain(s, r)
		if l.generation != r.Generation {
			return replaced
		}
		if l.serve(relay.Device, c) {
			return nil
		}
		s.links.remove(l) // it had only a host, which has just gone
	}
}

func (s *Service) data(w http.ResponseWriter, r *http.Request) error {
	id, _ := httpx.PathID(r, "id")
	return s.Node.Socket(w, r, func(c *relay.Conn) error { return s.serveData(r, c, id) })
}

func (s *Service) serveData(req *http.Request, c *relay.Conn, id protocol.ID) error {
	login, err := s.Hosts.Login(s.Node.Context(), req, c, message.Data)
	if err != nil {
		return err
	}
	r, err := Load(s.Node.Context(), s.DB, id)
	switch { // WSC-9
	case errors.Is(err, store.ErrNotFound) || err == nil && (r.Host != login.Host.ID || login.Session != id):
		return unknownSession
	case err != nil:
		return err
	case r.State == api.SessionClosed:
		return sessionClosed(r.Reason)
	case r.SessionGrant == Void:
		return noCounterpart
	}
	l := s.links.obtain(s, r)
	l.asksPerson.Store(login.Host.Report.RequireLocalConfirm)
	if !l.serve(relay.Host, c) {
		return noCounterpart
	}
	return nil
}

// record applies an event of a session grant's connections.
func (s *Service) record(id protocol.ID, e Event) {
	s.Node.LogFailure("record a change of a session", s.Node.WriteEventually(func(ctx context.Context, tx *store.Tx) error {
		_, _, err := s.step(ctx, tx, id, e, audit.System)
		return err
	}))
}
