// Package store is the server's database: an SQLite file, or PostgreSQL for
// several nodes. Both run the same SQL; only locking differs.
//
// Columns are TEXT, BIGINT or BOOLEAN. Arguments and scanned values are
// converted: a time is microseconds since 1970, a value that marshals to text
// is that text, and the zero value of either, like a nil pointer, is NULL.
package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"sync/atomic"
	"time"
)

// timeout bounds one statement, a Write's wait for its turn on this node, and the rest of that Write.
const timeout = 15 * time.Second

// The errors that callers tell apart.
var (
	ErrNotFound    = errors.New("no such row")
	ErrUnavailable = errors.New("the database is unavailable")
)

// Options say which database to open.
type Options struct {
	URL            string // PostgreSQL, if set
	File           string // SQLite otherwise
	MaxConnections int
	Log            *slog.Logger

	onlyReads bool // so a database that takes no writes will do
}

// A DB is an open database. Its Exec takes no write lock, and a power failure
// may lose its last moments: it is for leases, spent proofs and the like, never for a revocation.
// Inside Write, use the Tx alone.
type DB struct {
	// OnRightsChange runs last in every Write that called RightsChanged. If it
	// fails, the change is rolled back. Set it before the first such Write.
	OnRightsChange func(context.Context, *Tx) error

	pool     *sql.DB
	writer   *sql.DB       // one connection, which syncs every commit
	turn     chan struct{} // held by this node's writer
	dialect  dialect
	format   int64
	log      *slog.Logger
	refusing atomic.Bool // a write has failed, and Ready has not seen one succeed since
}

// Open connects, and brings the database to the current format.
func Open(ctx context.Context, o Options) (*DB, error) { return open(ctx, o, FormatVersion()) }

func open(ctx context.Context, o Options, version int64) (*DB, error) {
	connect := connectSQLite
	if o.URL != "" {
		connect = connectPostgres
	}
	db, err := connect(o)
	if err != nil {
		return nil, fmt.Errorf("opening the database: %w", err)
	}
	db.turn, db.log = make(chan struct{}, 1), o.Log
	db.writer.SetMaxOpenConns(1)
	db.pool.SetMaxOpenConns(max(o.MaxConnections, 2))
	db.pool.SetMaxIdleConns(max(o.MaxConnections, 2))
	db.pool.SetConnMaxIdleTime(5 * time.Minute)
	if err := db.migrate(ctx, version); err != nil {
		db.Close()
		return nil, fmt.Errorf("opening the database: %w", err)
	}
	return db, nil
}

// Close ends all use of the database.
func (db *DB) Close() error { return errors.Join(db.pool.Close(), db.writer.Close()) }

// Exec runs a statement and returns the number of rows it changed.
func (db *DB) Exec(ctx context.Context, query string, args ...any) (int64, error) {
	if db.dialect.oneWriter { // queueing here is quicker than SQLite's polling
		release, err := db.takeTurn(ctx)
		if err != nil {
			return 0, err
		}
		defer release()
	}
	rows, err := exec(ctx, db.pool, query, args)
	return rows, db.noteRefusal(err)
}

// Row runs a query for one row when that row is scanned.
func (db *DB) Row(ctx context.Context, query string, args ...any) Row {
	return firstRow{ctx, db, query, args}
}

// Each calls visit for every row of a query.
func (db *DB) Each(ctx context.Context, visit func(Row) error, query string, args ...any) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	return each(ctx, db.pool, visit, query, args)
}

func (db *DB) takeTurn(ctx context.Context) (release func(), err error) {
	select {
	case db.turn <- struct{}{}:
		return func() { <-db.turn }, nil
	case <-ctx.Done():
		return nil, classify(ctx.Err())
	case <-time.After(timeout):
		return nil, classify(context.DeadlineExceeded)
	}
}
