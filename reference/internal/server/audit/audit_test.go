package audit_test

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"bothy.example/terminal/internal/must"
	"bothy.example/terminal/internal/testkit"
	"bothy.example/terminal/reference/internal/server/audit"
	"bothy.example/terminal/reference/internal/server/httpx"
	"bothy.example/terminal/reference/internal/server/keys"
	"bothy.example/terminal/reference/internal/server/store"
	"bothy.example/terminal/reference/internal/server/store/storetest"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
)

func newLog(t testing.TB, db *store.DB, denials int) *audit.Log {
	ring := must.Get(keys.Open(t.Context(), db, filepath.Join(t.TempDir(), "secret")))
	return audit.New(db, ring.Secret, denials, slog.New(slog.NewTextHandler(t.Output(), nil)))
}

func record(t *testing.T, log *audit.Log, events ...audit.Event) {
	t.Helper()
	for _, e := range events {
		testkit.Check(t, log.Write(t.Context(), &e, func(*store.Tx) error { return nil }))
	}
}

func entries(t *testing.T, log *audit.Log, f audit.Filter) (all []api.AuditEntry) {
	testkit.Check(t, log.Export(t.Context(), f, func(e api.AuditEntry) error { all = append(all, e); return nil }))
	return all
}

// hash follows the specification's text, not the package's code.
func hash(previous string, e api.AuditEntry) string {
	lines := []string{"bothy-audit/1", previous, fmt.Sprint(e.Seq), fmt.Sprint(e.At.UnixMicro()), e.Action, e.Outcome, e.ActorKind}
	for _, id := range []protocol.ID{e.ActorID, e.DeviceID, e.TargetID, e.HostID, e.SessionID} {
		lines = append(lines, map[bool]string{false: id.String()}[id.IsZero()])
	}
	return fmt.Sprintf("%x", sha256.Sum256([]byte(strings.Join(append(lines, string(e.Detail)), "\n"))))
}

// AUD-1, AUD-2
func TestARowGoesWithItsChangeAndADenialOutlivesTheRollback(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db *store.DB) {
		log := newLog(t, db, 100)
		write := func(name string, result error) error {
			ctx, hangUp := context.WithCancel(t.Context())
			defer hangUp()
			return log.Write(ctx, &audit.Event{Action: "test." + name}, func(tx *store.Tx) error {
				must.Get(tx.Exec(ctx, `INSERT INTO spent VALUES ($1, 0)`, name))
				if result != nil {
					hangUp()
				}
				return result
			})
		}
		for name, result := range map[string]error{"done": nil, "denied": httpx.Fail(403, "forbidden", "why"), "invalid": httpx.Invalid("/x", "y"), "failed": errors.New("x")} {
			if err := write(name, result); !errors.Is(err, result) {
				t.Errorf("%s: got %v", name, err)
			}
		}
		got := map[string]string{}
		for _, e := range entries(t, log, audit.Filter{}) {
			got[e.Action] = e.Outcome + string(e.Detail)
		}
		if want := `map[test.denied:denied{"code":"forbidden","reason":"why"} test.done:allowed{}]`; fmt.Sprint(got) != want {
			t.Errorf("got %v, want %s", got, want)
		}

		must.Get(db.Exec(t.Context(), `DROP TABLE audit`))
		if write("unrecorded", nil) == nil {
			t.Error("a change passed without its row")
		}
		if changes := must.Get(store.All(t.Context(), db, store.Column[string], `SELECT id FROM spent`)); fmt.Sprint(changes) != "[done]" {
			t.Errorf("the changes are %v", changes)
		}
	})
}

