package servercases

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"encoding/json"
	"net/http"
	"net/url"
	"time"

	"bothy.example/terminal/conformance/internal/adapter"
	"bothy.example/terminal/conformance/peer"
	"bothy.example/terminal/internal/must"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
	"bothy.example/terminal/reference/protocol/dpop"
	"bothy.example/terminal/reference/protocol/message"
	"bothy.example/terminal/reference/protocol/token"
)

// A person is one login of a person, native or in a console. It steps up only when told to.
type person struct {
	r  *run
	id protocol.ID
	at node

	DeviceID    protocol.ID `json:"device_id"`
	LoginID     protocol.ID `json:"login_id"`
	AccessToken string      `json:"access_token"`
	SetCookie   string      `json:"set_cookie"`

	key, stepUpKey crypto.Signer
	nonce          *string // under the script's lock
	cookie         *http.Cookie
}

func newKey() ed25519.PrivateKey {
	seed := protocol.Random32()
	return ed25519.NewKeyFromSeed(seed[:])
}

func publicJWK(key crypto.Signer) protocol.JWK { return must.Get(protocol.NewJWK(key.Public())) }

func privateJWK(key crypto.Signer) any {
	var d []byte
	switch key := key.(type) {
	case ed25519.PrivateKey:
		d = key.Seed()
	case *ecdsa.PrivateKey:
		d = must.Get(key.Bytes())
	}
	jwk := members(publicJWK(key))
	jwk["d"] = protocol.EncodeBase64(d)
	return jwk
}

func (r *run) addPerson(owner bool) protocol.ID {
	return ask[struct {
		ID protocol.ID `json:"user_id"`
	}](r, "add_person", adapter.Members{"owner": owner}).ID
}

func (r *run) newPerson(owner bool) *person { return r.logIn(r.addPerson(owner), newKey(), newKey()) }

// newDevice logs p's person in on another native device.
func (p *person) newDevice() *person { return p.r.logIn(p.id, newKey(), newKey()) }

func (r *run) logIn(id protocol.ID, key, stepUpKey crypto.Signer) *person {
	p := ask[person](r, "login", adapter.Members{
		"user_id": id, "dpop_jwk": privateJWK(key), "dpop_jkt": publicJWK(key).Thumbprint(), "step_up_jwk": privateJWK(stepUpKey)})
	p.r, p.id, p.key, p.stepUpKey, p.nonce = r, id, key, stepUpKey, new(string)
	return &p
}

// newConsole logs p's person in on a console.
func (p *person) newConsole() *person {
	c := ask[person](p.r, "console_login", adapter.Members{"user_id": p.id})
	cookie, err := http.ParseSetCookie(c.SetCookie)
	p.r.require(err == nil, "the value of a Set-Cookie header as set_cookie", err)
	c.r, c.id, c.cookie = p.r, p.id, cookie
	return &c
}

// via returns the same login, talking to a node.
func (p *person) via(n node) *person {
	other := *p
	other.at = n
	return &other
}

func (r *run) origin() string {
	u := must.Get(url.Parse(r.server.URL)) // requests have gone to it
	return u.Scheme + "://" + u.Host
}

func (p *person) cookieHeader() string { return p.cookie.Name + "=" + p.cookie.Value }

// signed returns q with p's credential.
func (p *person) signed(q request) request {
	if p.cookie != nil {
		return q.with("Cookie", p.cookieHeader()).with("Origin", p.r.origin()).with(api.ConsoleHeader, "1")
	}
	bound := dpop.Request{Method: q.method, URL: p.r.server.URL + q.path, AccessToken: p.AccessToken}
	proof := must.Get(dpop.Sign(p.key, bound, p.lastNonce(), time.Now()))
	return q.with("Authorization", "DPoP "+p.AccessToken).with(dpop.Header, proof)
}

func (p *person) lastNonce() string { return peer.Read(p.r.Script, func() string { return *p.nonce }) }

// do sends q, and once more if the server demands a nonce.
func (p *person) do(q request) (a *answer) {
	for range 2 {
		a = p.r.send(p.at, p.signed(q))
		if nonce := a.Header.Get(dpop.NonceHeader); nonce != "" && p.cookie == nil {
			p.r.Update(func() { *p.nonce = nonce })
		}
		if a.problem.Code != api.CodeUseDPoPNonce {
			break
		}
	}
	return a
}

