package server

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"time"

	"bothy.example/terminal/reference/internal/server/audit"
	"bothy.example/terminal/reference/internal/server/config"
	"bothy.example/terminal/reference/internal/server/identity"
	"bothy.example/terminal/reference/internal/server/keys"
	"bothy.example/terminal/reference/internal/server/store"
)

// Backup writes a consistent copy of the database, which may be in use. The
// copy restores into either kind of database, and does not hold the master secret.
func Backup(ctx context.Context, cfg config.Config, log *slog.Logger, w io.Writer) error {
	if _, err := os.Stat(cfg.SQLiteFile()); cfg.Database.URL == "" && err != nil {
		return fmt.Errorf("there is no database to back up: %w", err)
	}
	return store.Backup(ctx, storeOptions(cfg, log), w)
}

// Restore loads a backup into an empty database, and returns when the backup was
// taken. What was revoked since then is unknown, so every login ends and the
// signing key is replaced (IDN-21). If it fails, the database stays empty.
func Restore(ctx context.Context, cfg config.Config, log *slog.Logger, r io.Reader) (taken time.Time, err error) {
	secret, err := keys.LoadSecret(cfg.SecretFile())
	if errors.Is(err, os.ErrNotExist) {
		return taken, fmt.Errorf("%s is missing: first put the backup's master secret there", cfg.SecretFile())
	}
	if err != nil {
		return taken, err
	}
	s, err := connect(ctx, cfg, log)
	if err != nil {
		return taken, err
	}
	defer s.Close()
	err = s.db.WriteLong(ctx, func(tx *store.Tx) (err error) {
		if taken, err = store.Restore(ctx, tx, r); err != nil {
			return err
		}
		instance, err := secret.Check(ctx, tx)
		if err != nil {
			return fmt.Errorf("%s: %w", cfg.SecretFile(), err)
		}
		if _, err := secret.Replace(ctx, tx, instance); err != nil {
			return err
		}
		if err := identity.EndAllLogins(ctx, tx); err != nil {
			return err
		}
		// The backup's nodes hold no connection. Their hosts would look connected until the leases ran out.
		if _, err := tx.Exec(ctx, `DELETE FROM nodes`); err != nil {
			return err
		}
		e := audit.Event{Action: "backup.restore", Actor: audit.Operator, Detail: map[string]any{"taken_at": taken}}
		return audit.New(s.db, secret, cfg.Limits.AuditDenials, log).Append(ctx, tx, e)
	})
	return taken, err
}
