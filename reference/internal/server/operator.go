package server

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"bothy.example/terminal/reference/internal/server/audit"
	"bothy.example/terminal/reference/internal/server/bus"
	"bothy.example/terminal/reference/internal/server/identity"
	"bothy.example/terminal/reference/internal/server/keys"
	"bothy.example/terminal/reference/internal/server/store"
	"bothy.example/terminal/reference/protocol/api"
)

// What follows is for the operator, whose credential is the master secret.

// InviteOwner makes the named person an owner, creating them if need be, and
// returns a one-time code and console link for them. With reset, their devices
// and passkeys are revoked first.
func (s *Server) InviteOwner(ctx context.Context, name string, reset bool) (api.Invitation, error) {
	return s.identity.InviteOwner(ctx, name, reset)
}

// Advice returns what the operator should know about a server that starts.
func (s *Server) Advice(ctx context.Context) (advice []string) {
	if found, err := s.identity.HasOwner(ctx); err == nil && !found {
		advice = append(advice, "there is no owner yet: run bothy-server invite-owner NAME")
	}
	if err := s.cfg.Passkeys(); err != nil {
		advice = append(advice, err.Error())
	}
	return advice
}

// Audit returns the audit chain.
func (s *Server) Audit() *audit.Log { return s.audit }

// Keys returns the published signing keys, oldest first.
func (s *Server) Keys() []keys.Key { return s.keys.Published() }

// RotateKey adds a signing key, which takes over once every host knows it.
// With now, it takes over at once and the others are discarded, as after a leak.
func (s *Server) RotateKey(ctx context.Context, now bool) (key keys.Key, err error) {
	t := s.cfg.Terminal
	// A connected host gets the keys with a heartbeat, and is dropped after missing too many.
	lead := keyRefresh + t.HostHeartbeatInterval*time.Duration(t.HostHeartbeatMissLimit+1)
	tail := max(t.SessionTokenTTL, s.cfg.Auth.AccessTokenTTL) + s.cfg.Auth.ClockLeeway
	e := audit.Event{Action: "key.rotate", Actor: audit.Operator, Detail: map[string]any{"now": now}}
	err = s.audit.Write(ctx, &e, func(tx *store.Tx) (err error) {
		s.bus.Publish(tx, bus.Note{Topic: bus.KeysChanged})
		if now {
			key, err = s.keys.Replace(ctx, tx, s.keys.Instance)
		} else {
			key, err = s.keys.Rotate(ctx, tx, lead, tail)
		}
		return err
	})
	return key, err
}

// ReplaceSecret puts the database under a new master secret, with a new signing
// key, and ends all logins. It returns the file in which the old secret is kept
// for older backups. Nodes that still run stop, and s is of no further use.
func (s *Server) ReplaceSecret(ctx context.Context) (oldFile string, err error) {
	file, secret := s.cfg.SecretFile(), keys.NewSecret()
	newFile, oldFile := file+".new", file+".until-"+time.Now().UTC().Format("20060102T150405Z")
	// The old secret opened the database, so a file that an earlier attempt left is not in use.
	if err := os.Remove(newFile); err != nil && !errors.Is(err, os.ErrNotExist) {
		return "", err
	}
	if err := errors.Join(secret.Save(newFile), s.keys.Save(oldFile)); err != nil {
		return "", err
	}
	if err := s.db.WriteLong(ctx, func(tx *store.Tx) error { return s.rekey(ctx, tx, secret) }); err != nil {
		return "", errors.Join(err, os.Remove(oldFile))
	}
	if err := os.Rename(newFile, file); err != nil {
		return "", fmt.Errorf("the database now needs the secret in %s: %w", newFile, err)
	}
	return oldFile, nil
}

func (s *Server) rekey(ctx context.Context, tx *store.Tx, secret keys.Secret) error {
	if err := identity.EndAllLogins(ctx, tx); err != nil {
		return err
	}
	if err := s.db.SettleRights(ctx, tx); err != nil { // which writes audit rows under the old secret
		return err
	}
	if err := s.audit.Append(ctx, tx, audit.Event{Action: "secret.replace", Actor: audit.Operator}); err != nil {
		return err
	}
	if err := s.audit.Rekey(ctx, tx, secret); err != nil {
		return err
	}
	s.bus.Publish(tx, bus.Note{Topic: bus.KeysChanged})
	_, err := secret.Replace(ctx, tx, s.keys.Instance)
	return err
}
