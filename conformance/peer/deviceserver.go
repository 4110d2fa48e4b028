package peer

import (
	"crypto/ed25519"
	"crypto/rand"
	"encoding/json"
	"net/http"
	"time"

	"bothy.example/terminal/conformance/nk"
	"bothy.example/terminal/internal/must"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
	"bothy.example/terminal/reference/protocol/jws"
	"bothy.example/terminal/reference/protocol/message"
)

// CookieName is the cookie by which a [DeviceServer] knows a console.
const CookieName = "bothy_conformance"

const accessTokenType = "at+jwt"

// A DeviceServer is the server and the hosts behind it, for one login of one
// device. It checks every request. Change and read its fields under the
// script's lock while the device is at work.
type DeviceServer struct {
	// Origin and Path make up the server's URL. Path is empty, or begins with a slash.
	Origin, Path              string
	DeviceID, LoginID, UserID protocol.ID
	// AccessToken and RenewedToken are both valid, unless TokenExpired is set.
	AccessToken, RenewedToken string
	TokenExpired              bool
	StepUpKey                 protocol.JWK
	// Cookie is the value that a console must send. It is empty for a native device.
	Cookie string
	// Passkey is the credential that a console must answer a challenge with.
	Passkey json.RawMessage

	// Nonce, if set, is sent with every answer and demanded in every proof.
	Nonce string
	// HidesNonce leaves the nonce out of every answer but a 401.
	HidesNonce bool
	// Skew is added to the times that the server tells.
	Skew time.Duration
	// NeedsStepUp makes every grant spend a step-up.
	NeedsStepUp bool
	// Overlapping allows for a device that has several attempts under way. Message 1 then shows which grant a stream uses.
	Overlapping bool
	// Intercept sees each authenticated request, and may answer in the server's place.
	Intercept func(route Route) *Answer
	// Log holds the statements of the lock.
	Log []string
	// BeforeGrant may change what a grant is made from, and EditGrant its JSON. Both run under the lock.
	BeforeGrant func(*SessionGrant)
	EditGrant   func(grant map[string]any)

	// Requests counts the requests by route, and NonceRefusals those that lacked the nonce.
	Requests      map[Route]int
	NonceRefusals int
	TokenRefusals int   // of the expired token
	LatestIat     int64 // of any proof
	StepUps       int
	Grants        []*SessionGrant
	Streams       []*Stream
	// Closed holds the reason of each session that was closed over HTTP.
	Closed map[protocol.ID]string

	s            *Script
	mux          *http.ServeMux
	signer       ed25519.PrivateKey
	hosts        map[protocol.ID]*Host
	sessions     map[protocol.ID]*Host
	challenges   map[protocol.ID]string
	steppedUp    bool
	dpopKey      protocol.JWK
	jtis         map[string]bool
	refusedKeys  map[string]bool
	helloNonce   string
	refreshToken string
}

// A Route is one of the HTTP routes that a device calls.
type Route string

// The routes.
const (
	RouteChallenge Route = "POST " + api.Prefix + "/auth/step-up/challenge"
	RouteDeviceKey Route = "POST " + api.Prefix + "/auth/step-up/device-key"
	RoutePasskey   Route = "POST " + api.Prefix + "/auth/step-up/passkey"
	RouteHost      Route = "GET " + api.Prefix + "/hosts/{host}"
	RouteOpen      Route = "POST " + api.Prefix + "/hosts/{host}/terminal/sessions"
	RouteSession   Route = "GET " + api.Prefix + "/terminal/sessions/{session}"
	RouteAttach    Route = "POST " + api.Prefix + "/terminal/sessions/{session}/attach"
	RouteClose     Route = "POST " + api.Prefix + "/terminal/sessions/{session}/close"
)

