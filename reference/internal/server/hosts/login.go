package hosts

import (
	"context"
	"errors"
	"net/http"
	"time"

	"bothy.example/terminal/reference/internal/server/audit"
	"bothy.example/terminal/reference/internal/server/httpx"
	"bothy.example/terminal/reference/internal/server/relay"
	"bothy.example/terminal/reference/internal/server/store"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
	"bothy.example/terminal/reference/protocol/message"
	"bothy.example/terminal/reference/protocol/token"
)

// A Login is a host that has proved its key on a control or data connection.
type Login struct {
	Host         *Host
	HostVersion  string
	LiveSessions []protocol.ID       // control
	Session      protocol.ID         // data
	JWKS         protocol.JWKS       // as sent in hello
	Extensions   protocol.Extensions // in force
}

// Login opens a control or data connection. A refusal is a relay.Close (WSC-9).
func (s *Service) Login(ctx context.Context, r *http.Request, c *relay.Conn, channel message.Channel) (Login, error) {
	hello := s.hello()
	if channel == message.Control { // EXT-4
		hello.Extensions = protocol.OfferIn(r.Header.Values(protocol.ExtensionsHeader)).Answer(protocol.ExtEndedAck + "," + protocol.ExtLimits + "," + protocol.ExtLock)
	}
	if err := c.Send(hello); err != nil {
		return Login{}, err
	}
	login, err := s.identify(ctx, c, channel, hello)
	// WSC-10. A proof that verifies is never limited by its address, which a neighbour can use up.
	if refusal, ok := errors.AsType[relay.Close](err); ok && refusal.Code != protocol.CloseRateLimited && refusal.Code != protocol.CloseHostDisabled {
		if wait, ok := s.failures.Allow(httpx.ClientAddr(r)); !ok {
			return login, relay.RateLimited(wait)
		}
	}
	return login, err
}

func (s *Service) hello() message.Hello {
	t := s.Config.Terminal
	return message.Hello{
		ProtocolVersions: []int{protocol.Version}, Challenge: protocol.Random32(), ServerTime: time.Now(), // WSC-8
		HeartbeatIntervalMS: t.HostHeartbeatInterval.Milliseconds(), HeartbeatMissLimit: t.HostHeartbeatMissLimit,
		ClockLeewayMS: s.Config.Auth.ClockLeeway.Milliseconds(), IdleTimeoutMS: t.IdleTimeout.Milliseconds(),
		DetachGraceMS: t.DetachGrace.Milliseconds(), JWKS: s.Keys.JWKS(),
	}
}

func (s *Service) identify(ctx context.Context, c *relay.Conn, channel message.Channel, hello message.Hello) (Login, error) {
	login := Login{JWKS: hello.JWKS, Extensions: hello.Extensions}
	m, err := c.Receive(channel, time.Now().Add(s.Config.Terminal.HostAuthTimeout), protocol.CloseHostProofFailed)
	if err != nil {
		return login, err
	}
	var id message.Identify
	switch m := m.(type) {
	case *message.ControlIdentify:
		id, login.LiveSessions = m.Identify, m.LiveSessions
	case *message.DataIdentify:
		id, login.Session = m.Identify, m.SessionID
	default: // WSC-4
		return login, relay.Close{Code: protocol.CloseDecodeError}
	}
	switch {
	case id.ProtocolVersion != protocol.Version:
		return login, relay.Close{Code: protocol.CloseVersionTooOld}
	case !protocol.ValidVersion(id.HostVersion):
		return login, relay.Close{Code: protocol.CloseDecodeError, Reason: "host_version is not a semantic version"}
	}
	login.HostVersion = id.HostVersion
	if login.Host, err = s.authenticate(ctx, id, hello.Challenge); err != nil {
		return login, err
	}
	c.Identified()
	return login, s.Charge(id.HostID)
}

// Charge counts a costly step against a host's rate limit.
func (s *Service) Charge(host protocol.ID) error {
	if wait, ok := s.perHost.Allow(host); !ok {
		return relay.RateLimited(wait)
	}
	return nil
}

func (s *Service) authenticate(ctx context.Context, id message.Identify, challenge protocol.Bytes32) (*Host, error) {
	event := audit.Event{Action: "host.connect", Host: id.HostID}
	deny := func(how relay.Close, reason string) (*Host, error) {
		s.Audit.Deny(ctx, event, api.CodeUnauthenticated, reason)
		return nil, how
	}
	h, err := Load(ctx, s.DB, id.HostID)
	if errors.Is(err, store.ErrNotFound) || err == nil && h.Fingerprint() == "" {
		return deny(relay.Close{Code: protocol.CloseHostUnpaired}, "unpaired")
	} else if err != nil {
		return nil, err
	}
	switch err := token.VerifyHostProof(id.Proof, protocol.Ed25519JWK(h.AuthKey), h.ID, challenge, time.Now(), s.Config.Auth.ClockLeeway); {
	case errors.Is(err, token.ErrOtherKey):
		return deny(relay.Close{Code: protocol.CloseHostUnpaired}, "unpaired")
	case errors.Is(err, token.ErrClock):
		return deny(relay.Close{Code: protocol.CloseHostProofFailed, Reason: "the host's clock is too far from the server's"}, "clock")
	case err != nil: // TOK-12
		return deny(relay.Close{Code: protocol.CloseHostProofFailed}, "proof_failed")
	case !h.mayConnect():
		event.Actor = audit.Host(h.ID)
		return deny(relay.Close{Code: protocol.CloseHostDisabled}, string(h.State))
	}
	return h, nil
}

// Dismissal returns how to close a control connection that has logged in with
// key, if h no longer allows it (LIF-7).
func (h *Host) Dismissal(key protocol.Bytes32) error {
	switch {
	case h.AuthKey != key:
		return relay.Close{Code: protocol.CloseHostUnpaired}
	case h.DisabledReason == DisabledDuplicate:
		return relay.Close{Code: protocol.CloseHostDuplicate}
	case !h.mayConnect():
		return relay.Close{Code: protocol.CloseHostDisabled}
	}
	return nil
}
