package terminaltest

import (
	"net/url"
	"strings"
	"testing"

	"bothy.example/terminal/internal/must"
	"bothy.example/terminal/reference/device"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
)

// access follows the cursors through pages of one item.
func (p *person) access(query url.Values) []api.Access {
	query.Set("limit", "1")
	var all []api.Access
	for {
		page := must.Get(call[api.Page[api.Access]](p, "GET /access?"+query.Encode(), nil))
		if all = append(all, page.Items...); page.NextCursor == "" {
			return all
		}
		query.Set("cursor", page.NextCursor)
	}
}

func TestAccessNamesEveryObstacleAndAgreesWithAnOpen(t *testing.T) {
	each(t, func(w *world) {
		h, ann := w.newHost(), w.newPerson(false)
		want := func(p *person, obstacles string) {
			w.Helper()
			got := w.owner.access(url.Values{"host_id": {h.id.String()}, "user_id": {p.id.String()}})
			equal(w, "the obstacles", strings.Join(got[0].Obstacles, " "), obstacles)
		}
		agree := func(obstacles string) {
			w.Helper()
			want(ann, obstacles)
			first, _, _ := strings.Cut(obstacles, " ")
			if got := outcome(errOf(ann.stepUp().open(h.id))); !strings.HasSuffix(got, " "+first) {
				w.Fatalf("an open gets %s, not %s", got, first)
			}
		}
		want(ann, "capability_missing not_host_assignee no_session_user")
		check(w, h.update(api.UpdateHostRequest{AssignedUserID: ann.id}))
		agree("capability_missing no_session_user")
		must.Get(w.owner.grant(grantTo("user", ann.id, h.id)))
		h.Report.IsServerHost = true
		h.report()
		agree("server_host_owner_only no_session_user")
		h.Report.IsServerHost = false
		h.assign(ann)
		h.report()
		want(ann, "")
		must.Get(ann.stepUp().open(h.id))
		agree("session_limit")
		check(w, h.declare(protocol.LLMPersonal, ann.id))
		want(w.owner, "i6_holder_only")
		check(w, h.setState("disabled"))
		agree("host_unavailable")
		check(w, w.owner.stepUp().do("PATCH /users/{}", api.UpdateUserRequest{Disabled: new(true)}, ann.id))
		want(ann, "user_disabled host_unavailable")
	}, terminal(func(l *limits) { l.MaxSessionsPerPerson = 1 }))
}

// AUZ-22
func TestOnlyOwnersLearnOfOthersAccessAndOfFreeAccounts(t *testing.T) {
	each(t, func(w *world) {
		h, hidden, ann := w.newHost(), w.newHost(), w.newPerson(false)
		h.admit(ann)
		equal(w, "an owner's hosts", len(w.owner.access(url.Values{})), 2)
		equal(w, "an owner's people", len(w.owner.access(url.Values{"host_id": {h.id.String()}})), 2)
		equal(w, "a member's hosts", len(ann.access(url.Values{})), 1)
		equal(w, "a member's people", len(ann.access(url.Values{"host_id": {h.id.String()}})), 1)
		equal(w, "another's access", len(ann.access(url.Values{"user_id": {w.owner.id.String()}})), 0)
		equal(w, "a hidden host", len(ann.access(url.Values{"host_id": {hidden.id.String()}})), 0)
		refused(w, errOf(device.List[api.Access](w.Context(), ann.Client, "/access", url.Values{"user_id": {"ann"}})), "400 validation_failed /user_id invalid")
		refused(w, ann.do("GET /hosts/{}/free-accounts", nil, h.id), "404 not_found")
	})
}
