package server_test

import (
	"context"
	"errors"
	"net"
	"os"
	"testing"
	"time"

	"bothy.example/terminal/internal/must"
	"bothy.example/terminal/internal/testkit"
	"bothy.example/terminal/reference/internal/server"
	"bothy.example/terminal/reference/internal/server/config"
	"bothy.example/terminal/reference/internal/server/keys"
	. "bothy.example/terminal/reference/internal/server/servertest"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/jws"
	"bothy.example/terminal/reference/protocol/message"
	"bothy.example/terminal/reference/protocol/token"
)

// operator opens an instance as a command does, beside the nodes that run.
func operator(t *testing.T, cfg config.Config) *server.Server {
	t.Helper()
	s, err := server.New(t.Context(), cfg, Log(t))
	OK(t, err)
	t.Cleanup(func() { s.Close() })
	return s
}

// IDN-22: the host verifies every token with the keys of its last heartbeat.
func TestRotationFailsNoOpening(t *testing.T) {
	Each(t, func(t *testing.T, cfg config.Config) {
		cfg.Terminal.HostHeartbeatInterval, cfg.Terminal.HostHeartbeatMissLimit = 400*time.Millisecond, 11
		s := Start(t, cfg)
		ann := s.Owner(t, "ann")
		host := connectHost(t, s, ann)
		known, neverRefreshed := host.keys, ann.With()
		next := must.Get(operator(t, s.Config).RotateKey(t.Context(), false))
		for kid := ""; kid != next.Kid; {
			grant := open(t, ann, host.id)
			must.Get(token.Verify(grant.SessionToken, known))
			must.Get(ann.CloseSession(t.Context(), grant.Session.ID, "test"))
			kid = must.Get(jws.Parse(grant.SessionToken)).Header.Kid
			<-time.After(cfg.Terminal.HostHeartbeatInterval) // the host's rhythm
			OK(t, host.conn.Write(message.Heartbeat{}))
			if ack := await[*message.HeartbeatAck](t, host); ack.JWKS != nil {
				known = *ack.JWKS
			}
		}
		OK(t, Raw(t, "GET", s.URL+"/api/v1/me", "", neverRefreshed.Headers("GET", "/me")...).Err) // a token under the old key
	})
}

func TestAnEmergencyRotationVoidsTheOldKeyAndKeepsLogins(t *testing.T) {
	EachStarted(t, func(t *testing.T, s *Server, ann *Device) {
		next := must.Get(operator(t, s.Config).RotateKey(t.Context(), true))
		testkit.Eventually(t, "the node to drop the old key", func() bool { return s.Keys()[0].Kid == next.Kid })
		Refused(t, Raw(t, "GET", s.URL+"/api/v1/me", "", ann.Headers("GET", "/me")...).Err, "token_expired")
		OK(t, ann.Send("GET /me", nil, nil))
	})
}

func TestReplacingTheMasterSecret(t *testing.T) {
	EachStarted(t, func(t *testing.T, s *Server, ann *Device) {
		b, session := s.Browser(t, ann.Invite(ann.ID())), open(t, ann, connectHost(t, s, ann).id).Session.ID
		checkpoint := must.Get(s.Audit().Head(t.Context()))
		s.Stop()

		forgotten := operator(t, s.Config)
		oldFile := must.Get(operator(t, s.Config).ReplaceSecret(t.Context()))
		if _, err := forgotten.InviteOwner(t.Context(), "eve", false); !errors.Is(err, keys.ErrWrongSecret) {
			t.Errorf("a change under the old secret gave %v", err)
		}
		ctx, cancel := context.WithTimeout(t.Context(), testkit.Patience)
		defer cancel()
		if err := forgotten.Serve(ctx, must.Get(net.Listen("tcp", "127.0.0.1:0"))); !errors.Is(err, keys.ErrWrongSecret) {
			t.Errorf("a node under the old secret ended with %v", err)
		}

		s = s.Restart(t, s.Config)
		Refused(t, ann.Send("GET /me", nil, nil), "session_revoked")
		OK(t, b.Login())
		Equal(t, "the session's end", must.Get(s.Owner(t, "ann").Session(t.Context(), session)).CloseReason, protocol.ReasonSessionRevoked)
		must.Get(s.Audit().Verify(t.Context(), checkpoint))
		Equal(t, "the kept secret's mode", must.Get(os.Stat(oldFile)).Mode().Perm(), 0o600)
	})
}
