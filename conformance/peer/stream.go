package peer

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"net/http"
	"strings"

	"bothy.example/terminal/conformance/nk"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
	"bothy.example/terminal/reference/protocol/dpop"
	"bothy.example/terminal/reference/protocol/frame"
	"bothy.example/terminal/reference/protocol/message"
)

// HostInfo is a right payload for message 2.
const HostInfo = `{"v":1,"host_version":"1.0.0","profile":"shell"}`

// A Stream is a device's WebSocket, on which the script is both relay and host.
type Stream struct {
	Channel
	// Grant is the latest session grant of the stream's session.
	Grant *SessionGrant
	// Path is the one that was dialled.
	Path string

	d     *DeviceServer
	nonce string
}

func (d *DeviceServer) stream(w http.ResponseWriter, r *http.Request) {
	var grant *SessionGrant
	var again bool
	d.s.Update(func() {
		for _, g := range d.Grants {
			if g.Session == sessionOf(r) {
				grant = g
			}
		}
		if grant != nil && !d.Overlapping {
			again, grant.dialled = grant.dialled, true
		}
	})
	if grant == nil {
		d.s.Note("stream ← GET %s, for which there is no grant", r.URL)
		Problem(http.StatusNotFound, api.CodeNotFound, "").send(d.s, w)
		return
	}
	d.checkStream(r, again)
	st := &Stream{Grant: grant, Path: r.URL.Path, d: d, nonce: rand.Text()}
	st.Channel = Channel{Conn: upgrade(d.s, "stream", w, r), order: frame.Order{From: protocol.Device}}
	d.s.Update(func() { d.Streams = append(d.Streams, st) })
	st.read(nil)
}

func (d *DeviceServer) checkStream(r *http.Request, again bool) {
	d.checkURL(r)
	if again {
		d.s.Fail("DEV-6", "one stream for a grant", "a second")
	}
	if d.Cookie != "" {
		d.checkConsole(r)
	}
	if origin := r.Header.Get("Origin"); origin != d.Origin && (origin != "" || d.Cookie != "") {
		d.s.Fail("WSC-5", "the Origin "+d.Origin+", or none from a native device", "%q", origin)
	}
}

// Hello returns a right hello for this stream.
func (st *Stream) Hello() message.StreamHello {
	st.s.Update(func() { st.d.helloNonce = st.nonce })
	return message.StreamHello{ProtocolVersions: []int{protocol.Version}, DPoPNonce: st.nonce, ServerTime: st.d.now()}
}

// ExpectIdentify reads and checks the device's identify.
func (st *Stream) ExpectIdentify() *message.StreamIdentify {
	d, s := st.d, st.s
	identify := st.decode(message.Stream, protocol.Device, st.next("DEV-10", "identify", false), "").(*message.StreamIdentify)
	Equal(s, "DEV-10", "protocol_version", protocol.Version, identify.ProtocolVersion)
	Equal(s, "DEV-10", "device_id", d.DeviceID, identify.DeviceID)
	if d.Cookie != "" {
		if identify.AccessToken+identify.DPoP != "" {
			s.Fail("DEV-10", "neither access_token nor dpop from a console", "at least one")
		}
		return identify
	}
	if !d.issued(identify.AccessToken) {
		s.Fail("DEV-10", "the access token in identify", "%q", Clip(identify.AccessToken, 40))
	}
	url := dpop.StreamURL(d.URL() + st.Path)
	proof := d.checkProof("DEV-10", identify.DPoP, dpop.Request{Method: http.MethodGet, URL: url, AccessToken: identify.AccessToken})
	Equal(s, "DEV-10", "the proof's nonce, from hello", st.nonce, proof.Nonce)
	return identify
}

// ExpectMessage1 reads message 1, and checks it against the grant.
func (st *Stream) ExpectMessage1() {
	m := st.next("DEV-12", "message 1", true)
	st.findGrant(m)
	g := st.Grant
	st.params = nk.Params{SessionID: g.Session, HostID: g.Host.ID, ResponderStatic: g.Host.Key, ResponderEphemeral: NewKey()}
	st.params.Payload1 = st.readHandshake("message1", &st.params.InitiatorEphemeral, m)
	SameBytes(st.s, "CHN-3", "the session token as the payload of message 1", g.Token, string(st.params.Payload1))
	if want, got := protocol.Bytes32(sha256.Sum256(m[:32])), g.Request.ClientEphemeralKeyHash; want != got {
		st.s.Abort(&Failure{
			Requirement: "DEV-7", Expected: fmt.Sprintf("client_ephemeral_key_hash %s, of the key in message 1", want),
			Actual: got.String(), Hint: hashHint([32]byte(m), got),
		})
	}
}

func (st *Stream) findGrant(message1 []byte) {
	var again bool
	hash := sha256.Sum256(message1[:min(32, len(message1))])
	st.s.Update(func() {
		for _, g := range st.d.Grants {
			if st.d.Overlapping && g.Session == st.Grant.Session && g.Request.ClientEphemeralKeyHash == hash {
				st.Grant, again, g.dialled = g, g.dialled, true
			}
		}
	})
	if again {
		st.s.Fail("DEV-6", "one handshake for a grant", "a second")
	}
}

func hashHint(key, hash [32]byte) string {
	switch hash {
	case key:
		return "that is the key itself; send its SHA-256"
	case sha256.Sum256([]byte(protocol.EncodeBase64(key[:]))), sha256.Sum256([]byte(hex.EncodeToString(key[:]))):
		return "that is the hash of the key's text; hash its 32 bytes"
	}
	return "the Noise library may have made an ephemeral key of its own"
}

// Message2 returns message 2 with any payload, and takes the keys that follow
// from it. spoil, if not nil, may change what goes into the handshake.
func (st *Stream) Message2(payload string, spoil func(*nk.Params)) []byte {
	st.params.Payload2 = []byte(payload)
	if spoil != nil {
		spoil(&st.params)
	}
	st.handshake = nk.Compute(st.params)
	return st.handshake.Message2
}

// Greet sends hello, and reads identify and message 1.
func (st *Stream) Greet() {
	st.Send(st.Hello())
	st.ExpectIdentify()
	st.ExpectMessage1()
}

// Answering returns a payload for message 2 whose member extensions is any JSON.
func Answering(extensions string) string {
	return strings.TrimSuffix(HostInfo, "}") + `,"extensions":` + extensions + "}"
}

// Agree sends a right message 2 that puts these extensions in force, and follows the channel from then on.
func (st *Stream) Agree(inForce protocol.Extensions) *Flow {
	payload := HostInfo
	if inForce != "" {
		payload = Answering(`"` + string(inForce) + `"`)
	}
	st.SendBinary(st.Message2(payload, nil))
	return st.Follow(inForce)
}

// Finish sends a right message 2, and expects start with the size that the device asked for.
func (st *Stream) Finish() {
	profile := st.Grant.Request.Profile
	if profile == "" {
		profile = "shell"
	}
	st.SendBinary(st.Message2(fmt.Sprintf(`{"v":1,"host_version":"1.0.0","profile":%q}`, profile), nil))
	st.ExpectFrame("DEV-13", Start(st.Grant.Request.Cols, st.Grant.Request.Rows))
}
