package store

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
)

// connectTimeout is for each host of a URL. It leaves a statement the time to try the next ones.
const connectTimeout = 4 * time.Second

func connectPostgres(o Options) (*DB, error) {
	config, err := postgresConfig(o)
	if err != nil {
		return nil, err
	}
	open := func(settings string) *sql.DB {
		return stdlib.OpenDB(*startingWith(config, settings), stdlib.OptionResetSession(func(_ context.Context, c *pgx.Conn) error {
			if !o.onlyReads && c.PgConn().ParameterStatus("default_transaction_read_only") == "on" { // as after a switchover
				return driver.ErrBadConn
			}
			return nil
		}))
	}
	// A node that dies inside Write must not keep the lock, and each statement must see what the lock's last holder committed.
	writer := open(fmt.Sprintf(`SET idle_in_transaction_session_timeout = %d; SET default_transaction_isolation = 'read committed'`, timeout.Milliseconds()))
	return &DB{pool: open(`SET synchronous_commit = off`), writer: writer, dialect: dialect{
		name:        goose.DialectPostgres,
		lock:        `SELECT pg_advisory_xact_lock(7093013773953754161)`,
		noIdleLimit: `SET LOCAL idle_in_transaction_session_timeout = 0`,
	}}, nil
}

// Dial opens a connection of the caller's own to PostgreSQL, and runs a first statement on it.
func Dial(ctx context.Context, o Options, statement string) (*pgx.Conn, error) {
	config, err := postgresConfig(o)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	conn, err := pgx.ConnectConfig(ctx, startingWith(config, statement))
	return conn, classify(err)
}

// startingWith also serves for settings, which a pooler refuses as startup parameters.
func startingWith(config *pgx.ConnConfig, statement string) *pgx.ConnConfig {
	config = config.Copy()
	config.AfterConnect = func(ctx context.Context, c *pgconn.PgConn) error { return c.Exec(ctx, statement).Close() }
	return config
}

func postgresConfig(o Options) (*pgx.ConnConfig, error) {
	config, err := pgx.ParseConfig(o.URL)
	if err != nil {
		return nil, errors.New("database.url is not a usable PostgreSQL URL") // the cause may quote the password
	}
	if config.ConnectTimeout == 0 {
		config.ConnectTimeout = connectTimeout
	}
	if !o.onlyReads { // of several hosts, only the primary will do
		config.ValidateConnect = pgconn.ValidateConnectTargetSessionAttrsReadWrite
	}
	return config, nil
}