// A Host is a host as a [DeviceServer] presents it.
type Host struct {
	ID          protocol.ID
	Key         nk.Key
	Fingerprint string
	Generation  int64
	// AuthKey, if set, is shown as auth_public_key (CHN-16).
	AuthKey protocol.Bytes32
	// Listed, if set, is what GET /hosts/{id} shows in place of this host.
	Listed *Host
}

// Rekey gives h new keys, as a new pairing does.
func (h *Host) Rekey() {
	h.Key = NewKey()
	h.Fingerprint = protocol.Fingerprint(protocol.Bytes32(h.Key.Public), protocol.Random32())
	h.Generation++
}

// NewDeviceServer returns a server that a device reaches at origin.
func NewDeviceServer(s *Script, origin string) *DeviceServer {
	d := &DeviceServer{
		Origin: origin, DeviceID: protocol.NewID(), LoginID: protocol.NewID(), UserID: protocol.NewID(),
		Passkey:  json.RawMessage(`{"id":"` + rand.Text() + `","type":"public-key"}`),
		Requests: map[Route]int{}, Closed: map[protocol.ID]string{},
		s: s, mux: http.NewServeMux(), signer: newSigner(), refreshToken: rand.Text(),
		hosts: map[protocol.ID]*Host{}, sessions: map[protocol.ID]*Host{},
		challenges: map[protocol.ID]string{}, jtis: map[string]bool{}, refusedKeys: map[string]bool{},
	}
	d.AccessToken, d.RenewedToken = d.accessToken(), d.accessToken()
	for route, handle := range map[Route]func(*http.Request, []byte) *Answer{
		RouteChallenge: d.challenge, RouteDeviceKey: d.deviceKey, RoutePasskey: d.passkey, RouteHost: d.showHost,
		RouteOpen: d.open, RouteSession: d.showSession, RouteAttach: d.attach, RouteClose: d.close,
		RouteLog: d.showLog,
	} {
		d.mux.HandleFunc(string(route), func(w http.ResponseWriter, r *http.Request) {
			answer := d.answer(route, r, handle)
			d.s.Update(func() {
				if d.Nonce != "" && (!d.HidesNonce || answer.Status == http.StatusUnauthorized) {
					w.Header().Set("DPoP-Nonce", d.Nonce)
				}
			})
			answer.send(s, w)
		})
	}
	d.mux.HandleFunc("POST "+api.Prefix+"/auth/refresh", d.refresh)
	d.mux.HandleFunc("GET "+api.Prefix+"/terminal/sessions/{session}/stream", d.stream)
	d.mux.HandleFunc("GET "+api.Prefix+"/terminal/sessions/{session}/stream/{node}", d.stream) // for a grant whose path is edited
	return d
}

func newSigner() ed25519.PrivateKey {
	seed := protocol.Random32()
	return ed25519.NewKeyFromSeed(seed[:])
}

func (d *DeviceServer) accessToken() string {
	now := time.Now().Unix()
	return must.Get(jws.Sign(d.signer, jws.Header{Typ: accessTokenType}, map[string]any{
		"sub": d.UserID, "sid": d.LoginID, "did": d.DeviceID, "jti": protocol.NewID(), "iat": now, "exp": now + 600,
	}))

}

func (d *DeviceServer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	http.StripPrefix(Read(d.s, func() string { return d.Path }), http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		serve(d.s, d.mux, w, r)
	})).ServeHTTP(w, r)
}

// URL returns the server's URL.
func (d *DeviceServer) URL() string { return d.Origin + d.Path }

func (d *DeviceServer) now() time.Time { return time.Now().Add(d.Skew) }

// AddHost makes a host with new keys.
func (d *DeviceServer) AddHost() *Host {
	h := &Host{ID: protocol.NewID()}
	h.Rekey()
	d.s.Update(func() { d.hosts[h.ID] = h })
	return h
}

// AddSession makes a session on h to which the device can attach.
func (d *DeviceServer) AddSession(h *Host) protocol.ID {
	id := protocol.NewID()
	d.s.Update(func() { d.sessions[id] = h })
	return id
}

