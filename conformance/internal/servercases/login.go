package servercases

import (
	"crypto/ed25519"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/gorilla/websocket"

	"bothy.example/terminal/conformance/internal/suite"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
	"bothy.example/terminal/reference/protocol/message"
	"bothy.example/terminal/reference/protocol/token"
)

var channels = []message.Channel{message.Control, message.Data, message.Stream}

// pathOf names an unknown session, where the path has one.
func pathOf(channel message.Channel) string {
	return map[message.Channel]string{
		message.Control: api.ControlPath, message.Data: api.DataPath(protocol.NewID()), message.Stream: api.StreamPath(protocol.NewID()),
	}[channel]
}

// greeted dials a channel, and reads hello.
func (r *run) greeted(channel message.Channel) *socket {
	s := r.dial(near, channel, pathOf(channel), nil)
	if channel == message.Stream {
		next[message.StreamHello](s)
	} else {
		next[message.Hello](s)
	}
	return s
}

// A proof is a host proof in its parts, for a case to spoil.
type proof struct {
	header, claims map[string]any
	key            ed25519.PrivateKey
	// claimsText and whole may change the text before and after the signing.
	claimsText, whole func(string) string
}

func (h *host) proofWith(spoil func(*proof)) string {
	same := func(text string) string { return text }
	p := proof{
		map[string]any{"alg": "EdDSA", "typ": token.HostProofType, "kid": publicJWK(h.key).Thumbprint()},
		map[string]any{"challenge": h.hello.ChallengeText(), "host_id": h.id, "iat": time.Now().Unix()}, h.key, same, same,
	}
	spoil(&p)
	signed := protocol.EncodeBase64([]byte(shown(p.header))) + "." + protocol.EncodeBase64([]byte(p.claimsText(shown(p.claims))))
	return p.whole(signed + "." + protocol.EncodeBase64(ed25519.Sign(p.key, []byte(signed))))
}

// expectLoginRefused spoils a login on the control channel, and then on a data connection.
func (h *host) expectLoginRefused(code protocol.CloseCode, spoil func(*message.Identify)) {
	for _, channel := range channels[:2] {
		session := protocol.NewID()
		path := map[message.Channel]string{message.Control: api.ControlPath, message.Data: api.DataPath(session)}[channel]
		s := h.r.dial(near, channel, path, nil)
		id := h.identify(s)
		if spoil(&id); channel == message.Control {
			s.send(message.ControlIdentify{Identify: id})
		} else {
			s.send(message.DataIdentify{Identify: id, SessionID: session})
		}
		s.expectRefusal(code)
	}
}

func (h *host) expectProofRefused(code protocol.CloseCode, spoil func(*proof)) {
	h.expectLoginRefused(code, func(m *message.Identify) { m.Proof = h.proofWith(spoil) })
}

func proofCases() (cases []suite.Case) {
	const twin = "login/proof"
	cases = append(cases, live(twin, "TOK-12", "a proof that is 5 s ahead, and has a header member without a meaning, is accepted", func(r *run) {
		h := r.createHost().activate()
		s := h.dialControl(far)
		id := h.identify(s)
		id.Proof = h.proofWith(func(p *proof) { p.claims["iat"], p.header["note"] = time.Now().Unix()+5, "none" })
		s.send(message.ControlIdentify{Identify: id})
		next[message.Ready](s)
	}))
	header := func(name string, value any) func(*proof) {
		return func(p *proof) { p.header = edited(p.header, name, value) }
	}
	claim := func(name string, value any) func(*proof) {
		return func(p *proof) { p.claims = edited(p.claims, name, value) }
	}
	late := func(by time.Duration) func(*proof) {
		return func(p *proof) { p.claims["iat"] = time.Now().Add(-by).Unix() }
	}
	whole := func(change func(string) string) func(*proof) { return func(p *proof) { p.whole = change } }
	text := func(change func(string) string) func(*proof) { return func(p *proof) { p.claimsText = change } }
	type faults = []func(*proof)
	for _, c := range []struct {
		name, about string
		faults      faults
	}{
		{"form", "is not three parts of unpadded base64url", faults{
			whole(func(s string) string { return s + "==" }), whole(func(s string) string { return s + "." }),
			whole(func(s string) string { return s + "\n" }), whole(func(s string) string { return s[:strings.LastIndex(s, ".")] })}},
		{"json", "is not strict JSON", faults{
			text(func(s string) string { return s + "{}" }), text(func(s string) string { return `{"iat":0,` + s[1:] })}},
		{"alg", "has another alg", faults{header("alg", "none"), header("alg", "ES256"), header("alg", missing{})}},
		{"typ", "has another typ", faults{header("typ", token.SessionType), header("typ", missing{})}},
		{"header", "has a forbidden header", faults{header("crit", []string{"exp"}), header("jwk", publicJWK(newKey())),
			header("jku", "keys"), header("x5u", "chain"), header("x5c", []string{"AA=="}), header("zip", "DEF")}},
		{"signature", "is signed by another key", faults{func(p *proof) { p.key = newKey() }}},
		{"claims", "has a further claim, or lacks one", faults{claim("exp", 1<<40), claim("iat", missing{}), claim("host_id", missing{}), claim("challenge", missing{})}},
		{"challenge", "names another challenge", faults{claim("challenge", protocol.Random32())}},
		{"host", "names another host", faults{claim("host_id", protocol.NewID())}},
		{"iat", "is further than the leeway from the clock", faults{late(35 * time.Second), late(-10 * time.Minute)}},
	} {
		cases = append(cases, live(twin+"-"+c.name, "TOK-12 WSC-9", "a proof that "+c.about+" gets 4113", func(r *run) {
			h := r.createHost().activate()
			for _, fault := range c.faults {
				h.expectProofRefused(4113, fault)
			}
		}).TwinOf(twin))
	}
	return cases
}