// AUD-3, AUD-4
func TestTheRowsAreAsSpecified(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db *store.DB) {
		log, id := newLog(t, db, 100), protocol.NewID()
		record(t, log, audit.Event{Action: "test.bare"}, audit.Event{
			Action: "test.full", Actor: audit.Actor{Kind: "user", ID: id, Device: protocol.NewID()}, Target: protocol.NewID(), Host: protocol.NewID(), Session: protocol.NewID(),
			Detail: map[string]any{
				"id": id, "n": new(int32(-1)), "code": protocol.ReasonLogout, "flag": false,
				"typed": "rm -rf /", "token": api.RefreshToken.New(), "key": protocol.Random32(), "unset": protocol.ID{}, "none": (*int)(nil), "list": []string{"x"},
			},
		})
		rows, previous := entries(t, log, audit.Filter{}), strings.Repeat("0", 64)
		if want := `{"code":"logout","flag":false,"id":"` + id.String() + `","n":-1}`; string(rows[1].Detail) != want {
			t.Errorf("the detail is %s, want %s", rows[1].Detail, want)
		}
		for _, row := range rows {
			var exported api.AuditEntry
			if err := json.Unmarshal(must.Get(protocol.EncodeJSON(row)), &exported); err != nil || hash(previous, exported) != row.Hash {
				t.Errorf("row %d does not hash as specified (%v)", row.Seq, err)
			}
			previous = row.Hash
		}
	})
}

// AUD-5
func TestVerifyFindsTampering(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db *store.DB) {
		ctx, log, e := t.Context(), newLog(t, db, 100), audit.Event{Action: "test.row"}
		record(t, log, e, e, e, e, e)
		checkpoint := must.Get(audit.ParseCheckpoint(" " + strings.ToUpper(must.Get(log.Head(ctx)).String()) + "\r\n"))
		rows := entries(t, log, audit.Filter{})
		rows[4].Action = "test.forged"
		cases := map[string]int64{
			`DELETE FROM audit WHERE seq = 1`:            1,
			`DELETE FROM audit WHERE seq = 3`:            3,
			`DELETE FROM audit WHERE seq > 3`:            4,
			`DELETE FROM audit`:                          1,
			`UPDATE audit SET seq = 0 WHERE seq = 5`:     1,
			`UPDATE audit SET at = at + 1 WHERE seq = 2`: 2,
			`UPDATE audit SET seq = 9 WHERE seq = 2; UPDATE audit SET seq = 2 WHERE seq = 3; UPDATE audit SET seq = 3 WHERE seq = 9`: 2,
		}
		for _, column := range []string{"action", "outcome", "actor_kind", "actor_id", "device_id", "target_id", "host_id", "session_id", "detail", "hash", "hash_mac"} {
			cases[`UPDATE audit SET `+column+` = '`+protocol.NewID().String()+`' WHERE seq = 4`] = 4
		}
		cases[`UPDATE audit SET actor_id = 'no ID' WHERE seq = 4`] = 4
		tamper := func(statements string, at int64, checkpoints ...audit.Checkpoint) {
			for statement := range strings.SplitSeq(statements, ";") {
				must.Get(db.Exec(ctx, statement))
			}
			_, err := log.Verify(ctx, checkpoints...)
			if broken, ok := errors.AsType[*audit.Break](err); !ok || broken.Seq != at {
				t.Errorf("%s: got %v, want a break at %d", statements, err, at)
			}
			must.Get(db.Exec(ctx, `DELETE FROM audit`))
			must.Get(db.Exec(ctx, `INSERT INTO audit SELECT * FROM original`))
		}
		must.Get(db.Exec(ctx, `CREATE TABLE original AS SELECT * FROM audit`))
		for statements, at := range cases {
			tamper(statements, at, checkpoint)
		}
		tamper(`UPDATE audit SET action = 'test.forged', hash = '`+hash(rows[3].Hash, rows[4])+`' WHERE seq = 5`, 5)

		record(t, log, e)
		if last, err := log.Verify(ctx, checkpoint); err != nil || last.Seq != 6 {
			t.Errorf("the untouched chain gave %v, %v", last, err)
		}
		must.Get(db.Exec(ctx, `DELETE FROM audit WHERE seq > 3`))
		record(t, log, e, e, e)
		tamper(`SELECT 1`, 5, checkpoint) // cut off, and grown again since
	})
}