// hostOf returns the host that the request's path leads to, or nil.
func (d *DeviceServer) hostOf(r *http.Request) *Host {
	host, _ := protocol.ParseID(r.PathValue("host")) // the zero ID names nothing
	return Read(d.s, func() *Host {
		if h := d.hosts[host]; h != nil {
			return h
		}
		return d.sessions[sessionOf(r)]
	})
}

func sessionOf(r *http.Request) protocol.ID {
	id, _ := protocol.ParseID(r.PathValue("session"))
	return id
}

func (d *DeviceServer) answer(route Route, r *http.Request, handle func(*http.Request, []byte) *Answer) *Answer {
	body := readBody(d.s, r)
	if r.PathValue("host")+r.PathValue("session") != "" && d.hostOf(r) == nil {
		return Problem(http.StatusNotFound, api.CodeNotFound, "")
	}
	d.s.Update(func() { d.Requests[route]++ })
	if refusal := d.authenticate(r); refusal != nil {
		return refusal
	}
	var asked struct {
		Key string `json:"client_ephemeral_key_hash"`
	}
	_ = json.Unmarshal(body, &asked) // the route judges the body
	if Read(d.s, func() bool { return d.refusedKeys[asked.Key] }) {
		d.s.Fail("DEV-6", "a new ephemeral key after a refusal other than 401", "the hash %s again", asked.Key)
	}
	if intercept := Read(d.s, func() func(Route) *Answer { return d.Intercept }); intercept != nil {
		if answer := intercept(route); answer != nil {
			d.s.Update(func() { d.refusedKeys[asked.Key] = asked.Key != "" && answer.Status != http.StatusUnauthorized })
			return answer
		}
	}
	return handle(r, body)
}

func (d *DeviceServer) showHost(r *http.Request, _ []byte) *Answer {
	h := d.hostOf(r)
	return Read(d.s, func() *Answer {
		if h.Listed != nil {
			h = h.Listed
		}
		return &Answer{Status: http.StatusOK, Body: api.Host{
			ID: h.ID, Name: "scripted", State: api.HostActive, LLMCredentials: protocol.LLMNone, Connected: true,
			CreatedAt: time.Now(), Version: 1,
			NoisePublicKey: protocol.Bytes32(h.Key.Public), KeyFingerprint: h.Fingerprint, KeyGeneration: h.Generation, AuthPublicKey: h.AuthKey,
			Profiles: []message.Profile{
				{Name: "shell", DisplayName: "Shell", Kind: protocol.KindShell},
				{Name: "claude", DisplayName: "Claude", Kind: protocol.KindClaude},
			},
		}}
	})
}

func (d *DeviceServer) session(id protocol.ID, h *Host, state api.SessionState) api.Session {
	return api.Session{
		ID: id, HostID: h.ID, UserID: d.UserID, DeviceID: d.DeviceID,
		Profile: "shell", State: state, OpenedAt: time.Now(), Version: 1,
	}
}

func (d *DeviceServer) showSession(r *http.Request, _ []byte) *Answer {
	return &Answer{Status: http.StatusOK, Body: d.session(sessionOf(r), d.hostOf(r), api.SessionDetached)}
}

func (d *DeviceServer) close(r *http.Request, body []byte) *Answer {
	var request api.ReasonRequest
	decodeBody(d.s, "DEV-7", r, body, &request)
	if request.Reason == "" {
		d.s.Fail("DEV-7", "a reason for closing", "an empty one")
	}
	d.s.Update(func() { d.Closed[sessionOf(r)] = request.Reason })
	session := d.session(sessionOf(r), d.hostOf(r), api.SessionClosed)
	session.ClosedAt, session.CloseReason = time.Now(), protocol.ReasonClientClosed
	return &Answer{Status: http.StatusOK, Body: session}
}
