package identity_test

import (
	"crypto/ed25519"
	"encoding/json"
	"strings"
	"testing"
	"time"

	"bothy.example/terminal/internal/must"
	"bothy.example/terminal/internal/testkit"
	"bothy.example/terminal/reference/device"
	"bothy.example/terminal/reference/internal/server/config"
	"bothy.example/terminal/reference/internal/server/keys"
	. "bothy.example/terminal/reference/internal/server/servertest"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
	"bothy.example/terminal/reference/protocol/dpop"
	"bothy.example/terminal/reference/protocol/jws"
)

func claimsOf(token string) (claims map[string]any) {
	_ = json.Unmarshal(must.Get(jws.Parse(token)).Payload, &claims)
	return claims
}

// IDN-1, IDN-2, IDN-3
func TestANativeRequestNeedsItsTokenAndProof(t *testing.T) {
	t.Parallel()
	s := Start(t, Config(t))
	ann := s.Owner(t, "ann")
	tokens, url, nonce := ann.Tokens(), s.URL+"/api/v1/me", s.Nonce(t)
	claims, header := claimsOf(tokens.AccessToken), must.Get(jws.Parse(tokens.AccessToken)).Header
	Equal(t, "the token", []any{header.Typ, claims["sub"], claims["sid"], claims["did"], claims["cnf"], claims["exp"].(float64) - claims["iat"].(float64)},
		[]any{"at+jwt", tokens.UserID.String(), tokens.LoginID.String(), tokens.DeviceID.String(),
			map[string]any{"jkt": must.Get(protocol.NewJWK(ann.Key.Public())).Thumbprint()}, 600.0})

	_, serverKey := must.Get(keys.Open(t.Context(), s.DB(t), s.Config.SecretFile())).Signer()
	type attempt struct {
		scheme, token, nonce string
		key                  ed25519.PrivateKey
		request              dpop.Request
		skew                 time.Duration
		proofs               int
	}
	useToken := func(token string) func(*attempt) {
		return func(a *attempt) { a.token, a.request.AccessToken = token, token }
	}
	for name, c := range map[string]struct {
		change func(*attempt)
		want   string
	}{
		"right":                    {func(*attempt) {}, ""},
		"a clock 5 s off":          {func(a *attempt) { a.skew = 5 * time.Second }, ""},
		"a clock ahead":            {func(a *attempt) { a.skew = 10 * time.Minute }, "invalid_dpop_proof clock_skew"},
		"a clock behind":           {func(a *attempt) { a.skew = -10 * time.Minute }, "invalid_dpop_proof clock_skew"},
		"no proof":                 {func(a *attempt) { a.proofs = 0 }, "invalid_dpop_proof"},
		"two proofs":               {func(a *attempt) { a.proofs = 2 }, "invalid_dpop_proof"},
		"another key":              {func(a *attempt) { a.key = NewKey() }, "invalid_dpop_proof"},
		"another method":           {func(a *attempt) { a.request.Method = "POST" }, "invalid_dpop_proof"},
		"another URL":              {func(a *attempt) { a.request.URL += "x" }, "invalid_dpop_proof"},
		"no ath":                   {func(a *attempt) { a.request.AccessToken = "" }, "invalid_dpop_proof"},
		"no nonce":                 {func(a *attempt) { a.nonce = "" }, "use_dpop_nonce"},
		"a made-up nonce":          {func(a *attempt) { a.nonce = strings.Repeat("A", len(nonce)) }, "use_dpop_nonce"},
		"as a bearer token":        {func(a *attempt) { a.scheme = "Bearer" }, "unauthenticated"},
		"the refresh token":        {useToken(tokens.RefreshToken), "unauthenticated"},
		"signed again":             {useToken(must.Get(jws.Sign(serverKey, header, json.RawMessage(must.Get(json.Marshal(claims)))))), ""},
		"signed by another":        {useToken(must.Get(jws.Sign(NewKey(), header, json.RawMessage(must.Get(json.Marshal(claims)))))), "unauthenticated"},
		"signed as another object": {useToken(must.Get(jws.Sign(serverKey, jws.Header{Typ: "JWT", Kid: header.Kid}, json.RawMessage(must.Get(json.Marshal(claims)))))), "unauthenticated"},
	} {
		t.Run(name, func(t *testing.T) {
			a := attempt{"DPoP", tokens.AccessToken, nonce, ann.Key, dpop.Request{Method: "GET", URL: url, AccessToken: tokens.AccessToken}, 0, 1}
			c.change(&a)
			headers := []string{"Authorization", a.scheme + " " + a.token}
			for range a.proofs {
				headers = append(headers, "DPoP", must.Get(dpop.Sign(a.key, a.request, a.nonce, time.Now().Add(a.skew))))
			}
			answer := Raw(t, "GET", url, "", headers...)
			if c.want == "" {
				Equal(t, "status", answer.StatusCode, 200)
			} else if Refused(t, answer.Err, c.want); answer.Header.Get("DPoP-Nonce") == "" {
				t.Error("the refusal has no nonce")
			}
		})
	}
}

// IDN-1, IDN-9
func TestRefresh(t *testing.T) {
	Each(t, func(t *testing.T, cfg config.Config) {
		cfg.Auth.AccessTokenTTL = 2 * time.Second
		s := Start(t, cfg)
		ann := s.Owner(t, "ann")
		first := ann.Tokens()
		thief := ann.With(func(c *device.Config) { c.Key = NewKey() })
		Refused(t, thief.Refresh(t.Context()), "invalid_dpop_proof")
		Equal(t, "denials", len(s.Audited(t, "login.refresh")), 1)

		testkit.Eventually(t, "the token to expire", func() bool { return time.Now().Unix() >= int64(claimsOf(first.AccessToken)["exp"].(float64)) })
		Refused(t, Raw(t, "GET", s.URL+"/api/v1/me", "", ann.Headers("GET", "/me")...).Err, "token_expired")
		OK(t, ann.Refresh(t.Context()))
		Equal(t, "the refresh token", ann.Tokens().RefreshToken, first.RefreshToken)
		login := Call[api.Page[api.Login]](ann, "GET /logins", nil).Items[0]
		if login.ExpiresAt.Sub(login.CreatedAt) <= cfg.Auth.LoginTTL {
			t.Error("the refresh did not extend the login")
		}

		copied := ann.With()
		OK(t, ann.Logout(t.Context()))
		Refused(t, copied.Refresh(t.Context()), "session_revoked")
	})
}
