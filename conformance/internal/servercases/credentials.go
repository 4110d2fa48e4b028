package servercases

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"encoding/json"
	"net/http"
	"strings"
	"time"

	"bothy.example/terminal/conformance/internal/adapter"
	"bothy.example/terminal/conformance/internal/suite"
	"bothy.example/terminal/internal/must"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
	"bothy.example/terminal/reference/protocol/dpop"
	"bothy.example/terminal/reference/protocol/jws"
)

// A proving is a native device's request, for a case to spoil.
type proving struct {
	scheme, token, nonce string
	key                  crypto.Signer
	bound                dpop.Request
	skew                 time.Duration
	proofs               int
}

func (p *person) prove(spoil func(*proving)) *answer {
	q := to("GET /grants", nil)
	v := proving{"DPoP", p.AccessToken, p.lastNonce(), p.key, dpop.Request{Method: q.method, URL: p.r.server.URL + q.path, AccessToken: p.AccessToken}, 0, 1}
	spoil(&v)
	var proofs []string
	for range v.proofs {
		proofs = append(proofs, must.Get(dpop.Sign(v.key, v.bound, v.nonce, time.Now().Add(v.skew))))
	}
	return p.r.send(near, q.with("Authorization", v.scheme+" "+v.token).with(dpop.Header, proofs...))
}

// parse returns the parts of a JWS, unverified.
func (r *run) parse(text string) (object *jws.Object, claims map[string]any) {
	object, err := jws.Parse(text)
	if err == nil {
		err = json.Unmarshal(object.Payload, &claims)
	}
	r.require(err == nil, "a compact JWS", err)
	return object, claims
}