// AUD-6
func TestDenialsAreBoundedAndCounted(t *testing.T) {
	t.Parallel()
	log := newLog(t, storetest.Open(t, storetest.SQLite(t)), 30)
	denied := audit.Filter{Action: "test.denied"}
	deny := func(actor audit.Actor, times int) {
		for range times {
			log.Deny(t.Context(), audit.Event{Action: denied.Action, Actor: actor}, "forbidden", "")
		}
	}
	deny(audit.Actor{}, 100)
	deny(audit.Host(protocol.NewID()), 1)
	if rows := entries(t, log, denied); len(rows) != 4 || rows[3].ActorKind != "host" {
		t.Errorf("a flood and one denial gave %d rows", len(rows))
	}
	for range 50 {
		deny(audit.Host(protocol.NewID()), 1)
	}
	testkit.Check(t, errors.Join(log.Summarize(t.Context()), log.Summarize(t.Context())))
	if rows := entries(t, log, audit.Filter{}); len(rows) != 31 || string(rows[30].Detail) != `{"denials":121}` {
		t.Errorf("151 denials gave %d rows, the last with %s", len(rows), rows[len(rows)-1].Detail)
	}
}

// AUD-8
func TestEqualDenialsShareARow(t *testing.T) {
	t.Parallel()
	ctx, log := t.Context(), newLog(t, storetest.Open(t, storetest.SQLite(t)), 1000)
	e, seen := audit.Event{Action: "test.denied", Actor: audit.Host(protocol.NewID())}, 0
	deny := func(times int, reason string) {
		for range times {
			log.Deny(ctx, e, "c", reason)
		}
	}
	want := func(when string, err error, details ...string) {
		t.Helper()
		var got []string
		for _, row := range entries(t, log, audit.Filter{})[seen:] {
			got, seen = append(got, string(row.Detail)), seen+1
		}
		if err != nil || !slices.Equal(got, details) {
			t.Fatalf("%s: the new rows are %v (%v), want %v", when, got, err, details)
		}
	}
	const own = `{"code":"c","reason":"a"}`
	deny(20, "a")
	deny(1, "b")
	want("at first", nil, own, own, own, own, own, `{"code":"c","reason":"b"}`)
	for range 35 {
		want("while it goes on", log.Summarize(ctx))
		deny(1, "a")
	}
	want("after six hours", log.Summarize(ctx), `{"code":"c","reason":"a","repeats":50}`)
	deny(2, "a")
	want("once it has stopped", errors.Join(log.Summarize(ctx), log.Summarize(ctx)), `{"code":"c","reason":"a","repeats":2}`)
	deny(6, "a")
	want("when it returns, and the node stops", log.Flush(ctx), own, own, own, own, own, `{"code":"c","reason":"a","repeats":1}`)
}

// AUD-7
func TestFilters(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db *store.DB) {
		log, id := newLog(t, db, 100), protocol.NewID()
		record(t, log, audit.Event{Action: "a.a", Actor: audit.Host(id)}, audit.Event{Action: "a.b", Target: id}, audit.Event{Action: "a.b", Host: id})
		log.Deny(t.Context(), audit.Event{Action: "a.a", Session: id}, "forbidden", "")
		third := entries(t, log, audit.Filter{})[2].At
		for want, f := range map[string]audit.Filter{
			"1": {Actor: id}, "2": {Target: id}, "3": {Host: id, Action: "a.b"}, "4": {Session: id, Outcome: "denied"},
			"14": {Action: "a.a"}, "123": {Outcome: "allowed"}, "34": {Since: third}, "12": {Until: third},
			"234": {Cursor: 1}, "321": {NewestFirst: true, Cursor: 4}, "": {Since: time.Now().Add(time.Hour)},
		} {
			got := ""
			for _, e := range entries(t, log, f) {
				got += fmt.Sprint(e.Seq)
			}
			if got != want {
				t.Errorf("%+v gave the rows %s, want %s", f, got, want)
			}
		}
	})
}
