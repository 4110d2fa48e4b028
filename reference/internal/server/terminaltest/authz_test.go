package terminaltest

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"bothy.example/terminal/internal/must"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
	"bothy.example/terminal/reference/protocol/message"
	"bothy.example/terminal/reference/protocol/token"
	"bothy.example/terminal/spec/schemas"
)

// One step-up outlasts every denial (AUZ-15), while the rules are met one by one.
func TestTheRulesInOrder(t *testing.T) {
	each(t, func(w *world) {
		h, ann, r := w.newHost(), w.newPerson(false), shell()
		r.Profile = "other"
		denials := 0
		try := func(want string) {
			w.Helper()
			refused(w, errOf(ann.openWith(h.id, r)), want)
			denials++
		}
		h.Report.IsServerHost = true
		h.report()
		refused(w, errOf(ann.open(protocol.NewID())), "404 not_found")
		try("404 not_found") // AUZ-3
		check(w, h.update(api.UpdateHostRequest{AssignedUserID: ann.id}))
		try("403 forbidden capability_missing") // AUZ-4
		check(w, h.update(api.UpdateHostRequest{ClearAssignedUser: true}))
		must.Get(w.owner.grant(grantTo("user", ann.id, h.id)))
		try("403 terminal_denied server_host_owner_only") // AUZ-6
		h.Report.IsServerHost = false
		h.report()
		try("403 terminal_denied not_host_assignee") // AUZ-7
		check(w, h.update(api.UpdateHostRequest{AssignedUserID: ann.id}))
		try("403 terminal_denied no_session_user") // AUZ-9
		h.assign(ann)
		blocker := h.wantOpen(w.owner.open(h.id))
		try("403 terminal_denied session_limit") // AUZ-10
		must.Get(w.owner.CloseSession(w.Context(), blocker, "make room"))
		check(w, h.setState("disabled"))
		try("409 host_unavailable") // AUZ-11
		check(w, h.setState("active"))
		h.connect()
		try("403 terminal_denied profile_unknown") // AUZ-12
		r.Profile = "shell"
		h.wantOpen(ann.openWith(h.id, r))
		try("401 step_up_required") // AUZ-5

		equal(w, "denials in the audit", len(w.audited("terminal.open", "denied", h.id)), denials)
		equal(w, "sessions", len(must.Get(ann.Sessions(w.Context(), nil))), 1)
		opens := w.audited("terminal.open", "allowed", h.id)
		equal(w, "the owner's foreign_assignee", opens[0].detail["foreign_assignee"], true) // AUZ-20
		equal(w, "Ann's", opens[1].detail["foreign_assignee"], nil)
	}, terminal(func(l *limits) { l.MaxSessionsPerHost = 1 }))
}

// AUZ-1, AUZ-2
func TestOnlyPeopleComeIn(t *testing.T) {
	each(t, func(w *world) {
		h := w.newHost()
		ends := h.run(w.owner)
		client := http.Client{Transport: &http.Transport{DialContext: w.near.dial, DisableKeepAlives: true}}
		status := func(route, credential string) int {
			method, path, _ := strings.Cut(route, " ")
			path = strings.NewReplacer("hosts/{id}", "hosts/"+h.id.String(), "{id}", ends.id.String()).Replace(path)
			r := must.Get(http.NewRequest(method, publicURL+api.Prefix+path, nil))
			r.Header.Set("Authorization", credential)
			answer := must.Get(client.Do(r))
			answer.Body.Close()
			return answer.StatusCode
		}
		for _, kind := range []string{"agent", "app"} {
			bearer := "Bearer " + must.Get(call[api.APIToken](w.owner, "POST /tokens", api.APITokenRequest{Kind: kind, Name: kind})).Token
			for _, route := range w.near.Routes() {
				terminal := strings.Contains(route, " /hosts") || strings.Contains(route, " /grants") || strings.Contains(route, " /terminal")
				if terminal && !strings.HasSuffix(route, "/stream") && !strings.HasSuffix(route, "/connect") && !strings.HasSuffix(route, "/pair") {
					equal(w, route, [2]int{status(route, ""), status(route, bearer)}, [2]int{401, 403})
				}
			}
		}
		for action, about := range map[string]protocol.ID{"terminal.open": h.id, "terminal.attach": ends.id, "terminal.close": ends.id} {
			rows := w.audited(action, "denied", about)
			equal(w, action, len(rows), 2)
			equal(w, action, rows[0].detail["reason"], "subject_kind_not_allowed")
		}
		ends.exchange()
	})
}

