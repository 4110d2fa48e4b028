package store

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/pressly/goose/v3"
	"modernc.org/sqlite"
	sqlitelib "modernc.org/sqlite/lib"
)

// A dialect is all that differs between the two databases.
type dialect struct {
	name        goose.Dialect
	lock        string // takes the write lock, unless BEGIN does
	noIdleLimit string // lets one transaction pause for long
	oneWriter   bool
	lockFile    string // is held while migrating, where the database has no lock for that
}

func connectSQLite(o Options) (*DB, error) {
	file, err := filepath.Abs(o.File)
	if err != nil {
		return nil, err
	}
	// SQLite would create it readable by all. Its journal takes this file's mode.
	f, err := os.OpenFile(file, os.O_CREATE|os.O_EXCL, 0o600)
	if err == nil {
		err = f.Close()
	}
	if err != nil && !errors.Is(err, os.ErrExist) {
		return nil, err
	}
	dsn := "file:" + (&url.URL{Path: filepath.ToSlash(file)}).EscapedPath() +
		"?_pragma=busy_timeout(" + strconv.FormatInt(timeout.Milliseconds(), 10) + ")&_pragma=journal_mode(WAL)&_pragma=foreign_keys(1)"
	pool, err := sqlite.NewConnector(dsn + "&_pragma=synchronous(NORMAL)")
	if err != nil {
		return nil, err
	}
	writer, err := sqlite.NewConnector(dsn + "&_pragma=synchronous(FULL)&_txlock=immediate")
	if err != nil {
		return nil, err
	}
	return &DB{pool: sql.OpenDB(pool), writer: sql.OpenDB(writer), dialect: dialect{
		name: goose.DialectSQLite3, oneWriter: true, lockFile: file + ".lock",
	}}, nil
}

// classify marks the errors that say nothing about the statement, only that
// the database cannot serve now.
func classify(err error) error {
	if err != nil && isOutage(err) {
		return fmt.Errorf("%w: %w", ErrUnavailable, err)
	}
	return err
}

func isOutage(err error) bool {
	if _, ok := errors.AsType[*pgconn.ConnectError](err); ok {
		return true
	}
	if pg, ok := errors.AsType[*pgconn.PgError](err); ok {
		// Connection, transaction state (a standby), resources, operator, system.
		return slices.Contains([]string{"08", "53", "57", "58"}, pg.Code[:2]) || pg.Code == "25006" || pg.Code == "25P03"
	}
	if lite, ok := errors.AsType[*sqlite.Error](err); ok {
		return slices.Contains([]int{sqlitelib.SQLITE_BUSY, sqlitelib.SQLITE_INTERRUPT, sqlitelib.SQLITE_IOERR,
			sqlitelib.SQLITE_FULL, sqlitelib.SQLITE_CANTOPEN, sqlitelib.SQLITE_READONLY}, lite.Code()&0xff)
	}
	_, isNet := errors.AsType[net.Error](err)
	return isNet || pgconn.SafeToRetry(err) || slices.ContainsFunc(
		[]error{driver.ErrBadConn, sql.ErrTxDone, io.EOF, io.ErrUnexpectedEOF, context.Canceled},
		func(outage error) bool { return errors.Is(err, outage) })
}
