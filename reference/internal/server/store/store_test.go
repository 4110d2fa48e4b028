package store_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"bothy.example/terminal/internal/testkit"
	"bothy.example/terminal/reference/internal/server/store"
	"bothy.example/terminal/reference/internal/server/store/storetest"
	"bothy.example/terminal/reference/protocol"
)

var check = testkit.Check

func exec(t *testing.T, q store.Querier, statement string, args ...any) {
	t.Helper()
	_, err := q.Exec(t.Context(), statement, args...)
	check(t, err)
}

func count(t *testing.T, q store.Querier, table string) int {
	t.Helper()
	n, err := store.Column[int](q.Row(t.Context(), `SELECT COUNT(*) FROM `+table))
	check(t, err)
	return n
}

func TestValuesComeBackAsTheyWent(t *testing.T) {
	type values struct {
		id   protocol.ID
		at   time.Time
		flag bool
		code *int32
		text protocol.CloseReason
		list []string
	}
	storetest.Each(t, func(t *testing.T, db *store.DB) {
		exec(t, db, `CREATE TABLE v (n BIGINT PRIMARY KEY, id TEXT, at BIGINT, flag BOOLEAN, code BIGINT, text TEXT, list TEXT)`)
		for n, v := range []values{{}, {protocol.NewID(), store.Now(), true, new(int32(0)), "12", []string{"é\x00"}}} {
			exec(t, db, `INSERT INTO v VALUES ($1, $2, $3, $4, $5, $6, $7)`, n, v.id, v.at, v.flag, v.code, v.text, store.JSON(&v.list))
			got := values{id: protocol.NewID(), code: new(int32(1))}
			check(t, db.Row(t.Context(), `SELECT id, at, flag, code, text, list FROM v WHERE n = $1`, n).
				Scan(&got.id, &got.at, &got.flag, &got.code, &got.text, store.JSON(&got.list)))

			if !reflect.DeepEqual(got, v) {
				t.Errorf("got %+v, want %+v", got, v)
			}
		}
		if n := count(t, db, `v WHERE id IS NULL AND at IS NULL AND code IS NULL`); n != 1 {
			t.Errorf("%d rows hold NULLs, want the row of zero values", n)
		}
		if _, err := store.Column[int](db.Row(t.Context(), `SELECT n FROM v WHERE n = 9`)); !errors.Is(err, store.ErrNotFound) {
			t.Errorf("no row gave %v", err)
		}
		if _, err := db.Exec(t.Context(), `INSERT INTO v (n) VALUES (1)`); err == nil || errors.Is(err, store.ErrUnavailable) {
			t.Errorf("a duplicate gave %v", err)
		}
	})
}

func TestWritesAreSerialAcrossNodes(t *testing.T) {
	storetest.EachOptions(t, func(t *testing.T, o store.Options) {
		nodes := []*store.DB{storetest.Open(t, o), storetest.Open(t, o)}
		var all sync.WaitGroup
		for i := range 40 {
			all.Go(func() {
				if err := nodes[i%2].Write(t.Context(), func(tx *store.Tx) error {
					next, err := store.Column[int](tx.Row(t.Context(), `SELECT COUNT(*) FROM spent`))
					if err == nil {
						_, err = tx.Exec(t.Context(), `INSERT INTO spent VALUES ($1, 0)`, fmt.Sprint(next))
					}
					return err
				}); err != nil {
					t.Error(err)
				}
			})
		}
		all.Wait()
	})
}

func TestOnlyACommitHasEffects(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db *store.DB) {
		var seen []int
		after := 0
		var hookResult error
		db.OnRightsChange = func(_ context.Context, tx *store.Tx) error {
			tx.BeforeCommit(func(context.Context) error { seen = append(seen, count(t, tx, "spent")); return nil })
			return hookResult
		}
		write := func(id string, rights bool, result error) error {
			return db.Write(t.Context(), func(tx *store.Tx) error {
				exec(t, tx, `INSERT INTO spent VALUES ($1, 0)`, id)
				tx.AfterCommit(func() { after++ })
				if rights {
					tx.RightsChanged()
				}
				return result
			})
		}
		refusal := errors.New("no")
		hookResult = refusal
		if !errors.Is(write("refused", false, refusal), refusal) || !errors.Is(write("vetoed", true, nil), refusal) {
			t.Error("a refusal was lost")
		}
		check(t, write("no hook", false, nil))
		hookResult = nil
		check(t, write("hook", true, nil))
		if rows := count(t, db, "spent"); rows != 2 || after != 2 || !slices.Equal(seen, []int{2}) {
			t.Errorf("%d rows, %d calls after a commit, and %v rows before one", rows, after, seen)
		}
	})
}

func TestAnOutageIsToldFromAMistake(t *testing.T) {
	t.Parallel()
	o := storetest.Postgres(t)
	db, end := storetest.Open(t, o), testkit.PostgresOutage(t, o.URL)
	for range 3 { // on a connection that was cut, and on new ones
		for _, err := range []error{db.Ready(t.Context()), db.Write(t.Context(), func(*store.Tx) error { return nil })} {
			if !errors.Is(err, store.ErrUnavailable) {
				t.Errorf("an outage gave %v", err)
			}
		}
	}
	end()
	check(t, db.Ready(t.Context()))
}

func TestATrialWriteLeavesOtherTablesAlone(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db *store.DB) {
		exec(t, db, `CREATE TABLE room AS SELECT 1 AS number`) // another program's
		_ = db.Write(t.Context(), func(*store.Tx) error { return store.ErrUnavailable })
		check(t, db.Ready(t.Context()))
		if n := count(t, db, "room"); n != 1 {
			t.Errorf("it has %d rows", n)
		}
	})
}

func TestNodesMayStartTogether(t *testing.T) {
	storetest.EachOptions(t, func(t *testing.T, o store.Options) {
		var all sync.WaitGroup
		for range 6 {
			all.Go(func() {
				if db, err := store.Open(t.Context(), o); err != nil {
					t.Error(err)
				} else {
					db.Close()
				}
			})
		}
		all.Wait()
	})
}

func TestANewerFormatIsRefused(t *testing.T) {
	storetest.EachOptions(t, func(t *testing.T, o store.Options) {
		exec(t, storetest.Open(t, o), `INSERT INTO goose_db_version (version_id, is_applied) VALUES (99, TRUE)`)
		if _, err := store.Open(t.Context(), o); err == nil || !strings.Contains(err.Error(), "has format 99") {
			t.Errorf("got %v", err)
		}
	})
}

func TestTheSQLiteFileIsPrivateWhateverItsName(t *testing.T) {
	t.Parallel()
	o := storetest.SQLite(t)
	o.File = filepath.Join(filepath.Dir(o.File), "a b?c#d%20.db")
	storetest.Open(t, o)
	for _, file := range []string{o.File, o.File + "-wal"} {
		if info, err := os.Stat(file); err != nil || info.Mode().Perm() != 0o600 {
			t.Errorf("%s: %v, %v", file, info, err)
		}
	}
}