// TOK-1, TOK-2, TOK-3, TOK-4, LIF-11
func TestTheSessionGrant(t *testing.T) {
	each(t, func(w *world) {
		h, r := w.newHost(), shell()
		claims := func(g api.SessionGrant, err error) token.Claims {
			h.wantOpen(g, err)
			check(w, schemas.Claims("session-token-claims", g.SessionToken))
			equal(w, "key", g.NoisePublicKey, h.Pairing.NoisePublicKey)
			c := must.Get(token.Verify(g.SessionToken, h.hello.JWKS))
			equal(w, "exp", [2]int64{c.Exp - c.Iat, c.Exp}, [2]int64{30, g.SessionTokenExpiresAt.Unix()})
			return c
		}
		check(w, h.declare("organization", protocol.ID{}))
		next[message.Ready](h.control)
		r.Cols = 0
		refused(w, errOf(w.owner.openWith(h.id, r)), "400 validation_failed /cols invalid")
		r.Cols, r.Profile, r.WorkdirIndex, r.PinChanged = 1, "agent", new(1), true
		first := claims(w.owner.openWith(h.id, r))
		instance := must.Get(call[api.Me](w.owner, "GET /me", nil)).InstanceID
		equal(w, "claims", first, token.Claims{Iss: instance, Aud: h.id, Sub: w.owner.id, Dev: w.owner.Tokens().DeviceID, Sid: first.Sid,
			Jti: first.Jti, Iat: first.Iat, Exp: first.Exp, Cek: r.ClientEphemeralKeyHash, Prf: "agent", Osu: "one", Wdi: first.Wdi, Own: true, Att: "open"})
		equal(w, "pin_changed", w.audited("terminal.open", "allowed", h.id)[0].detail["pin_changed"], true)

		again := claims(w.owner.stepUp().attach(first.Sid))
		equal(w, "while opening", again.Att == "open" && *again.Wdi == 1 && *first.Wdi == 1 && again.Jti != first.Jti && again.Cek != first.Cek, true)
		h.control.send(message.SessionStarted{SessionID: first.Sid})
		h.control.settled()
		later := claims(w.owner.stepUp().attach(first.Sid))
		equal(w, "once started", later.Att == "attach" && later.Wdi == nil, true)
	})
}

// AUZ-3, AUZ-14, LIF-10
func TestWhoMayAttach(t *testing.T) {
	each(t, func(w *world) {
		h, boss, phone := w.newHost(), w.newPerson(true), w.newDevice(w.owner.id)
		h.wantOpen(phone.open(h.id)) // spends the step-up of its enrolment
		id := h.runDetached(w.owner)
		refused(w, errOf(boss.attach(id)), "404 not_found")
		refused(w, errOf(phone.attach(id)), "401 step_up_required")
		h.wantOpen(w.owner.attach(id))
		h.wantOpen(phone.stepUp().attach(id))
		refused(w, errOf(w.owner.attach(id)), "401 step_up_required")
		equal(w, "reason", must.Get(boss.CloseSession(w.Context(), id, "enough")).CloseReason, "closed_by_owner")
		equal(w, "first reason", must.Get(phone.CloseSession(w.Context(), id, "me too")).CloseReason, "closed_by_owner")
		refused(w, errOf(phone.attach(id)), "409 invalid_state_transition")
	})
}

