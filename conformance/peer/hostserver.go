package peer

import (
	"crypto/ed25519"
	"net/http"
	"time"

	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
	"bothy.example/terminal/reference/protocol/message"
	"bothy.example/terminal/reference/protocol/token"
)

// A HostServer is the server and its devices, for one host. Serve it, have the
// host pair with PairingCode and run, and call [HostServer.Login].
type HostServer struct {
	HostID, InstanceID protocol.ID
	PairingCode        string
	// PairAnswer, if set, may change or replace the answer to a right pairing request.
	PairAnswer func(*Answer)
	// Paired is the host's latest pairing request. Read it under the script's lock.
	Paired *api.PairRequest

	// Settings is what every hello holds beside its challenge and time.
	Settings message.Hello
	// LLMCredentials goes into ready.
	LLMCredentials protocol.LLMCredentials
	// Key signs session tokens.
	Key TokenKey
	// Person, SessionUser and Profile go into the tokens of [HostServer.NewAttempt].
	Person               protocol.ID
	SessionUser, Profile string
	// Clock, if not zero, is the server's time in place of the real one.
	Clock time.Time

	// Control is the latest control connection that was accepted.
	Control *Control
	// Dials holds the path and query of every request but pairing. Read it under the script's lock.
	Dials []string

	s        *Script
	mux      *http.ServeMux
	controls []*Control
	data     map[protocol.ID][]*Conn
}

// A TokenKey is a key that signs session tokens.
type TokenKey struct {
	Kid     string
	Private ed25519.PrivateKey
}

// NewTokenKey returns a random key.
func NewTokenKey() TokenKey { return TokenKey{protocol.Random32().String(), newSigner()} }

// KeySet returns the jwks that holds keys.
func KeySet(keys ...TokenKey) (set protocol.JWKS) {
	for _, k := range keys {
		set.Keys = append(set.Keys, protocol.NewTokenKey(k.Kid, k.Private.Public().(ed25519.PublicKey)))
	}
	return set
}

// NewHostServer returns a server with the specification's default settings.
func NewHostServer(s *Script) *HostServer {
	h := &HostServer{
		HostID: protocol.NewID(), InstanceID: protocol.NewID(), PairingCode: protocol.PairingCode.New(),
		LLMCredentials: protocol.LLMNone, Key: NewTokenKey(), Person: protocol.NewID(), Profile: "shell",
		s: s, mux: http.NewServeMux(), data: map[protocol.ID][]*Conn{},
	}
	h.Settings = message.Hello{
		ProtocolVersions: []int{protocol.Version}, HeartbeatIntervalMS: 20_000, HeartbeatMissLimit: 3,
		ClockLeewayMS: 30_000, IdleTimeoutMS: 1_800_000, DetachGraceMS: 900_000, JWKS: KeySet(h.Key),
	}
	h.mux.HandleFunc("POST "+pairPath, h.pair)
	h.mux.HandleFunc("GET "+api.ControlPath, h.control)
	h.mux.HandleFunc("GET "+api.Prefix+"/hosts/sessions/{session}/stream", func(w http.ResponseWriter, r *http.Request) {
		c := upgrade(s, "data", w, r)
		s.Update(func() { h.data[sessionOf(r)] = append(h.data[sessionOf(r)], c) })
		c.read(nil)
	})
	return h
}

const pairPath = api.Prefix + "/hosts/pair"

func (h *HostServer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.URL.Path != pairPath {
		h.s.Update(func() { h.Dials = append(h.Dials, r.RequestURI) })
	}
	serve(h.s, h.mux, w, r)
}

// Now returns the server's time.
func (h *HostServer) Now() time.Time {
	if clock := Read(h.s, func() time.Time { return h.Clock }); !clock.IsZero() {
		return clock
	}
	return time.Now()
}

func (h *HostServer) pair(w http.ResponseWriter, r *http.Request) {
	var p api.PairRequest
	decodeBody(h.s, "LIF-4", r, readBody(h.s, r), &p)
	Equal(h.s, "LIF-4", "pairing_code", h.PairingCode, p.PairingCode)
	switch err := message.ValidateOffer(p.Profiles, p.SessionUsers); {
	case err != nil:
		h.s.Fail("LIF-4", "valid profiles and session users", "%v", err)
	case !protocol.ValidNoiseKey(p.NoisePublicKey) || !p.AuthPublicJWK.IsEd25519():
		h.s.Fail("LIF-4", "an X25519 key and an Ed25519 key", "%s and %+v", p.NoisePublicKey, p.AuthPublicJWK)
	case !protocol.ValidVersion(p.HostVersion):
		h.s.Fail("LIF-4", "a semantic version as host_version", "%q", p.HostVersion)
	case p.Platform != "linux" && p.Platform != "macos" && p.Platform != "windows":
		h.s.Fail("LIF-4", "linux, macos or windows as platform", "%q", p.Platform)
	}
	answer := &Answer{Status: http.StatusCreated, Body: api.Paired{
		HostID: h.HostID, InstanceID: h.InstanceID, KeyFingerprint: protocol.Fingerprint(p.NoisePublicKey, p.AuthPublicJWK.X),
	}}
	h.s.Update(func() {
		h.Paired = &p
		if h.PairAnswer != nil {
			h.PairAnswer(answer)
		}
	})
	answer.send(h.s, w)
}

// Hello returns a right hello, with a new challenge.
func (h *HostServer) Hello() message.Hello {
	hello := h.Settings
	hello.Challenge, hello.ServerTime = protocol.Random32(), h.Now()
	return hello
}

func (h *HostServer) paired() (request *api.PairRequest) {
	h.s.Wait("LIF-4", "a pairing request", func() bool { request = h.Paired; return request != nil })
	return request
}

func (h *HostServer) checkIdentify(identify message.Identify, hello message.Hello) {
	Equal(h.s, "WSC-4", "protocol_version", protocol.Version, identify.ProtocolVersion)
	Equal(h.s, "LIF-4", "the host_id from pairing", h.HostID, identify.HostID)
	if !protocol.ValidVersion(identify.HostVersion) {
		h.s.Fail("WSC-2", "a semantic version as host_version", "%q", identify.HostVersion)
	}
	if err := token.VerifyHostProofText(identify.Proof, h.paired().AuthPublicJWK, h.HostID, hello.ChallengeText(), h.Now(), clockSlack); err != nil {
		badJWS(h.s, "TOK-11", "a host proof for the challenge "+hello.ChallengeText(), identify.Proof, err)
	}
}