func (p *person) call(route string, body any, ids ...protocol.ID) *answer {
	return p.do(to(route, body, ids...))
}

func (p *person) challenge() api.StepUpChallenge {
	return body[api.StepUpChallenge](p.call("POST /auth/step-up/challenge", nil))
}

func (p *person) answer(c api.StepUpChallenge, key crypto.Signer, login protocol.ID, at time.Time) *answer {
	signature := must.Get(token.SignStepUp(key, login, c.Challenge, at))
	return p.call("POST /auth/step-up/device-key", api.DeviceKeyStepUpRequest{ChallengeID: c.ChallengeID, Signature: signature})
}

func (p *person) stepUp() *person {
	if p.cookie != nil {
		p.r.Do("console_step_up", adapter.Members{"device_id": p.DeviceID})
	} else {
		p.answer(p.challenge(), p.stepUpKey, p.LoginID, time.Now()).ok()
	}
	return p
}

// bearer returns the Authorization header of a new agent or app.
func (r *run) bearer(kind string) string {
	return "Bearer " + ask[struct{ Token string }](r, "add_token", adapter.Members{"kind": kind}).Token
}

const why = "a test"

var because = api.ReasonRequest{Reason: why}

func grantTo(kind string, subject, host protocol.ID) api.GrantRequest {
	return api.GrantRequest{SubjectKind: kind, SubjectID: subject, TargetKind: "host", TargetID: host, Capabilities: []string{"terminal"}, Reason: why}
}

func (p *person) grant(q api.GrantRequest) *answer { return p.call("POST /grants", q) }
func (p *person) revoke(grant protocol.ID) *answer {
	return p.call("POST /grants/{}/revoke", because, grant)
}

func (r *run) newGroup(people ...*person) protocol.ID {
	group := ask[struct {
		ID protocol.ID `json:"group_id"`
	}](r, "add_group", nil).ID
	for _, p := range people {
		r.Do("set_member", adapter.Members{"group_id": group, "user_id": p.id, "member": true})
	}
	return group
}

func opening(profile string) api.OpenRequest {
	return api.OpenRequest{Profile: profile, Cols: 80, Rows: 24, ClientEphemeralKeyHash: protocol.Random32()}
}

func attaching() api.AttachRequest {
	return api.AttachRequest{Cols: 80, Rows: 24, ClientEphemeralKeyHash: protocol.Random32()}
}

const (
	openRoute   = "POST /hosts/{}/terminal/sessions"
	attachRoute = "POST /terminal/sessions/{}/attach"
)

func (p *person) open(h *host) *answer { return p.call(openRoute, opening("shell"), h.id) }
func (p *person) attach(session protocol.ID) *answer {
	return p.call(attachRoute, attaching(), session)
}
func (p *person) close(session protocol.ID) *answer {
	return p.call("POST /terminal/sessions/{}/close", because, session)
}

func (p *person) stream(session protocol.ID) *socket { return p.streamWith(near, session, nil) }

// streamWith dials a session's stream and sends identify, which spoil may change.
func (p *person) streamWith(n node, session protocol.ID, spoil func(*message.StreamIdentify)) *socket {
	header, identify := http.Header{}, message.StreamIdentify{ProtocolVersion: 1, DeviceID: p.DeviceID}
	if p.cookie != nil {
		header = http.Header{"Cookie": {p.cookieHeader()}, "Origin": {p.r.origin()}}
	}
	s := p.r.dial(n, message.Stream, api.StreamPath(session), header)
	if nonce := next[message.StreamHello](s).DPoPNonce; p.cookie == nil {
		identify.AccessToken, identify.DPoP = p.AccessToken, p.streamProof(session, nonce)
	}
	if spoil != nil {
		spoil(&identify)
	}
	s.send(identify)
	return s
}

func (p *person) streamProof(session protocol.ID, nonce string) string {
	bound := dpop.Request{Method: "GET", URL: dpop.StreamURL(p.r.server.URL + api.StreamPath(session)), AccessToken: p.AccessToken}
	return must.Get(dpop.Sign(p.key, bound, nonce, time.Now()))
}

// members returns the JSON of v as a map, for a case to edit.
func members(v any) (all map[string]any) {
	must.Get(0, json.Unmarshal(must.Get(protocol.EncodeJSON(v)), &all))
	return all
}
