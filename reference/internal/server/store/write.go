package store

import (
	"context"
	"database/sql"
	"time"
)

// A Tx is a transaction that holds the write lock.
type Tx struct {
	// Now is when the lock was taken, at the precision of a column.
	Now time.Time

	tx            *sql.Tx
	rightsChanged bool
	rehearsed     bool
	beforeCommit  []func(context.Context) error
	afterCommit   []func()
	undo          []func()
}

// Write runs change in a transaction, and commits it unless change fails.
//
// It first takes the instance's one write lock, so Writes are serial on all
// nodes: what one reads stays true until it commits, and the audit chain has
// one order (AUZ-21).
func (db *DB) Write(ctx context.Context, change func(*Tx) error) error {
	return db.write(ctx, timeout, change)
}

// WriteLong is Write for an operator's command that goes through every row.
func (db *DB) WriteLong(ctx context.Context, change func(*Tx) error) error {
	return db.write(ctx, 24*time.Hour, func(tx *Tx) error {
		if db.dialect.noIdleLimit != "" {
			if _, err := tx.Exec(ctx, db.dialect.noIdleLimit); err != nil {
				return err
			}
		}
		return change(tx)
	})
}

func (db *DB) write(ctx context.Context, limit time.Duration, change func(*Tx) error) error {
	tx, err := db.commit(ctx, limit, change)
	if err != nil {
		return db.noteRefusal(err)
	}
	for _, f := range tx.afterCommit {
		f()
	}
	return nil
}

func (db *DB) commit(ctx context.Context, limit time.Duration, change func(*Tx) error) (*Tx, error) {
	release, err := db.takeTurn(ctx)
	if err != nil {
		return nil, err
	}
	defer release()
	// A caller that leaves must not interrupt COMMIT, whose outcome would be unknown.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), limit)
	defer cancel()
	inner, err := db.writer.BeginTx(ctx, nil)
	if err != nil {
		return nil, classify(err)
	}
	defer inner.Rollback() //nolint:errcheck // after a commit it fails, and before one the first error counts
	tx := &Tx{tx: inner}
	defer func() {
		for _, f := range tx.undo {
			f()
		}
	}()
	if db.dialect.lock != "" {
		if _, err := tx.Exec(ctx, db.dialect.lock); err != nil {
			return nil, err
		}
	}
	tx.Now = Now()
	if err := db.run(ctx, tx, change); err != nil {
		return nil, err
	}
	for _, f := range tx.beforeCommit {
		if err := f(ctx); err != nil {
			return nil, err
		}
	}
	if err := inner.Commit(); err != nil {
		return nil, classify(err)
	}
	tx.undo = nil
	return tx, nil
}

// Now returns the time as a column would hold it.
func Now() time.Time { return time.Now().UTC().Truncate(time.Microsecond) }

// SettleRights runs OnRightsChange now, if RightsChanged was called, and not again later.
func (db *DB) SettleRights(ctx context.Context, tx *Tx) error {
	if !tx.rightsChanged || db.OnRightsChange == nil {
		return nil
	}
	tx.rightsChanged = false
	return db.OnRightsChange(ctx, tx)
}

// RightsChanged has the live sessions evaluated again before the commit.
func (tx *Tx) RightsChanged() { tx.rightsChanged = true }

// BeforeCommit runs f as a last step of the transaction.
func (tx *Tx) BeforeCommit(f func(context.Context) error) {
	tx.beforeCommit = append(tx.beforeCommit, f)
}

// AfterCommit runs f on this node if the transaction commits, outside the lock.
func (tx *Tx) AfterCommit(f func()) { tx.afterCommit = append(tx.afterCommit, f) }

// OnRollback runs f if the transaction fails, before this node's next Write begins.
// It is for memory that has to change inside the transaction.
func (tx *Tx) OnRollback(f func()) { tx.undo = append(tx.undo, f) }

// Exec runs a statement and returns the number of rows it changed.
func (tx *Tx) Exec(ctx context.Context, query string, args ...any) (int64, error) {
	return exec(ctx, tx.tx, query, args)
}

// Row runs a query for one row when that row is scanned.
func (tx *Tx) Row(ctx context.Context, query string, args ...any) Row {
	return firstRow{ctx, tx, query, args}
}

// Each calls visit for every row of a query.
func (tx *Tx) Each(ctx context.Context, visit func(Row) error, query string, args ...any) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	return each(ctx, tx.tx, visit, query, args)
}
