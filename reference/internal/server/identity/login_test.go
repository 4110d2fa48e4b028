package identity_test

import (
	"testing"
	"time"

	"bothy.example/terminal/internal/must"
	"bothy.example/terminal/internal/testkit"
	"bothy.example/terminal/reference/device"
	"bothy.example/terminal/reference/internal/server/config"
	. "bothy.example/terminal/reference/internal/server/servertest"
	"bothy.example/terminal/reference/internal/server/store"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
)

// change runs SQL beside the server, mostly to let time pass.
func change(t *testing.T, s *Server, statement string, args ...any) {
	t.Helper()
	if n := must.Get(s.DB(t).Exec(t.Context(), statement, args...)); n == 0 {
		t.Fatalf("no row for %s", statement)
	}
}

func list[T any](d *Device, path string) []T { return Call[api.Page[T]](d, "GET "+path, nil).Items }

// IDN-8, IDN-14
func TestAnInvitationWorksOnce(t *testing.T) {
	EachStarted(t, func(t *testing.T, s *Server, ann *Device) {
		invite := func() api.Invitation {
			return Call[api.Invitation](ann, "POST /invitations", api.InvitationRequest{UserID: ann.ID()})
		}
		raced, expired, withdrawn, kept := invite(), invite(), invite(), invite()
		Equal(t, "the link", kept.URL, s.URL+"/#invite="+kept.Code)
		Equal(t, "enrolments", Race(6, func(int) error { return s.NewDevice(t).Redeem(raced.Code) }), 1)
		change(t, s, `UPDATE invitations SET expires_at = $1 WHERE id = $2`, time.Now(), expired.ID)
		OK(t, ann.Send("POST /invitations/"+withdrawn.ID.String()+"/revoke", nil, nil))

		details := map[string]bool{}
		for _, code := range []string{raced.Code, expired.Code, withdrawn.Code, api.InvitationCode.New(), kept.Code[:59], protocol.PairingCode.New()} {
			details[Refused(t, s.NewDevice(t).Redeem(code), "unauthenticated code_unusable").Detail] = true
			details[Refused(t, s.Browser(t, "").Accept(code), "unauthenticated code_unusable").Detail] = true
		}
		Equal(t, "different answers", len(details), 1)

		d := s.NewDevice(t)
		for _, bad := range []api.EnrolRequest{
			{DeviceName: " "},
			{DeviceName: "x", StepUpJWK: new(must.Get(protocol.NewJWK(d.Key.Public())))},
			{DeviceName: "x", StepUpJWK: &protocol.JWK{Kty: "EC", Crv: "P-256"}},
		} {
			bad.Code = kept.Code
			Refused(t, d.Enrol(t.Context(), bad), "validation_failed")
		}
		open := list[api.Invitation](ann, "/invitations")
		Equal(t, "what is listed", []any{len(open), open[0].ID, open[0].Code, open[0].URL}, []any{1, kept.ID, "", ""})
		OK(t, d.Redeem(kept.Code))
	})
}

// IDN-5, IDN-10
func TestTheWaysALoginEnds(t *testing.T) {
	Each(t, func(t *testing.T, cfg config.Config) {
		cfg.Terminal.SweepInterval = 50 * time.Millisecond
		s := Start(t, cfg)
		ann := s.Owner(t, "ann")
		revoke := func(by *Device, kind string, id protocol.ID) error {
			return by.Send("POST /"+kind+"/"+id.String()+"/revoke", nil, nil)
		}
		for name, c := range map[string]struct {
			end    func(*Device, api.Tokens) error
			reason protocol.CloseReason
		}{
			"logout":          {func(d *Device, _ api.Tokens) error { return d.With().Logout(t.Context()) }, "logout"},
			"a new login":     {func(d *Device, _ api.Tokens) error { return d.With().Redeem(ann.Invite(d.ID())) }, "logout"},
			"own login":       {func(d *Device, l api.Tokens) error { return revoke(d.With(), "logins", l.LoginID) }, "session_revoked"},
			"own device":      {func(d *Device, l api.Tokens) error { return revoke(d.With(), "devices", l.DeviceID) }, "device_revoked"},
			"owner on login":  {func(_ *Device, l api.Tokens) error { return revoke(ann, "logins", l.LoginID) }, "session_revoked"},
			"owner on device": {func(_ *Device, l api.Tokens) error { return revoke(ann, "devices", l.DeviceID) }, "device_revoked"},
			"disabled": {func(d *Device, _ api.Tokens) error {
				return update(ann, d.ID(), api.UpdateUserRequest{Disabled: new(true)})
			}, "user_disabled"},
			"expired": {func(_ *Device, l api.Tokens) error {
				change(t, s, `UPDATE logins SET expires_at = $1 WHERE id = $2`, time.Now(), l.LoginID)
				return nil
			}, "session_revoked"},
		} {
			d := ann.Person(name)
			tokens := d.Tokens()
			OK(t, d.Send("GET /me", nil, nil))
			OK(t, c.end(d, tokens))
			Refused(t, Raw(t, "GET", s.URL+"/api/v1/me", "", d.Headers("GET", "/me")...).Err, "session_revoked")
			Refused(t, d.Refresh(t.Context()), "session_revoked")
			testkit.Eventually(t, name+" to give "+string(c.reason), func() bool {
				return list[api.Login](ann, "/logins?all=true&user_id="+tokens.UserID.String())[0].EndReason == c.reason
			})
		}
		Equal(t, "devices still logged in", len(list[api.Device](ann, "/devices")), 2)
		Equal(t, "all devices, the one that logged in again counted once", len(list[api.Device](ann, "/devices?all=true")), 9)
	})
}

