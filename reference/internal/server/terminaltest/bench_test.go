package terminaltest

import (
	"net/url"
	"testing"

	"bothy.example/terminal/internal/must"
	"bothy.example/terminal/internal/testkit"
	"bothy.example/terminal/reference/device"
	"bothy.example/terminal/reference/internal/server/store"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
)

// multiply copies a session's row n times.
func (w *world) multiply(id protocol.ID, n int) {
	const columns = `host_id, user_id, os_user, profile, opened_at, state, generation, grant_state, deadline, device_id, login_id, connection,
		input_at, detached_at, closed_at, close_reason, close_detail, bytes_in, bytes_out, version, due_at`
	db := w.database()
	check(w, db.WriteLong(w.Context(), func(tx *store.Tx) error {
		return errOf(tx.Exec(w.Context(), `INSERT INTO sessions (id, `+columns+`)
			WITH RECURSIVE numbers (n) AS (SELECT 100000000 UNION ALL SELECT n + 1 FROM numbers WHERE n < 100000000 + $2 - 1)
			SELECT substr(id, 1, 24) || substr(id, 34) || n, `+columns+` FROM sessions, numbers WHERE id = $1`, id, n))
	}))
	if w.cfg.Database.URL != "" { // as autovacuum would
		must.Get(db.Exec(w.Context(), `ANALYZE`))
	}
}

// BenchmarkBusyInstance measures requests beside 5,000 live and 100,000 closed sessions.
func BenchmarkBusyInstance(b *testing.B) {
	for _, name := range []string{"sqlite", "postgres"} {
		b.Run(name, func(b *testing.B) {
			database := ""
			if name == "postgres" {
				database = testkit.Postgres(b)
			}
			w := newWorld(b, database)
			h, ann, crowded := w.newHost(), w.newPerson(false), w.newHost()
			h.assign(ann)
			w.multiply(crowded.runDetached(w.owner), 5000)
			grant := must.Get(w.owner.grant(grantTo("user", ann.id, h.id)))
			revoke := func(ends pair) {
				check(w, w.owner.do("POST /grants/{}/revoke", because, grant.ID))
				ends.wantClosed("access_revoked")
				h.wantSessionClose(ends.id, "access_revoked")
			}
			first := h.run(ann)
			revoke(first)
			w.multiply(first.id, 100000)

			equal(b, "live sessions", must.Get(store.Column[int](w.database().Row(b.Context(), `SELECT count(due_at) FROM sessions`))), 5001)

			b.Run("revoke", func(b *testing.B) {
				for b.Loop() {
					b.StopTimer()
					grant = must.Get(w.owner.grant(grantTo("user", ann.id, h.id)))
					ends := h.run(ann)
					b.StartTimer()
					revoke(ends)
				}
			})
			must.Get(w.owner.grant(grantTo("user", ann.id, h.id)))
			b.Run("open and close", func(b *testing.B) {
				for b.Loop() {
					id := h.run(ann).id
					must.Get(ann.CloseSession(w.Context(), id, "done"))
					h.wantSessionClose(id, "client_closed")
				}
			})
			for _, query := range []string{"", "state=active", "state=active&host_id=" + h.id.String()} {
				b.Run("list "+query[:min(len(query), 20)], func(b *testing.B) {
					for b.Loop() {
						must.Get(device.Call[api.Page[api.Session]](w.Context(), ann.Client,
							device.Request{Method: "GET", Path: "/terminal/sessions", Query: must.Get(url.ParseQuery(query))}))

					}
				})
			}
		})
	}
}
