package store

import (
	"context"
	"embed"
	"fmt"
	"io/fs"
	"time"

	"github.com/gofrs/flock"
	"github.com/pressly/goose/v3"
	"github.com/pressly/goose/v3/lock"
)

// Migrations are numbered from 1 without gaps. A released one never changes.
//
//go:embed migrations/*.sql
var migrations embed.FS

// migrationWait bounds the wait for another process to finish migrating.
const migrationWait = 5 * time.Minute

// FormatVersion is the version of the database format that this program writes.
func FormatVersion() int64 { return int64(len(migrationFiles())) }

func migrationFiles() []string {
	files, _ := fs.Glob(migrations, "migrations/*.sql") // fails only on a bad pattern
	return files
}

func (db *DB) migrate(ctx context.Context, version int64) error {
	files, err := fs.Sub(migrations, "migrations")
	if err != nil {
		return err
	}
	var options []goose.ProviderOption
	// Nodes, or a server and a command, may start together.
	if db.dialect.lockFile != "" {
		file := flock.New(db.dialect.lockFile)
		defer file.Close()
		ctx, cancel := context.WithTimeout(ctx, migrationWait)
		defer cancel()
		if _, err := file.TryLockContext(ctx, 10*time.Millisecond); err != nil {
			return err
		}
	} else {
		locker, err := lock.NewPostgresSessionLocker(lock.WithLockTimeout(1, uint64(migrationWait/time.Second)))
		if err != nil {
			return err
		}
		options = append(options, goose.WithSessionLocker(locker))
	}
	provider, err := goose.NewProvider(db.dialect.name, db.writer, files, options...)
	if err != nil {
		return err
	}
	found, err := provider.GetDBVersion(ctx)
	if err != nil {
		return classify(err)
	}
	if found > FormatVersion() {
		return newerFormat("database", found)
	}
	if found < version {
		_, err = provider.UpTo(ctx, version)
	}
	db.format = max(found, version)
	return classify(err)
}

func newerFormat(what string, found int64) error {
	return fmt.Errorf("the %s has format %d, and this bothy-server knows formats up to %d: use a newer bothy-server", what, found, FormatVersion())
}
