package terminaltest

import (
	"testing"
	"time"

	"bothy.example/terminal/internal/must"
	"bothy.example/terminal/internal/testkit"
	"bothy.example/terminal/reference/internal/server/store"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
	"bothy.example/terminal/reference/protocol/message"
)

func oftenSwept(l *limits) { l.SweepInterval = 100 * time.Millisecond }

// AUZ-19, LIF-18
func TestALostNoteOnlyDelays(t *testing.T) {
	each(t, func(w *world) {
		h, ann, db := w.newHost(), w.newPerson(false), w.database()
		h.admit(ann)
		revoked, closed := h.run(ann), h.run(w.owner)
		quietly := func(change string, args ...any) {
			check(w, db.Write(w.Context(), func(tx *store.Tx) error { return errOf(tx.Exec(w.Context(), change, args...)) }))
		}
		quietly(`UPDATE grants SET revoked_at = 1`)
		revoked.wantClosed("access_revoked")
		h.wantSessionClose(revoked.id, "access_revoked")
		quietly(`UPDATE sessions SET state = 'closed', grant_state = 'void', close_reason = 'logout', due_at = NULL WHERE id = $1`, closed.id)
		closed.wantClosed("logout")
		h.wantSessionClose(closed.id, "logout")
	}, terminal(oftenSwept))
}

// LIF-18
func TestADeadNodesSessionsAreDetached(t *testing.T) {
	w := twoNodes(t, terminal(oftenSwept))
	h, db, dead := w.newHost(), w.database(), protocol.NewID()
	orphan, bystander := h.run(w.owner), w.newHost().run(w.owner)
	must.Get(db.Exec(t.Context(), `INSERT INTO nodes VALUES ($1, $2)`, dead, time.Now()))
	must.Get(db.Exec(t.Context(), `UPDATE sessions SET node_id = $1 WHERE id = $2`, dead, orphan.id))
	must.Get(db.Exec(t.Context(), `UPDATE hosts SET node_id = $1 WHERE id = $2`, dead, h.id))
	w.await(orphan.id, api.SessionDetached)
	equal(t, "connected", h.fetch().Connected, false)
	bystander.exchange()
}

func TestSessionsOutliveAnOutageOfTheDatabase(t *testing.T) {
	w := twoNodes(t)
	h := w.newHost()
	stays, leaves, exits := h.run(w.owner), h.run(w.owner), h.run(w.owner)
	w.owner.stepUp()
	end := testkit.PostgresOutage(t, w.cfg.Database.URL)
	refused(t, errOf(w.owner.open(h.id)), "503 unavailable")
	stays.exchange()
	h.control.settled()
	leaves.stream.drop()
	leaves.data.wantClose(1000, "")
	h.control.send(exited(exits.id, 3))
	end()
	testkit.Eventually(t, "the database", func() bool { return errOf(w.owner.Session(t.Context(), stays.id)) == nil })
	h.control.settled()
	testkit.Eventually(t, "what happened to be recorded", func() bool {
		left, _ := w.owner.Session(t.Context(), leaves.id)
		ended, _ := w.owner.Session(t.Context(), exits.id)
		return left.State == api.SessionDetached && ended.CloseReason == "process_exited"
	})
	testkit.Eventually(t, "a close", func() bool { return errOf(w.owner.CloseSession(t.Context(), stays.id, "done")) == nil })
	stays.wantClosed("client_closed")
	equal(t, "told", next[message.SessionClose](h.control).SessionID, stays.id)
}