// IDN-10
func TestOnlyAnOwnersChangeRevokesAnothersDevice(t *testing.T) {
	t.Parallel()
	s := Start(t, Config(t))
	ann := s.Owner(t, "ann")
	bob, eve, idleOwner := ann.Person("bob"), ann.Person("eve"), s.Owner(t, "ida").With()
	for _, route := range []string{"POST /devices/" + bob.Tokens().DeviceID.String() + "/revoke", "POST /logins/" + bob.Tokens().LoginID.String() + "/revoke"} {
		Refused(t, eve.Send(route, nil, nil), "not_found")
		Refused(t, idleOwner.Send(route, nil, nil), "step_up_required")
	}
	OK(t, bob.Send("GET /me", nil, nil))
}

// IDN-7
func TestAgentsAndAppsAreNotPeople(t *testing.T) {
	EachStarted(t, func(t *testing.T, s *Server, ann *Device) {
		call := func(token api.APIToken, method, path, body string) Answer {
			return Raw(t, method, s.URL+"/api/v1"+path, body, "Authorization", "Bearer "+token.Token, "Content-Type", "application/json")
		}
		agent := Call[api.APIToken](ann, "POST /tokens", api.APITokenRequest{Kind: "agent", Name: "ci"})
		app := Call[api.APIToken](ann, "POST /tokens", api.APITokenRequest{Kind: "app", Name: "chat", ExpiresAt: time.Now().Add(time.Hour)})
		for _, token := range []api.APIToken{agent, app} {
			var me api.Me
			OK(t, protocol.DecodeJSON([]byte(call(token, "GET", "/me", "").Text), &me))
			Equal(t, "the caller", me, api.Me{Kind: token.Kind, InstanceID: me.InstanceID, TokenID: token.ID})
			Refused(t, call(token, "POST", "/auth/step-up/challenge", "").Err, "forbidden subject_kind_not_allowed")
			Refused(t, call(token, "GET", "/users", "").Err, "forbidden subject_kind_not_allowed")
			Refused(t, call(token, "POST", "/users", `{"name":"x"}`).Err, "forbidden subject_kind_not_allowed")
		}
		Equal(t, "a listed token's secret", list[api.APIToken](ann, "/tokens")[0].Token, "")
		OK(t, ann.Send("POST /tokens/"+agent.ID.String()+"/revoke", nil, nil))
		change(t, s, `UPDATE api_tokens SET expires_at = $1 WHERE id = $2`, time.Now(), app.ID)
		Refused(t, call(agent, "GET", "/me", "").Err, "unauthenticated")
		Refused(t, call(app, "GET", "/me", "").Err, "unauthenticated")
		Refused(t, ann.Send("POST /tokens", api.APITokenRequest{Kind: "user", Name: "x"}, nil), "validation_failed")
		Refused(t, ann.Send("POST /tokens", api.APITokenRequest{Kind: "app", Name: "x", ExpiresAt: time.Now()}, nil), "validation_failed")
	})
}

func anonymous[T any](t *testing.T, d *Device, path string, body any) (T, error) {
	return device.Call[T](t.Context(), d.Client, device.Request{Method: "POST", Path: path, Body: body, Anonymous: true})
}

func TestStrangersDoNotWaitForTheWriteLock(t *testing.T) {
	t.Parallel()
	cfg := PostgresConfig(t)
	cfg.Limits.AuditDenials = 1
	s := Start(t, cfg)
	stranger := func() {
		Refused(t, s.NewDevice(t).Redeem(api.InvitationCode.New()), "unauthenticated code_unusable")
		Refused(t, s.Browser(t, "").Login(), "unauthenticated passkey_refused")
	}
	stranger() // uses up the rows for denials
	OK(t, s.DB(t).Write(t.Context(), func(*store.Tx) error { stranger(); return nil }))
}

// IDN-5, IDN-15
func TestARightLostWhileARequestWaitsForTheLockCounts(t *testing.T) {
	t.Parallel()
	s := Start(t, PostgresConfig(t))
	db := s.DB(t)
	for statement, want := range map[string]string{
		`UPDATE users SET is_owner = FALSE WHERE id = $1`:   "forbidden owner_required",
		`UPDATE logins SET ended_at = 1 WHERE user_id = $1`: "session_revoked",
	} {
		ann, result := s.Owner(t, "ann"), make(chan error)
		OK(t, manage(ann))
		OK(t, db.Write(t.Context(), func(tx *store.Tx) error {
			_, err := tx.Exec(t.Context(), statement, ann.ID())
			go func() { result <- manage(ann) }()
			testkit.Eventually(t, "the request to wait", func() bool {
				return must.Get(store.Exists(t.Context(), db,
					`SELECT 1 FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'advisory'`))

			})
			return err
		}))
		Refused(t, <-result, want)
	}
}
