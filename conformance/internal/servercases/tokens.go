package servercases

import (
	"encoding/json"
	"maps"
	"slices"
	"time"

	"bothy.example/terminal/conformance/internal/suite"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
	"bothy.example/terminal/reference/protocol/message"
	"bothy.example/terminal/reference/protocol/token"
	"bothy.example/terminal/spec/schemas"
)

// claims returns those of the session grant in a, as a host reads them.
func (h *host) claims(a *answer) token.Claims {
	grant, _ := h.ordered(a)
	if _, claims := h.r.parse(grant.SessionToken); claims["att"] == "attach" && claims["wdi"] != nil {
		h.r.Fail("TOK-4", "no wdi in an attach token", "%v", claims["wdi"])
	}
	if err := schemas.Claims("session-token-claims", grant.SessionToken); err != nil {
		h.r.Fail("TOK-2", "the claims of the table, each of its type", "%v", err)
	}
	claims, err := token.Verify(grant.SessionToken, h.hello.JWKS)
	if err != nil {
		h.r.Fail("TOK-1", "a token that verifies under the jwks of hello", "%v", err)
	}
	return claims
}

// start reports a PTY for a session that no stream has claimed.
func (h *host) start(id protocol.ID) {
	h.control.send(message.SessionStarted{SessionID: id})
	poll(h.r, "a session that has started", func() (api.Session, bool) { s := h.r.session(id); return s, s.State != api.SessionOpening })
}

func tokenCases() []suite.Case {
	return []suite.Case{
		live("token/header", "TOK-1", "exactly alg, typ and a kid from hello", func(r *run) {
			h := r.newHost()
			a := r.owner.open(h)
			object, _ := r.parse(body[api.SessionGrant](a).SessionToken)
			var header map[string]any
			_ = json.Unmarshal(object.RawHeader, &header) // it has been parsed
			equal(r, "the header's members", `["alg","kid","typ"]`, shown(slices.Sorted(maps.Keys(header))))
			equal(r, "alg and typ", "EdDSA "+token.SessionType, object.Header.Alg+" "+object.Header.Typ)
			h.claims(a)
		}),
		live("token/claims", "TOK-2", "the claims are those of the request, for an owner and for another, in an open and in an attach", func(r *run) {
			h, ann, _ := r.admitted()
			for p, account := range map[*person]string{r.owner: "one", ann: "two"} {
				open, attach, phone := opening("shell"), attaching(), p.newDevice()
				a := p.call(openRoute, open, h.id)
				got := h.claims(a)
				want := token.Claims{Iss: h.instance, Aud: h.id, Sub: p.id, Dev: p.DeviceID, Sid: body[api.SessionGrant](a).Session.ID, Jti: got.Jti,
					Iat: got.Iat, Exp: got.Exp, Cek: open.ClientEphemeralKeyHash, Prf: "shell", Osu: account, Own: p == r.owner, Att: token.Open}
				equal(r, "the claims", shown(want), shown(got))
				h.start(want.Sid)
				got = h.claims(phone.stepUp().call(attachRoute, attach, want.Sid))
				want.Dev, want.Jti, want.Iat, want.Exp, want.Cek, want.Att = phone.DeviceID, got.Jti, got.Iat, got.Exp, attach.ClientEphemeralKeyHash, token.Attach
				equal(r, "the claims of an attach", shown(want), shown(got))
			}
		}),
		live("token/host-key", "API-12 CHN-13", "the session grant has the paired key, its fingerprint and its generation", func(r *run) {
			h := r.newHost()
			grant := body[api.SessionGrant](r.owner.open(h))
			equal(r, "the key, fingerprint and generation", shown([]any{h.pairing.NoisePublicKey, h.fingerprint(), h.view().KeyGeneration}),
				shown([]any{grant.NoisePublicKey, grant.KeyFingerprint, grant.KeyGeneration}))
		}),
		live("token/both-host-keys", "CHN-16", "the host, the list of hosts and the session grant have the host's second key too", func(r *run) {
			h := r.newHost()
			want := h.pairing.AuthPublicJWK.X
			equal(r, "auth_public_key of the host", want, h.view().AuthPublicKey)
			equal(r, "auth_public_key of the session grant", want, body[api.SessionGrant](r.owner.open(h)).AuthPublicKey)
			for _, listed := range body[api.Page[api.Host]](r.owner.call("GET /hosts", nil)).Items {
				equal(r, "auth_public_key wherever the list has noise_public_key", listed.NoisePublicKey == protocol.Bytes32{}, listed.AuthPublicKey == protocol.Bytes32{})
			}
		}),
		live("token/lifetime", "TOK-3", "each session grant has a new jti, also for the same request, and exp is iat plus the lifetime", func(r *run) {
			h, q, asked := r.newHost(), attaching(), time.Now()
			id := h.opened(r.owner)
			seen := map[protocol.ID]bool{}
			for range 2 {
				a := r.owner.stepUp().call(attachRoute, q, id)
				claims := h.claims(a)
				r.require(!seen[claims.Jti], "a new jti", "the same again")
				seen[claims.Jti] = true
				r.expectTime("iat", time.Unix(claims.Iat, 0), asked, 0)
				equal(r, "exp minus iat", usual["session_token_ttl_ms"]/1000, claims.Exp-claims.Iat)
				equal(r, "session_token_expires_at", claims.Exp, body[api.SessionGrant](a).SessionTokenExpiresAt.Unix())
			}
		}),
		live("token/wdi", "TOK-4", "wdi is there for an open of the kind claude, and for nothing else", func(r *run) {
			h, shell := r.newHost(), opening("shell")
			equal(r, "wdi when none is asked for", "0", shown(h.claims(r.owner.openAgent(h, nil)).Wdi))
			shell.WorkdirIndex = new(1)
			equal(r, "wdi for a shell", "null", shown(h.claims(r.owner.stepUp().call(openRoute, shell, h.id)).Wdi))
			opened := h.claims(r.owner.stepUp().openAgent(h, new(1)))
			equal(r, "wdi", "1", shown(opened.Wdi))
			equal(r, "wdi of an attach while opening", "1", shown(h.claims(r.owner.stepUp().attach(opened.Sid)).Wdi))
			h.start(opened.Sid)
			equal(r, "wdi of an attach once started", "null", shown(h.claims(r.owner.stepUp().attach(opened.Sid)).Wdi))
		}),
		live("token/att", "LIF-11", "an attach yields an open token until the session has started", func(r *run) {
			h := r.newHost()
			id := h.opened(r.owner)
			equal(r, "att while opening", token.Open, h.claims(r.owner.stepUp().attach(id)).Att)
			h.start(id)
			equal(r, "att once started", token.Attach, h.claims(r.owner.stepUp().attach(id)).Att)
		}),
	}
}
