package store

import (
	"context"
	"errors"
)

// ErrRehearsed is what Write returns for a change that succeeded, and was rolled back as a rehearsal.
var ErrRehearsed = errors.New("the change was only rehearsed")

// A Rehearsal runs a change in tx, and looks at what it has done.
type Rehearsal func(tx *Tx, change func() error) error

type rehearsalKey struct{}

// Rehearse returns a context under which no Write commits. With nil, Writes commit again.
func Rehearse(ctx context.Context, r Rehearsal) context.Context {
	return context.WithValue(ctx, rehearsalKey{}, r)
}

// Rehearses reports whether no Write commits under ctx.
func Rehearses(ctx context.Context) bool { return rehearsalOf(ctx) != nil }

func rehearsalOf(ctx context.Context) Rehearsal {
	r, _ := ctx.Value(rehearsalKey{}).(Rehearsal)
	return r
}

// Rehearsed reports whether q is a transaction that cannot commit.
func Rehearsed(q Querier) bool {
	tx, ok := q.(*Tx)
	return ok && tx.rehearsed
}

// run makes a change with all that follows from it.
func (db *DB) run(ctx context.Context, tx *Tx, change func(*Tx) error) error {
	whole := func() error {
		if err := change(tx); err != nil {
			return err
		}
		return db.SettleRights(ctx, tx)
	}
	rehearse := rehearsalOf(ctx)
	if rehearse == nil {
		return whole()
	}
	tx.rehearsed = true
	if err := rehearse(tx, whole); err != nil {
		return err
	}
	return ErrRehearsed
}
