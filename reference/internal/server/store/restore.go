package store

import (
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"
)

// insertBatch is how many rows one INSERT of a restore holds.
const insertBatch = 32

var (
	errNotABackup = errors.New("this is not a backup made by bothy-server backup")
	columnForm    = regexp.MustCompile(`^[a-z][a-z0-9_]*$`)
)

// Restore loads a backup into an empty database, and returns when it was taken.
func Restore(ctx context.Context, tx *Tx, r io.Reader) (taken time.Time, err error) {
	if used, err := Exists(ctx, tx, `SELECT 1 FROM instance`); err != nil {
		return taken, err
	} else if used {
		return taken, errors.New("the database is not empty: restore into a new one, before a server has started on it")
	}
	in, header, err := openBackup(r)
	switch {
	case err != nil:
		return taken, err
	case header.Format > FormatVersion():
		return taken, newerFormat("backup", header.Format)
	case header.Format < FormatVersion():
		return header.TakenAt, loadOlder(ctx, tx, in, header.Format)
	}
	return header.TakenAt, load(ctx, tx, in, header.Format)
}

func openBackup(r io.Reader) (in *json.Decoder, header backupHeader, err error) {
	unzipped, err := gzip.NewReader(r)
	if err != nil {
		return nil, header, errNotABackup
	}
	in = json.NewDecoder(unzipped)
	in.UseNumber()
	if in.Decode(&header) != nil || header.Format < 1 {
		return nil, header, errNotABackup
	}
	return in, header, nil
}

// loadOlder migrates the backup in a scratch database, so that tx is still all or nothing.
func loadOlder(ctx context.Context, tx *Tx, in *json.Decoder, format int64) error {
	dir, err := os.MkdirTemp("", "bothy-restore")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	scratch, err := open(ctx, Options{File: filepath.Join(dir, "scratch.db")}, format)
	if err != nil {
		return err
	}
	defer scratch.Close()
	if err := scratch.WriteLong(ctx, func(tx *Tx) error { return load(ctx, tx, in, format) }); err != nil {
		return err
	}
	if err := scratch.migrate(ctx, FormatVersion()); err != nil {
		return err
	}
	r, w := io.Pipe()
	defer r.Close()
	go func() { w.CloseWithError(scratch.dump(ctx, w)) }()
	_, err = Restore(ctx, tx, r)
	return err
}

func load(ctx context.Context, tx *Tx, in *json.Decoder, format int64) error {
	for _, table := range tables(format) {
		var header tableHeader
		if err := in.Decode(&header); err != nil {
			return damaged(err)
		}
		if header.Table != table || slices.ContainsFunc(header.Columns, func(c string) bool { return !columnForm.MatchString(c) }) {
			return damaged(fmt.Errorf("expected the table %s", table))
		}
		for left := header.Rows; left > 0; left -= insertBatch {
			if err := loadRows(ctx, tx, in, header, min(left, insertBatch)); err != nil {
				return fmt.Errorf("table %s: %w", table, err)
			}
		}
	}
	if _, err := in.Token(); !errors.Is(err, io.EOF) { // reading to the end checks the checksum
		return damaged(errors.Join(errors.New("it does not end after the last table"), err))
	}
	return nil
}

func loadRows(ctx context.Context, tx *Tx, in *json.Decoder, header tableHeader, n int64) error {
	var tuples []string
	var args []any
	for range n {
		var row []any
		if err := in.Decode(&row); err != nil {
			return damaged(err)
		}
		places := make([]string, len(row))
		for i, value := range row {
			if number, ok := value.(json.Number); ok {
				var err error
				if value, err = number.Int64(); err != nil {
					return damaged(err)
				}
			}
			args = append(args, value)
			places[i] = fmt.Sprint("$", len(args))
		}
		tuples = append(tuples, "("+strings.Join(places, ", ")+")")
	}
	_, err := tx.Exec(ctx, `INSERT INTO `+header.Table+` (`+strings.Join(header.Columns, ", ")+`) VALUES `+strings.Join(tuples, ", "), args...)
	return err
}

func damaged(cause error) error { return fmt.Errorf("the backup is damaged or incomplete: %w", cause) }
