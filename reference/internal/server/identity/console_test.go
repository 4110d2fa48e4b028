package identity_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"bothy.example/terminal/internal/must"
	"bothy.example/terminal/internal/testkit/browser"
	. "bothy.example/terminal/reference/internal/server/servertest"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
)

// IDN-13, IDN-11
func TestOnlyAVerifiedPasskeyOfOnesOwnCounts(t *testing.T) {
	EachStarted(t, func(t *testing.T, s *Server, ann *Device) {
		code, bob := ann.Invite(ann.ID()), s.Browser(t, ann.Invite(ann.Person("bob").ID()))
		faults := map[string]func(*browser.Passkey){
			"not verified":   func(p *browser.Passkey) { p.Authenticator.Options.UserNotVerified = true },
			"not present":    func(p *browser.Passkey) { p.Authenticator.Options.UserNotPresent = true },
			"another origin": func(p *browser.Passkey) { p.Party.Origin = "http://localhost:1" },
			"another party":  func(p *browser.Passkey) { p.Party.ID = "example.org" },
		}
		b := s.Browser(t, "")
		refuse := func(try func() error) {
			t.Helper()
			good := *b.Passkey
			for name, spoil := range faults {
				spoil(b.Passkey)
				t.Log(name)
				Refused(t, try(), "unauthenticated passkey_refused")
				*b.Passkey = good
			}
			OK(t, try())
		}
		refuse(func() error { return b.Accept(code) })
		faults["another key"] = func(p *browser.Passkey) { p.Credential.Key = bob.Passkey.Credential.Key }
		faults["unregistered"] = func(p *browser.Passkey) { p.Credential.ID = []byte("unknown") }
		refuse(b.Login)
		faults["a clone"] = func(p *browser.Passkey) { p.Credential.Counter-- }
		faults["another person's"] = func(p *browser.Passkey) { *p = *bob.Passkey }
		refuse(b.StepUp)

		Refused(t, b.Do("POST", "/auth/step-up/passkey", must.Get(b.Answer("/auth/console/challenge")), nil), "unauthenticated passkey_refused")
		once := must.Get(b.Answer("/auth/step-up/challenge"))
		OK(t, b.Do("POST", "/auth/step-up/passkey", once, nil))
		Refused(t, b.Do("POST", "/auth/step-up/passkey", once, nil), "unauthenticated challenge_unusable")
		Refused(t, b.Do("POST", "/auth/step-up/device-key", api.DeviceKeyStepUpRequest{ChallengeID: once.ChallengeID, Signature: "a.b.c"}, nil),
			"step_up_required passkey_required")
	})
}

// IDN-6
func TestTheCookieServesOnlyTheConsole(t *testing.T) {
	t.Parallel()
	s := Start(t, Config(t))
	b := s.Browser(t, must.Get(s.InviteOwner(t.Context(), "ann", false)).Code)
	cookie := b.Client.Jar.Cookies(b.Server)[0].String()
	write := func(header ...string) error {
		return Raw(t, "POST", s.URL+"/api/v1/auth/step-up/challenge", "", header...).Err
	}
	OK(t, write("Cookie", cookie, "X-Console-Request", "1", "Origin", s.URL))
	Refused(t, write("Cookie", cookie, "Origin", s.URL), "forbidden foreign_request")
	Refused(t, write("Cookie", cookie, "X-Console-Request", "1", "Origin", "http://localhost:1"), "forbidden foreign_request")
	Refused(t, write("Cookie", cookie, "X-Console-Request", "1", "Origin", "null"), "forbidden foreign_request")
	Refused(t, write("Cookie", cookie+"; "+cookie, "X-Console-Request", "1"), "unauthenticated")
	Refused(t, write("Cookie", cookie, "X-Console-Request", "1", "Authorization", "Basic eDp5"), "unauthenticated")
	native := s.Owner(t, "ann")
	Refused(t, write("Cookie", "bothy_console="+native.Tokens().RefreshToken, "X-Console-Request", "1"), "unauthenticated")
	_, err := anonymous[any](t, native, "/auth/refresh", api.RefreshRequest{RefreshToken: strings.TrimPrefix(cookie, "bothy_console=")})
	Refused(t, err, "unauthenticated")

	b.Header.Del("X-Console-Request")
	OK(t, b.Do("GET", "/me", nil, nil))
	Refused(t, b.Login(), "forbidden foreign_request")
	b.Header.Set("X-Console-Request", "1")
	OK(t, b.Do("POST", "/auth/logout", nil, nil))
	Equal(t, "cookies after the logout", len(b.Client.Jar.Cookies(b.Server)), 0)
	Refused(t, write("Cookie", cookie, "X-Console-Request", "1"), "session_revoked")
}

// IDN-6
func TestTheCookiesAttributes(t *testing.T) {
	t.Parallel()
	for public, want := range map[string]http.Cookie{
		"https://term.example.org":      {Name: "__Host-bothy_console", Path: "/"},
		"https://Example.org:443/term/": {Name: "__Secure-bothy_console", Path: "/term/"},
	} {
		cfg := Config(t)
		cfg.Server.PublicURL, cfg.Server.TrustedProxies = public, Loopback
		s := Start(t, cfg)
		direct, code := "http://"+s.Direct+cfg.Prefix(), must.Get(s.InviteOwner(t.Context(), "ann", false)).Code
		var ch api.PasskeyChallenge
		OK(t, must.Get(browser.New(direct, nil)).Do("POST", "/auth/invitation/challenge", api.InvitationChallengeRequest{Code: code}, &ch))
		body := must.Get(protocol.EncodeJSON(api.AcceptInvitationRequest{Code: code, DeviceName: "x", AddPasskeyRequest: api.AddPasskeyRequest{
			ChallengeID: ch.ChallengeID, Credential: must.Get(s.Browser(t, "").Passkey.Create(ch.PasskeyOptions)), PasskeyName: "x"}}))

		a := Raw(t, "POST", direct+"/api/v1/auth/invitation/accept", string(body), "X-Console-Request", "1", "Content-Type", "application/json")
		OK(t, a.Err)
		c := a.Cookies()[0]
		Equal(t, public, []any{c.Name, c.Path, c.Domain, c.Secure, c.HttpOnly, c.SameSite}, []any{want.Name, want.Path, "", true, true, http.SameSiteStrictMode})
	}
}

