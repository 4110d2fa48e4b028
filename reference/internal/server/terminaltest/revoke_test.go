package terminaltest

import (
	"slices"
	"testing"
	"time"

	"bothy.example/terminal/internal/must"
	"bothy.example/terminal/internal/testkit"
	"bothy.example/terminal/reference/internal/server/store"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
	"bothy.example/terminal/reference/protocol/message"
)

// AUZ-19, LIF-7, LIF-19, RLY-12. On PostgreSQL the change is made on the node
// that does not have the stream. No sweep runs.
func TestEveryRevocation(t *testing.T) {
	type scene struct {
		*host
		boss, ann    *person
		grant, group protocol.ID
	}
	byGrant := func(s *scene) { s.grant = s.admit(s.ann).ID }
	byGroup := func(s *scene) {
		s.assign(s.ann)
		s.group = must.Get(call[api.Group](s.boss, "POST /groups", api.GroupRequest{Name: "g" + s.id.String()})).ID
		check(s.w, s.boss.do("PUT /groups/{}/members/{}", nil, s.group, s.ann.id))
		must.Get(s.boss.grant(grantTo("group", s.group, s.id)))
	}
	asOwner := func(s *scene) {
		s.assign(s.ann)
		check(s.w, s.boss.do("PATCH /users/{}", api.UpdateUserRequest{Owner: new(true)}, s.ann.id))
	}
	report := func(s *scene) error { s.control.send(s.Report); return nil }
	cases := map[string]struct {
		admit   func(*scene)
		revoke  func(*scene) error
		reason  protocol.CloseReason
		control protocol.CloseCode
	}{
		"grant revoked": {byGrant, func(s *scene) error { return s.boss.do("POST /grants/{}/revoke", because, s.grant) }, "access_revoked", 0},
		"group left":    {byGroup, func(s *scene) error { return s.boss.do("DELETE /groups/{}/members/{}", nil, s.group, s.ann.id) }, "access_revoked", 0},
		"group deleted": {byGroup, func(s *scene) error { return s.boss.do("DELETE /groups/{}", nil, s.group) }, "access_revoked", 0},
		"owner no more": {asOwner, func(s *scene) error {
			return s.boss.do("PATCH /users/{}", api.UpdateUserRequest{Owner: new(false)}, s.ann.id)
		}, "access_revoked", 0},
		"other assignee": {byGrant, func(s *scene) error { return s.update(api.UpdateHostRequest{AssignedUserID: s.boss.id}) }, "access_revoked", 0},
		"assignment ended": {byGrant, func(s *scene) error {
			return s.update(api.UpdateHostRequest{RevokeSessionUsers: []protocol.ID{s.ann.id}})
		}, "access_revoked", 0},
		"name not reported": {byGrant, func(s *scene) error {
			s.Report.SessionUsers = slices.Delete(s.Report.SessionUsers, 1, 2)
			return report(s)
		}, "access_revoked", 0},
		"on the server now": {byGrant, func(s *scene) error { s.Report.IsServerHost = true; return report(s) }, "access_revoked", 0},
		"another's login":   {asOwner, func(s *scene) error { return s.declare("personal", s.boss.id) }, "i6_violation", 0},
		"person disabled": {byGrant, func(s *scene) error {
			return s.boss.do("PATCH /users/{}", api.UpdateUserRequest{Disabled: new(true)}, s.ann.id)
		}, "user_disabled", 0},
		"device revoked": {byGrant, func(s *scene) error { return s.boss.do("POST /devices/{}/revoke", nil, s.ann.Tokens().DeviceID) }, "device_revoked", 0},
		"login revoked":  {byGrant, func(s *scene) error { return s.boss.do("POST /logins/{}/revoke", nil, s.ann.Tokens().LoginID) }, "session_revoked", 0},
		"logout":         {byGrant, func(s *scene) error { return s.ann.via(s.w.far).Logout(s.w.Context()) }, "logout", 0},
		"host disabled":  {byGrant, func(s *scene) error { return s.setState("disabled") }, "host_disabled", 4111},
		"host retired":   {byGrant, func(s *scene) error { return s.setState("retired") }, "host_retired", 4111},
		"host rekeyed":   {byGrant, func(s *scene) error { s.rekey(); return nil }, "host_rekeyed", 4110},
	}
	each(t, func(w *world) {
		bystander := w.newHost().run(w.owner)
		w.owner = w.owner.via(w.far)
		for name, c := range cases {
			w.Log(name)
			s := &scene{host: w.newHost(), boss: w.owner, ann: w.newPerson(false)}
			c.admit(s)
			ends := s.run(s.ann)
			check(w, c.revoke(s))
			ends.wantClosed(c.reason)
			if c.reason == "i6_violation" { // its new ready may come before or after
				s.control.take()
				s.control.take()
			} else {
				s.wantSessionClose(ends.id, c.reason)
			}
			if c.control != 0 {
				s.control.wantClose(c.control, "")
			}
			rows := w.audited("terminal.terminate", "allowed", ends.id)
			equal(w, "rows", len(rows), 1)
			equal(w, "audited reason", rows[0].detail["close_reason"], any(string(c.reason)))
		}
		bystander.exchange()
	})
}

// AUZ-12, AUZ-19: the agent would keep the organization's key. This host goes on offering it.
func TestDeclaringNoLLMLoginEndsTheAgents(t *testing.T) {
	each(t, func(w *world) {
		h, request := w.newHost(), shell()
		request.Profile = "agent"
		check(w, h.declare("organization", protocol.ID{}))
		next[message.Ready](h.control)
		bystander := h.run(w.owner)
		agent := h.meet(w.owner, h.wantOpen(w.owner.stepUp().openWith(h.id, request)))
		check(w, h.declare("none", protocol.ID{}))
		equal(w, "close_reason", w.session(agent.id).CloseReason, "access_revoked")
		agent.wantClosed("access_revoked")
		refused(w, errOf(w.owner.stepUp().openWith(h.id, request)), "403 terminal_denied profile_unknown")
		bystander.exchange()
	})
}

// AUZ-18, AUZ-19
func TestAGrantExpires(t *testing.T) {
	each(t, func(w *world) {
		h, ann := w.newHost(), w.newPerson(false)
		first := h.admit(ann)
		ends, r := h.run(ann), grantTo("user", ann.id, h.id)
		r.ExpiresAt = time.Now().Add(2 * time.Second)
		must.Get(w.owner.grant(r))
		check(w, w.owner.do("POST /grants/{}/revoke", because, first.ID))
		ends.wantClosed("access_revoked")
		equal(w, "ended before the second grant did", w.session(ends.id).ClosedAt.Before(r.ExpiresAt.Truncate(time.Microsecond)), false)
		refused(w, errOf(ann.stepUp().open(h.id)), "403 forbidden capability_missing")
		check(w, h.declare("personal", w.owner.id)) // nor does it count for I6
	})
}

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
