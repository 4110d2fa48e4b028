package peer

import (
	"crypto/ed25519"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"time"

	"bothy.example/terminal/conformance/nk"
	"bothy.example/terminal/internal/must"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
	"bothy.example/terminal/reference/protocol/frame"
	"bothy.example/terminal/reference/protocol/jws"
	"bothy.example/terminal/reference/protocol/message"
	"bothy.example/terminal/reference/protocol/token"
)

// Admitted is the outcome of a message 1 that the host answers with message 2.
const Admitted = "admitted"

// An Attempt is a right open or attach, until the script changes a field.
// Presenting it twice sends the same message 1 twice.
type Attempt struct {
	// Session is the session of session.open and of the data connection.
	Session protocol.ID
	// Timeout is how long after session.open its expires_at lies.
	Timeout time.Duration
	// Header and Claims make up the token, and Signer signs it.
	Header, Claims map[string]any
	Signer         ed25519.PrivateKey
	// Token, if set, is sent in place of that token.
	Token string
	// Handshake holds the keys, and the IDs for the prologue.
	Handshake nk.Params
	// Spoil, if set, changes message 1 before it is sent.
	Spoil func(message1 []byte) []byte

	h *HostServer
}

// NewAttempt returns an attempt by an owner, with a new key and a token that is good for ten minutes.
func (h *HostServer) NewAttempt(session protocol.ID, att token.Att) *Attempt {
	ephemeral, now, static := NewKey(), h.Now().Unix(), h.paired().NoisePublicKey
	return &Attempt{
		Session: session, Timeout: 10 * time.Minute, Signer: h.Key.Private, h: h,
		Header: map[string]any{"alg": jws.EdDSA, "typ": token.SessionType, "kid": h.Key.Kid},
		Claims: map[string]any{
			"iss": h.InstanceID, "aud": h.HostID, "sub": h.Person, "dev": protocol.NewID(), "sid": session,
			"jti": protocol.NewID(), "iat": now, "exp": now + 600, "cek": protocol.Bytes32(sha256.Sum256(ephemeral.Public)),
			"prf": h.Profile, "osu": h.SessionUser, "own": true, "att": att,
		},
		Handshake: nk.Params{
			SessionID: session, HostID: h.HostID, InitiatorEphemeral: ephemeral,
			ResponderStatic: nk.Key{Public: static[:]}, ResponderEphemeral: NewKey(), // until message 2 brings the host's
		},
	}
}

// Texts returns the JSON of Header and Claims.
func (a *Attempt) Texts() (header, claims string) {
	return string(must.Get(json.Marshal(a.Header))), string(must.Get(json.Marshal(a.Claims)))
}

// Sign returns the token of Header, Claims and Signer.
func (a *Attempt) Sign() string { return a.SignText(a.Texts()) }

// SignText returns a token whose header and claims are any text.
func (a *Attempt) SignText(header, claims string) string {
	signed := protocol.EncodeBase64([]byte(header)) + "." + protocol.EncodeBase64([]byte(claims))
	return signed + "." + protocol.EncodeBase64(ed25519.Sign(a.Signer, []byte(signed)))
}

// An Attachment is a host's data connection, on which the script is both relay and device.
type Attachment struct {
	Channel
	Attempt *Attempt
	// HostInfo is the payload of message 2, and HostEphemeral its key.
	HostInfo, HostEphemeral []byte
}

// Ask sends session.open, and returns the data connection that answers it, before any hello.
func (a *Attempt) Ask() *Attachment {
	a.Announce()
	return a.Accept()
}

// Announce sends session.open.
func (a *Attempt) Announce() {
	h := a.h
	h.Control.Send(message.SessionOpen{
		SessionID: a.Session, DataPath: api.DataPath(a.Session), Profile: fmt.Sprint(a.Claims["prf"]), ExpiresAt: h.Now().Add(a.Timeout),
	})
}

// Accept waits for the session's next data connection.
func (a *Attempt) Accept() *Attachment {
	h := a.h
	t := &Attachment{Attempt: a, Channel: Channel{params: a.Handshake, order: frame.Order{From: protocol.Host}}}
	h.s.Wait("WSC-20", "a data connection", a.Dialled)
	h.s.Update(func() { t.Conn, h.data[a.Session] = h.data[a.Session][0], h.data[a.Session][1:] })
	return t
}

// Dialled reports whether a data connection waits to be accepted. It is for use inside [Script.Wait].
func (a *Attempt) Dialled() bool { return len(a.h.data[a.Session]) > 0 }

// Greet sends hello and checks identify.
func (t *Attachment) Greet() {
	hello := t.Attempt.h.Hello()
	hello.Extensions = "" // the answer is for the control connection
	t.Send(hello)
	identify := t.decode(message.Data, protocol.Host, t.next("WSC-4", "identify", false), "").(*message.DataIdentify)
	t.Attempt.h.checkIdentify(identify.Identify, hello)
	Equal(t.s, "WSC-20", "session_id in identify", t.Attempt.Session, identify.SessionID)
}

// Present gets a data connection, sends message 1, and returns the outcome:
// [Admitted], or the close code and reason, such as "4101 token_replayed".
func (a *Attempt) Present() (*Attachment, string) {
	t := a.Ask()
	t.Greet()
	return t, t.Present()
}

// Present sends message 1 on a connection that has been greeted, and returns the outcome.
func (t *Attachment) Present() string {
	a := t.Attempt
	t.params.Payload1 = []byte(a.Token)
	if a.Token == "" {
		t.params.Payload1 = []byte(a.Sign())
		header, claims := a.Texts()
		t.s.Note("data   token header %s", header)
		t.s.Note("data   token claims %s", claims)
	}
	message1 := nk.Compute(t.params).Message1
	if a.Spoil != nil {
		message1 = a.Spoil(message1)
	}
	t.SendBinary(message1)
	m, closing := t.take("ADM-14", "message 2 or a close")
	if closing != nil {
		return closing.String()
	}
	if !m.binary {
		t.s.Fail("WSC-4", "message 2 or a close", "%s", m)
	}
	if t.params.InitiatorEphemeral.Private == nil {
		return Admitted // nobody can read the answer to a key that has no private half
	}
	t.HostInfo = t.readHandshake("message2", &t.params.ResponderEphemeral, m.data)
	t.params.Payload2, t.HostEphemeral = t.HostInfo, m.data[:32]
	t.handshake = nk.Compute(t.params)
	return Admitted
}

// Expect presents the attempt, and fails unless it has this outcome.
func (a *Attempt) Expect(requirement, outcome string) *Attachment {
	t, got := a.Present()
	Equal(t.s, requirement, "the answer to message 1", outcome, got)
	return t
}