func addPasskey(b *browser.Browser, passkey *browser.Passkey) (added api.Passkey, err error) {
	var ch api.PasskeyChallenge
	if err := b.Do("POST", "/passkeys/challenge", nil, &ch); err != nil {
		return added, err
	}
	err = b.Do("POST", "/passkeys", api.AddPasskeyRequest{ChallengeID: ch.ChallengeID, Credential: must.Get(passkey.Create(ch.PasskeyOptions)), PasskeyName: "spare"}, &added)
	return added, err
}

// IDN-24
func TestAddingAndRevokingPasskeys(t *testing.T) {
	EachStarted(t, func(t *testing.T, s *Server, ann *Device) {
		Refused(t, ann.Send("POST /passkeys/challenge", nil, nil), "forbidden device_kind")
		laptop, phone := s.Browser(t, ann.Invite(ann.ID())), s.Browser(t, "")
		bob := s.Browser(t, ann.Invite(ann.Person("bob").ID()))

		var early api.PasskeyChallenge
		OK(t, laptop.Do("POST", "/passkeys/challenge", nil, &early))
		change(t, s, `UPDATE logins SET step_up_at = $1 WHERE id = $2`, time.Now().Add(-time.Hour), laptop.Me.LoginID)
		Refused(t, laptop.Do("POST", "/passkeys", api.AddPasskeyRequest{
			ChallengeID: early.ChallengeID, Credential: must.Get(phone.Passkey.Create(early.PasskeyOptions)), PasskeyName: "x"}, nil), "step_up_required passkey_required")
		OK(t, laptop.StepUp())
		revoke := "/passkeys/" + must.Get(addPasskey(laptop, phone.Passkey)).ID.String() + "/revoke"
		OK(t, phone.Login())
		Equal(t, "who logged in", phone.Me.User.ID, ann.ID())

		twin := *phone.Passkey
		_, err := addPasskey(bob, &twin)
		Refused(t, err, "conflict")
		Refused(t, bob.Do("POST", revoke, nil, nil), "not_found")
		Refused(t, s.Owner(t, "ann").With().Send("POST "+revoke, nil, nil), "step_up_required")
		OK(t, laptop.Do("POST", revoke, nil, nil))
		Refused(t, phone.Do("GET", "/me", nil, nil), "session_revoked")
		Refused(t, phone.Login(), "unauthenticated passkey_refused")
		OK(t, laptop.Do("POST", "/passkeys/"+list[api.Passkey](ann, "/passkeys")[0].ID.String()+"/revoke", nil, nil))
		OK(t, laptop.Do("GET", "/me", nil, nil))
	})
}

// IDN-24
func TestRevokingAPasskeyVoidsTheStepUpsThatItMayHaveMade(t *testing.T) {
	EachStarted(t, func(t *testing.T, s *Server, ann *Device) {
		laptop, phone, bob := s.Browser(t, ann.Invite(ann.ID())), s.Browser(t, ann.Invite(ann.ID())), s.Browser(t, ann.Invite(ann.Person("bob").ID()))
		phone.Passkey = laptop.Passkey
		OK(t, phone.StepUp())
		OK(t, laptop.Do("POST", "/passkeys/"+list[api.Passkey](ann, "/passkeys")[0].ID.String()+"/revoke", nil, nil))
		Refused(t, phone.Do("POST", "/passkeys/challenge", nil, nil), "step_up_required passkey_required")
		OK(t, laptop.Do("POST", "/passkeys/challenge", nil, nil))
		OK(t, bob.Do("POST", "/passkeys/challenge", nil, nil))
	})
}

func TestOnePasskeyTooManyIsRefusedBeforeItIsMade(t *testing.T) {
	t.Parallel()
	s := Start(t, Config(t))
	ann := s.Owner(t, "ann")
	laptop := s.Browser(t, ann.Invite(ann.ID()))
	for range 19 {
		must.Get(addPasskey(laptop, s.Browser(t, "").Passkey))
	}
	Refused(t, laptop.Do("POST", "/passkeys/challenge", nil, nil), "conflict limit_reached")
	Refused(t, laptop.Do("POST", "/auth/invitation/challenge", api.InvitationChallengeRequest{Code: ann.Invite(ann.ID())}, nil), "conflict limit_reached")
}

func TestAServerAtAnAddressSaysWhyPasskeysFail(t *testing.T) {
	t.Parallel()
	cfg := Config(t)
	cfg.Server.PublicURL = "http://127.0.0.1:1"
	s := Start(t, cfg)
	Refused(t, Raw(t, "POST", "http://"+s.Direct+"/api/v1/auth/console/challenge", "").Err, "conflict passkeys_unavailable")
	Equal(t, "pieces of advice", len(s.Advice(t.Context())), 2)
}
