package store

import (
	"context"
	"database/sql"
)

// A Querier runs SQL, with placeholders $1, $2 and so on. It is a *DB or a *Tx.
type Querier interface {
	Exec(ctx context.Context, query string, args ...any) (rows int64, err error)
	Row(ctx context.Context, query string, args ...any) Row
	// Each's visit must not run a query of its own: All serves that need.
	Each(ctx context.Context, visit func(Row) error, query string, args ...any) error
}

// A Row is one row of a result. Scan returns ErrNotFound if there is none.
type Row interface {
	Scan(dest ...any) error
}

// All returns every row of a query as read by scan, and never a nil slice.
func All[T any](ctx context.Context, q Querier, scan func(Row) (T, error), query string, args ...any) ([]T, error) {
	all := []T{}
	err := q.Each(ctx, func(r Row) error {
		item, err := scan(r)
		all = append(all, item)
		return err
	}, query, args...)
	return all, err
}

// Column reads a row of one column.
func Column[T any](r Row) (value T, err error) {
	err = r.Scan(&value)
	return value, err
}

// Exists reports whether a query has a row.
func Exists(ctx context.Context, q Querier, query string, args ...any) (bool, error) {
	return Column[bool](q.Row(ctx, `SELECT EXISTS (`+query+`)`, args...))
}

// A runner is a *sql.DB or a *sql.Tx.
type runner interface {
	ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error)
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

func exec(ctx context.Context, r runner, query string, args []any) (int64, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	args, err := toColumns(args)
	if err != nil {
		return 0, err
	}
	result, err := r.ExecContext(ctx, query, args...)
	if err != nil {
		return 0, classify(err)
	}
	return result.RowsAffected()
}

func each(ctx context.Context, r runner, visit func(Row) error, query string, args []any) error {
	args, err := toColumns(args)
	if err != nil {
		return err
	}
	rows, err := r.QueryContext(ctx, query, args...)
	if err != nil {
		return classify(err)
	}
	defer rows.Close()
	for rows.Next() {
		if err := visit(currentRow{rows}); err != nil {
			return err
		}
	}
	return classify(rows.Err())
}

type currentRow struct{ rows *sql.Rows }

func (r currentRow) Scan(dest ...any) error {
	scanners := make([]any, len(dest))
	for i, d := range dest {
		scanners[i] = fromColumn{d}
	}
	return classify(r.rows.Scan(scanners...))
}

type firstRow struct {
	ctx   context.Context
	q     Querier
	query string
	args  []any
}

func (f firstRow) Scan(dest ...any) error {
	found := false
	err := f.q.Each(f.ctx, func(r Row) error {
		if found {
			return nil
		}
		found = true
		return r.Scan(dest...)
	}, f.query, f.args...)
	if err == nil && !found {
		return ErrNotFound
	}
	return err
}
