package identity

import (
	"context"
	"errors"

	"bothy.example/terminal/reference/internal/server/audit"
	"bothy.example/terminal/reference/internal/server/store"
	"bothy.example/terminal/reference/protocol"
)

// Sweep ends the logins that have expired, and deletes what can no longer be used.
func (s *Service) Sweep(ctx context.Context) error {
	now := store.Now()
	var errs []error
	for _, table := range []string{"spent", "approvals", "invitations"} {
		// Another node's clock may be behind, and a device may still ask what became of its approval.
		_, err := s.db.Exec(ctx, `DELETE FROM `+table+` WHERE expires_at < $1`, now.Add(-s.cfg.Auth.ClockLeeway-s.cfg.Auth.OwnerStepUpMaxAge))
		errs = append(errs, err)
	}
	due, err := store.Exists(ctx, s.db, `SELECT 1 FROM logins WHERE ended_at IS NULL AND expires_at <= $1`, now)
	if due {
		err = s.db.Write(ctx, func(tx *store.Tx) error {
			n, err := endLogins(ctx, tx, protocol.ReasonSessionRevoked, `expires_at <= $1`)
			if err != nil || n == 0 {
				return err
			}
			return s.audit.Append(ctx, tx, audit.Event{Action: "login.expire", Actor: audit.System, Detail: map[string]any{"logins": n}})
		})
	}
	return errors.Join(append(errs, err)...)
}
