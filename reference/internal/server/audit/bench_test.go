package audit_test

import (
	"testing"
	"time"

	"bothy.example/terminal/internal/must"
	"bothy.example/terminal/reference/internal/server/audit"
	"bothy.example/terminal/reference/internal/server/store"
	"bothy.example/terminal/reference/internal/server/store/storetest"
	"bothy.example/terminal/reference/protocol"
)

// BenchmarkList reads one page out of a million rows, a second apart.
func BenchmarkList(b *testing.B) {
	start := time.Unix(1e9, 0)
	for name, options := range map[string]func(testing.TB) store.Options{"sqlite": storetest.SQLite, "postgres": storetest.Postgres} {
		b.Run(name, func(b *testing.B) {
			db := storetest.Open(b, options(b))
			for range 50 {
				must.Get(db.Exec(b.Context(), `
					WITH RECURSIVE n (i) AS (SELECT COUNT(*) + 1 FROM audit UNION ALL SELECT i + 1 FROM n WHERE i % 20000 <> 0)
					INSERT INTO audit (seq, at, action, outcome, actor_kind, detail, hash, hash_mac)
					SELECT i, (1000000000 + i) * 1000000, 'a.a', 'allowed', 'system', '{}', '', '' FROM n`))

			}
			log := newLog(b, db, 1)
			for name, f := range map[string]audit.Filter{
				"newest": {}, "denied": {Outcome: "denied"}, "rare action": {Action: "a.b"},
				"last seconds": {Since: start.Add(999990 * time.Second)}, "first seconds": {Until: start.Add(10 * time.Second)},
				"all time": {Since: start}, "rare person": {Person: protocol.NewID()}, "rare result": {Results: []string{"denied", "failed"}},
			} {
				f.NewestFirst = true
				b.Run(name, func(b *testing.B) {
					for b.Loop() {
						must.Get(log.List(b.Context(), f, 100))
					}
				})
			}
		})
	}
}
