package terminaltest

import (
	"testing"

	"bothy.example/terminal/internal/must"
	"bothy.example/terminal/internal/testkit"
	"bothy.example/terminal/reference/internal/server/store"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
)

func (w *world) sql(db *store.DB, statement string) {
	w.Helper()
	must.Get(db.Exec(w.Context(), statement))
}

// breakAudit makes each audited change fail at its last statement.
func (w *world) breakAudit(db *store.DB) (mend func()) {
	w.sql(db, `ALTER TABLE audit RENAME TO away`)
	return func() { w.sql(db, `ALTER TABLE away RENAME TO audit`) }
}

// RLY-7
func TestBytesOutliveARollback(t *testing.T) {
	each(t, func(w *world) {
		ends := w.newHost().run(w.owner)
		testkit.Eventually(w, "the bytes to be counted", func() bool { return w.session(ends.id).BytesOut == 3 })
		ends.exchange()
		mend := w.breakAudit(w.database())
		refused(w, w.owner.do("POST /terminal/sessions/{}/close", because, ends.id), "500 "+api.CodeInternalError)
		mend()
		ends.stream.close(1000, "")
		ends.data.wantClose(1000, "")
		testkit.Eventually(w, "the node to forget the session", func() bool { return w.near.metric(w, "bothy_relay_sessions", "") == 0 })
		s := w.session(ends.id)
		equal(w, "bytes", [2]int64{s.BytesIn, s.BytesOut}, [2]int64{4, 6})
		equal(w, "bytes in the metrics", w.near.metric(w, "bothy_relay_bytes_total", ""), 10)
	})
}

// The next login gets the same number, so a late record of the first one's end would disconnect it.
func TestALoginThatRolledBackRecordsNoEnd(t *testing.T) {
	w := twoNodes(t)
	h, db := w.createHost().pair(), w.database()
	must.Get(h.confirm(h.confirmation()))
	w.sql(db, `CREATE SEQUENCE ends`)
	w.sql(db, `CREATE FUNCTION count_end() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM nextval(''ends''); RETURN NULL; END'`)
	w.sql(db, `CREATE TRIGGER ends AFTER UPDATE ON hosts WHEN (current_query() LIKE 'UPDATE hosts SET node_id = NULL%') EXECUTE FUNCTION count_end()`)
	mend := w.breakAudit(db)
	h.login(w.far).wantClose(protocol.CloseInternalError, "")
	mend()
	h.connect().control.drop()
	h.awaitGone()
	equal(w, "recorded ends", must.Get(store.Column[int](db.Row(w.Context(), `SELECT last_value FROM ends`))), 1)
}
