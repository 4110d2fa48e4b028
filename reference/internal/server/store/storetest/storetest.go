// Package storetest runs a test on both databases.
package storetest

import (
	"log/slog"
	"path/filepath"
	"testing"

	"bothy.example/terminal/internal/testkit"
	"bothy.example/terminal/reference/internal/server/store"
)

// Each runs test in parallel on a fresh database of each kind.
func Each(t *testing.T, test func(*testing.T, *store.DB)) {
	t.Helper()
	EachOptions(t, func(t *testing.T, o store.Options) { test(t, Open(t, o)) })
}

// EachOptions is Each for a test that opens the database itself.
func EachOptions(t *testing.T, test func(*testing.T, store.Options)) {
	t.Helper()
	t.Parallel()
	t.Run("sqlite", func(t *testing.T) { t.Parallel(); test(t, SQLite(t)) })
	t.Run("postgres", func(t *testing.T) { t.Parallel(); test(t, Postgres(t)) })
}

// SQLite names a fresh SQLite database.
func SQLite(t testing.TB) store.Options {
	return store.Options{File: filepath.Join(t.TempDir(), "bothy.db"), MaxConnections: 4, Log: slog.New(slog.DiscardHandler)}
}

// Postgres names a fresh PostgreSQL database. Opening it twice gives two nodes.
func Postgres(t testing.TB) store.Options {
	return store.Options{URL: testkit.Postgres(t), MaxConnections: 4, Log: slog.New(slog.DiscardHandler)}
}

// Open opens a database for the length of the test.
func Open(t testing.TB, o store.Options) *store.DB {
	t.Helper()
	db, err := store.Open(t.Context(), o)
	testkit.Check(t, err)
	t.Cleanup(func() { db.Close() })
	return db
}
