package store

import (
	"context"
	"errors"
)

// takeRoom needs new pages, about as many as the largest ordinary change.
// Its table is dropped unseen, so it has a name that no other program would choose.
const takeRoom = `CREATE TABLE bothy_trial_write AS WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 10000) SELECT i FROM n`

// Ready returns nil if the database answers and takes writes. It only reads,
// unless a write has failed. Then it tries one that needs room, because a full
// disk may still take a small one.
func (db *DB) Ready(ctx context.Context) error {
	if !db.refusing.Load() {
		_, err := Column[int](db.Row(ctx, `SELECT 1`))
		return err
	}
	const giveBack = `DROP TABLE IF EXISTS bothy_trial_write`
	for _, statement := range []string{giveBack + "; " + takeRoom, giveBack} {
		if err := db.Write(ctx, func(tx *Tx) error { _, err := tx.Exec(ctx, statement); return err }); err != nil {
			return err
		}
	}
	db.refusing.Store(false)
	db.log.Info("the database takes writes again")
	return nil
}

// noteRefusal returns err, the outcome of a write, and remembers it for Ready.
func (db *DB) noteRefusal(err error) error {
	if errors.Is(err, ErrUnavailable) && !errors.Is(err, context.Canceled) && !db.refusing.Swap(true) {
		db.log.Error("the database takes no writes", "error", err)
	}
	return err
}