func loginCases() []suite.Case {
	return append(proofCases(),
		live("login/hello", "WSC-8 WSC-4", "every hello has a new challenge of 32 bytes, and the server's settings", func(r *run) {
			var seen []string
			for _, channel := range []message.Channel{message.Control, message.Control, message.Data, message.Data} {
				asked := time.Now()
				hello := next[message.Hello](r.dial(near, channel, pathOf(channel), nil))
				r.require(hello.LongChallenge == "", "a challenge of 32 bytes", hello.LongChallenge)
				r.require(!slices.Contains(seen, shown(hello.Challenge)), "a new challenge", "the same again")
				seen = append(seen, shown(hello.Challenge))
				r.require(slices.Contains(hello.ProtocolVersions, 1), "1 among the protocol_versions", hello.ProtocolVersions)
				r.expectTime("server_time", hello.ServerTime, asked, 0)
				equal(r, "the heartbeat's interval and limit, the leeway, the idle limit and the detach grace",
					[5]int64{usual["host_heartbeat_interval_ms"], 3, 30_000, 1_800_000, 900_000},
					[5]int64{hello.HeartbeatIntervalMS, int64(hello.HeartbeatMissLimit), hello.ClockLeewayMS, hello.IdleTimeoutMS, hello.DetachGraceMS})
			}
		}),
		live("login/upgrade", "WSC-1", "no channel accepts a subprotocol or compression", func(r *run) {
			for _, channel := range channels {
				s, answer := r.upgrade(websocket.Dialer{EnableCompression: true}, near, channel, pathOf(channel), http.Header{"Origin": {r.origin()}})
				if channel == message.Stream {
					r.require(s != nil, "a WebSocket for a browser, which offers compression", answer.Status)
				}
				equal(r, "Sec-WebSocket-Extensions", "", answer.Header.Get("Sec-WebSocket-Extensions"))
				_, answer = r.upgrade(websocket.Dialer{Subprotocols: []string{"chat"}}, near, channel, pathOf(channel), nil)
				equal(r, "Sec-WebSocket-Protocol", "", answer.Header.Get("Sec-WebSocket-Protocol"))
			}
		}),
		live("login/replayed", "TOK-12 WSC-8", "the proof for another open connection gets 4113", func(r *run) {
			h := r.createHost().activate()
			earlier := h.identify(h.dialControl(near)).Proof
			h.expectLoginRefused(4113, func(m *message.Identify) { m.Proof = earlier })
		}),
		live("login/version", "WSC-9", "another protocol_version gets 4114", func(r *run) {
			h := r.createHost().activate()
			for _, version := range []int{0, 99} {
				h.expectLoginRefused(4114, func(m *message.Identify) { m.ProtocolVersion = version })
			}
		}),
		live("login/unpaired", "WSC-9", "an unknown host, one without keys, and another host's key get 4110", func(r *run) {
			h, other, unknown := r.createHost().activate(), r.createHost().activate(), r.createHost()
			unknown.expectProofRefused(4110, func(*proof) {})
			unknown.id = protocol.NewID()
			unknown.expectProofRefused(4110, func(*proof) {})
			h.expectProofRefused(4110, func(p *proof) { p.key, p.header["kid"] = other.key, publicJWK(other.key).Thumbprint() })
		}),
		live("login/disabled", "WSC-9", "a disabled or retired host gets 4111, but only for a proof that verifies", func(r *run) {
			for _, state := range []api.HostState{api.HostDisabled, api.HostRetired} {
				h := r.hostIn(state)
				h.expectProofRefused(4111, func(*proof) {})
				h.expectProofRefused(4113, func(p *proof) { p.key = newKey() })
			}
		}),
		live("login/refusal-harms-nobody", "WSC-9 WSC-28", "a failed login is no duplicate of the host's connection", func(r *run) {
			h := r.newHost()
			h.expectProofRefused(4113, func(p *proof) { p.key = newKey() })
			h.control.sync()
			equal(r, "the state", api.HostActive, h.view().State)
		}),
	)
}
