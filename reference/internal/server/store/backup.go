package store

import (
	"compress/gzip"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"io"
	"regexp"
	"strings"
	"time"
)

// A backup is gzip, whose checksum shows damage and a missing end. It holds JSON
// values: a backupHeader, then for each table a tableHeader and its rows as arrays.
type backupHeader struct {
	Format  int64     `json:"bothy_database_format"`
	TakenAt time.Time `json:"taken_at"`
}

type tableHeader struct {
	Table   string   `json:"table"`
	Columns []string `json:"columns"`
	Rows    int64    `json:"rows"`
}

var createTable = regexp.MustCompile(`(?m)^CREATE TABLE (\w+)`)

// tables lists the tables of a format, each after those it refers to.
func tables(format int64) (names []string) {
	for _, file := range migrationFiles()[:format] {
		text, _ := migrations.ReadFile(file) // it was just listed
		for _, match := range createTable.FindAllSubmatch(text, -1) {
			names = append(names, string(match[1]))
		}
	}
	return names
}

// Backup writes one snapshot of a database to w. It leaves the database in the
// format it has, so that it can be taken just before an upgrade.
func Backup(ctx context.Context, o Options, w io.Writer) error {
	o.onlyReads = true
	db, err := open(ctx, o, 0)
	if err != nil {
		return err
	}
	defer db.Close()
	if db.format == 0 {
		return errors.New("the database is empty: there is nothing to back up")
	}
	return db.dump(ctx, w)
}

func (db *DB) dump(ctx context.Context, w io.Writer) error {
	snapshot, err := db.pool.BeginTx(ctx, &sql.TxOptions{Isolation: sql.LevelRepeatableRead, ReadOnly: true})
	if err != nil {
		return classify(err)
	}
	defer snapshot.Rollback() //nolint:errcheck // it changed nothing
	zipped := gzip.NewWriter(w)
	out := json.NewEncoder(zipped)
	if err := out.Encode(backupHeader{db.format, Now()}); err != nil {
		return err
	}
	for _, table := range tables(db.format) {
		if err := dumpTable(ctx, snapshot, table, out); err != nil {
			return err
		}
	}
	return zipped.Close()
}

func dumpTable(ctx context.Context, snapshot *sql.Tx, table string, out *json.Encoder) error {
	header := tableHeader{Table: table}
	if err := snapshot.QueryRowContext(ctx, `SELECT COUNT(*) FROM `+table).Scan(&header.Rows); err != nil {
		return err
	}
	rows, err := snapshot.QueryContext(ctx, `SELECT * FROM `+table+` ORDER BY 1`)
	if err != nil {
		return err
	}
	defer rows.Close()
	types, err := rows.ColumnTypes()
	if err != nil {
		return err
	}
	row := make([]any, len(types))
	for i, t := range types {
		header.Columns = append(header.Columns, t.Name())
		row[i] = new(any)
		if strings.HasPrefix(t.DatabaseTypeName(), "BOOL") { // SQLite would give a number
			row[i] = new(*bool)
		}
	}
	if err := out.Encode(header); err != nil {
		return err
	}
	for rows.Next() {
		if err := rows.Scan(row...); err != nil {
			return err
		}
		if err := out.Encode(row); err != nil {
			return err
		}
	}
	return rows.Err()
}