// AUZ-5, AUZ-14
func TestTheWindowAndTheStepUpRunOut(t *testing.T) {
	const window = 2 * time.Second
	each(t, func(w *world) {
		h := w.newHost()
		id := h.runDetached(w.owner)
		w.owner.stepUp()
		time.Sleep(window)
		refused(w, errOf(w.owner.attach(id)), "401 step_up_required")
	}, terminal(func(l *limits) { l.QuickReattachWindow, l.StepUpMaxAge = window, window }))
}

// AUZ-8, AUZ-16
func TestI6(t *testing.T) {
	each(t, func(w *world) {
		h, ann := w.newHost(), w.newPerson(false)
		group := must.Get(call[api.Group](w.owner, "POST /groups", api.GroupRequest{Name: "just ann"})).ID
		check(w, w.owner.do("PUT /groups/{}/members/{}", nil, group, ann.id))
		held := h.admit(ann)
		refused(w, h.declare("personal", w.owner.id), "409 i6_violation")
		equal(w, "declaration", h.fetch().LLMCredentials, "none")
		check(w, h.declare("personal", ann.id))
		refused(w, h.declare("personal", w.owner.id), "409 i6_violation")
		refused(w, errOf(w.owner.open(h.id)), "403 terminal_denied i6_holder_only")
		second := grantTo("user", ann.id, h.id)
		equal(w, "the same grant again", must.Get(w.owner.grant(second)).ID, held.ID)
		second.ExpiresAt = time.Now().Add(time.Hour)
		refused(w, errOf(w.owner.grant(second)), "409 i6_violation")
		must.Get(ann.open(h.id))

		check(w, w.owner.do("POST /grants/{}/revoke", because, held.ID))
		refused(w, errOf(w.owner.grant(grantTo("user", w.owner.id, h.id))), "409 i6_violation")
		refused(w, errOf(w.owner.grant(grantTo("group", group, h.id))), "409 i6_violation")
		must.Get(w.owner.grant(grantTo("user", ann.id, h.id)))

		h.newKeys(h.rekey())
		r := h.pair().confirmation()
		r.LLMCredentials, r.CredentialHolderID = "personal", w.owner.id
		refused(w, errOf(h.confirm(r)), "409 i6_violation")
		equal(w, "state", h.fetch().State, api.HostConfirming)
	})
}

// AUZ-18
func TestBadGrants(t *testing.T) {
	each(t, func(w *world) {
		h, ann := w.newHost(), w.newPerson(false)
		refused(w, errOf(ann.grant(grantTo("user", ann.id, h.id))), "403 forbidden owner_required")
		refused(w, errOf(w.owner.grant(grantTo("user", ann.id, ann.id))), "404 not_found")
		refused(w, w.owner.do("POST /grants/{}/revoke", because, h.id), "404 not_found")
		for want, spoil := range map[string]func(*api.GrantRequest){
			"/subject_kind invalid": func(r *api.GrantRequest) { r.SubjectKind = "agent" },
			"/subject_id not_found": func(r *api.GrantRequest) { r.SubjectKind = "group" },
			"/target_kind invalid":  func(r *api.GrantRequest) { r.TargetKind = "user" },
			"/capabilities invalid": func(r *api.GrantRequest) { r.Capabilities = nil },
			"/expires_at invalid":   func(r *api.GrantRequest) { r.ExpiresAt = time.Now() },
			"/reason required":      func(r *api.GrantRequest) { r.Reason = " " },
		} {
			r := grantTo("user", ann.id, h.id)
			spoil(&r)
			refused(w, errOf(w.owner.grant(r)), "400 validation_failed "+want)
		}
		forever := grantTo("user", ann.id, h.id)
		forever.ExpiresAt = time.Date(9999, 12, 31, 0, 0, 0, 0, time.UTC)
		id := must.Get(w.owner.grant(forever)).ID
		refused(w, ann.do("POST /grants/{}/revoke", because, id), "403 forbidden owner_required")
		equal(w, "hosts that Ann sees", len(must.Get(ann.Hosts(w.Context()))), 1)
	})
}