func credentialCases() []suite.Case {
	const badProof = "401 invalid_dpop_proof"
	cases := []suite.Case{
		live("credential/access-token", "IDN-1", "the access token has its typ and claims, and one by another signer is refused", func(r *run) {
			p := r.owner
			object, claims := r.parse(p.AccessToken)
			equal(r, "typ", "at+jwt", object.Header.Typ)
			cnf, _ := claims["cnf"].(map[string]any)
			_, expires := claims["exp"].(float64)
			equal(r, "sub, sid, did, cnf.jkt and whether there is exp", shown([]any{p.id, p.LoginID, p.DeviceID, publicJWK(p.key).Thumbprint(), true}),
				shown([]any{claims["sub"], claims["sid"], claims["did"], cnf["jkt"], expires}))
			forged := must.Get(jws.Sign(newKey(), object.Header, json.RawMessage(object.Payload)))
			p.prove(func(v *proving) { v.token, v.bound.AccessToken = forged, forged }).is("401 unauthenticated", "401 token_expired")
		}),
		live("credential/p-256", "IDN-2 IDN-12", "a device whose keys are P-256", func(r *run) {
			key := func() crypto.Signer { return must.Get(ecdsa.GenerateKey(elliptic.P256(), rand.Reader)) }
			r.logIn(r.owner.id, key(), key()).stepUp()
		}),
		live("credential/proof", "IDN-2", "each fault in a proof is refused, and a clock that is 5 s ahead is not", func(r *run) {
			r.owner.prove(func(v *proving) { v.skew = 5 * time.Second }).ok()
			for _, spoil := range []func(*proving){
				func(v *proving) { v.skew = 10 * time.Minute },
				func(v *proving) { v.skew = -10 * time.Minute },
				func(v *proving) { v.proofs = 0 },
				func(v *proving) { v.proofs = 2 },
				func(v *proving) { v.key = r.owner.stepUpKey },
				func(v *proving) { v.bound.Method = "POST" },
				func(v *proving) { v.bound.URL += "x" },
				func(v *proving) { v.bound.AccessToken = "" },
				func(v *proving) { v.bound.AccessToken += "x" },
			} {
				r.owner.prove(spoil).is(badProof)
			}
			r.owner.prove(func(v *proving) { v.scheme, v.proofs = "Bearer", 0 }).is("401")
		}),
		live("credential/nonce", "IDN-3", "a proof with no nonce or a made-up one gets a nonce, which is good on every node", func(r *run) {
			for _, wrong := range []string{"", strings.Repeat("A", len(r.owner.lastNonce()))} {
				nonce := r.owner.prove(func(v *proving) { v.nonce = wrong }).is("401 use_dpop_nonce").Header.Get(dpop.NonceHeader)
				r.require(nonce != "", "the header DPoP-Nonce", "none")
				r.Update(func() { *r.owner.nonce = nonce })
				r.send(far, r.owner.signed(to("GET /grants", nil))).ok()
			}
		}),
		live("credential/proof-once", "IDN-4", "of eight copies of a request, on all nodes, one is accepted", func(r *run) {
			q := r.owner.signed(to("GET /grants", nil))
			r.expectRace(8, 1, badProof, func(i int) *answer { return r.send(node(i%2), q) })
		}),
		live("credential/cookie", "IDN-6", "the cookie's attributes, a foreign Origin, and a write without X-Console-Request", func(r *run) {
			c := r.owner.newConsole()
			r.require(c.cookie.HttpOnly && c.cookie.SameSite > http.SameSiteDefaultMode && (c.cookie.Secure || strings.HasPrefix(r.server.URL, "http:")),
				"a cookie that is HttpOnly and SameSite, and Secure over TLS", strings.Replace(c.SetCookie, c.cookie.Value, "…", 1))
			write := c.signed(to("POST /auth/step-up/challenge", nil))
			r.send(near, write).ok()
			r.send(near, write.with(api.ConsoleHeader)).is("401", "403")
			r.send(near, write.with("Origin", foreignOrigin)).is("401", "403")
			r.send(near, c.signed(to("GET /grants", nil)).with("Origin", foreignOrigin)).is("401", "403")
		}).Needs(console),
		live("step-up/wrong-answer", "IDN-12 IDN-11", "an answer by another key, for another login or challenge, or at another time", func(r *run) {
			p, now := r.owner.newDevice(), time.Now()
			other := p.challenge()
			other.ChallengeID = p.challenge().ChallengeID
			for _, a := range []*answer{
				p.answer(p.challenge(), p.key, p.LoginID, now),
				p.answer(p.challenge(), r.owner.stepUpKey, p.LoginID, now),
				p.answer(p.challenge(), p.stepUpKey, r.owner.LoginID, now),
				p.answer(p.challenge(), p.stepUpKey, p.LoginID, now.Add(-time.Hour)),
				p.answer(p.challenge(), p.stepUpKey, p.LoginID, now.Add(time.Hour)),
				p.answer(other, p.stepUpKey, p.LoginID, now),
				p.answer(r.owner.challenge(), p.stepUpKey, p.LoginID, now),
			} {
				a.is("401")
			}
			p.call("POST /hosts", api.CreateHostRequest{Name: newName(), Reason: why}).is("401 step_up_required")
			p.stepUp()
		}),
		live("step-up/challenge-once", "IDN-11", "challenges differ, and of six answers to one, one is accepted", func(r *run) {
			c := r.owner.challenge()
			r.require(r.owner.challenge().Challenge != c.Challenge, "a new challenge", "the same again")
			r.expectRace(6, 1, "401", func(i int) *answer {
				return r.owner.via(node(i%2)).answer(c, r.owner.stepUpKey, r.owner.LoginID, time.Now())
			})
		}),
		live("step-up/console-has-no-key", "IDN-13", "a console cannot step up with a device's key", func(r *run) {
			c := r.owner.newConsole()
			c.answer(c.challenge(), r.owner.stepUpKey, protocol.NewID(), time.Now()).is("401", "403")
			c.open(r.newHost()).is("401 step_up_required")
		}).Needs(console),
	}
	for _, end := range []string{"logout", "revoke_login", "revoke_device", "disable_person"} {
		cases = append(cases, live("credential/"+strings.ReplaceAll(end, "_", "-"), "IDN-5", "after "+end+" the login's credentials are refused on every node", func(r *run) {
			p := r.newPerson(false)
			p.call("GET /grants", nil).ok()
			p.end(end)
			p.call("GET /grants", nil).is("401 session_revoked")
			p.via(far).call("GET /grants", nil).is("401 session_revoked")
		}))
	}
	return cases
}

// foreignOrigin is only ever a header's value.
const foreignOrigin = "https://elsewhere.example"

// end has the adapter end p's login by an op.
func (p *person) end(op string) {
	if op == "disable_person" {
		p.r.Do(op, adapter.Members{"user_id": p.id})
	} else {
		p.r.Do(op, adapter.Members{"device_id": p.DeviceID})
	}
}
