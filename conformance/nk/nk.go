// Package nk computes Noise_NK_25519_ChaChaPoly_SHA256 step by step from standard
// primitives, sharing no code with the reference, and names every value on the way.
// It makes the vectors and explains mismatches. It keeps no secret and refuses no
// weak key, so it must never protect a real session.
package nk

import (
	"crypto/hkdf"
	"crypto/sha256"
	"encoding/binary"
	"slices"

	"golang.org/x/crypto/chacha20poly1305"
	"golang.org/x/crypto/curve25519"

	"bothy.example/terminal/internal/must"
)

// ProtocolName is the Noise protocol that this package computes.
const ProtocolName = "Noise_NK_25519_ChaChaPoly_SHA256"

// Params are the inputs of one handshake. Keys are 32 bytes.
type Params struct {
	// Prologue is used as given if set. Otherwise it is made from the two IDs.
	Prologue          []byte
	SessionID, HostID [16]byte
	// Each key pair needs its private half, its public half or both, and each DH
	// one private key of its two. A public half that is given is used as it is.
	InitiatorEphemeral, ResponderStatic, ResponderEphemeral Key
	Payload1, Payload2                                      []byte
	// Mistake, if set, is made on purpose.
	Mistake Mistake
}

// Key is an X25519 key pair, of which one half may be nil.
type Key struct{ Private, Public []byte }

// Value is one intermediate value.
type Value struct {
	Name  string
	How   string // the formula, in the names of earlier values
	Bytes []byte
}

// Handshake is the outcome of Compute.
type Handshake struct {
	Message1, Message2, Hash []byte
	// Device and Host encrypt what that side sends.
	Device, Host Cipher
	// Values are all values in the order of their computation.
	Values []Value
}

// Compute runs both sides of a handshake.
func Compute(p Params) *Handshake {
	s := &state{mistake: p.Mistake}
	static := s.start(p)
	s.Message1 = s.message("message1", "es", p.InitiatorEphemeral, static, p.Payload1)
	s.Message2 = s.message("message2", "ee", p.ResponderEphemeral, p.InitiatorEphemeral, p.Payload2)
	s.Hash = s.note("handshake_hash", "h", s.h)
	s.split()
	return &s.Handshake
}

// Get returns the value of that name, or nil.
func (h *Handshake) Get(name string) []byte {
	for _, v := range h.Values {
		if v.Name == name {
			return v.Bytes
		}
	}
	return nil
}

// FirstDifference returns the earliest value of h that reported holds with other bytes.
func (h *Handshake) FirstDifference(reported map[string][]byte) (Value, bool) {
	for _, v := range h.Values {
		if got, ok := reported[v.Name]; ok && !slices.Equal(got, v.Bytes) {
			return v, true
		}
	}
	return Value{}, false
}

// state is Noise's SymmetricState, with a record of what it has held.
type state struct {
	Handshake
	h, ck   []byte
	mistake Mistake
}

func (s *state) note(name, how string, value []byte) []byte {
	s.Values = append(s.Values, Value{name, how, value})
	return value
}

func (s *state) mixHash(name, what string, data []byte) {
	sum := sha256.Sum256(slices.Concat(s.h, data))
	s.h = s.note(name, "SHA-256(h ‖ "+what+")", sum[:])
}

func (s *state) start(p Params) Key {
	prologue := p.Prologue
	if prologue == nil {
		prologue = s.mistake.prologue(p.SessionID, p.HostID)
	}
	s.note("prologue", `"bothy-terminal/1" ‖ session ID ‖ host ID`, prologue)
	static := s.note("responder_static_public", "X25519(its private key, 9)", p.ResponderStatic.public())
	s.h = s.note("h_initial", "the protocol name, which is exactly 32 bytes and so is not hashed; ck starts the same", s.mistake.initialHash())
	s.ck = s.h
	s.mixHash("h_prologue", "prologue", prologue)
	if s.mistake != StaticKeyNotHashed {
		s.mixHash("h_static", "responder_static_public", static)
	}
	return p.ResponderStatic
}

// message writes "e, es" or "e, ee" and the payload: the two messages have one shape.
func (s *state) message(name, token string, own, other Key, payload []byte) []byte {
	e := s.note(name+"_e", "X25519(the sender's ephemeral private key, 9)", own.public())
	s.mixHash(name+"_h_e", name+"_e", e)
	secret := s.note(token, "X25519 of "+map[string]string{
		"es": "the device's ephemeral key and the host's static key",
		"ee": "the two ephemeral keys",
	}[token], dh(own, other))
	ck, k := s.mistake.hkdf(s.ck, secret)
	s.ck = s.note(name+"_ck", "first output of HKDF(ck, "+token+")", ck)
	s.note(name+"_k", "second output of the same HKDF", k)
	ad := s.h
	if s.mistake == NoAssociatedData {
		ad = nil
	}
	sealed := s.note(name+"_ciphertext", "ENCRYPT("+name+"_k, nonce 0, associated data h, payload)",
		Cipher{k, s.mistake}.seal(0, ad, payload))
	if s.mistake == PlaintextHashed {
		s.mixHash(name+"_h", "payload", payload)
	} else {
		s.mixHash(name+"_h", name+"_ciphertext", sealed)
	}
	return s.note(name, name+"_e ‖ "+name+"_ciphertext", slices.Concat(e, sealed))
}

func (s *state) split() {
	device, host := s.mistake.hkdf(s.ck, nil)
	if s.mistake == KeysSwapped {
		device, host = host, device
	}
	s.Device = Cipher{s.note("device_key", "first output of HKDF(ck, no bytes); encrypts what the device sends", device), s.mistake}
	s.Host = Cipher{s.note("host_key", "second output of the same HKDF; encrypts what the host sends", host), s.mistake}
}

// Cipher is one direction's key. The caller counts the nonces.
type Cipher struct {
	Key     []byte
	Mistake Mistake
}

// Seal encrypts a transport message, of any length and under any nonce.
func (c Cipher) Seal(nonce uint64, plaintext []byte) []byte {
	return c.seal(c.Mistake.counter(nonce), nil, plaintext)
}

// Open decrypts a transport message.
func (c Cipher) Open(nonce uint64, message []byte) ([]byte, error) {
	return must.Get(chacha20poly1305.New(c.Key)).Open(nil, c.Nonce(c.Mistake.counter(nonce)), message, nil)
}

// Nonce returns the 12 bytes that stand for the counter n.
func (c Cipher) Nonce(n uint64) []byte {
	switch c.Mistake {
	case NonceBigEndian:
		return binary.BigEndian.AppendUint64(make([]byte, 4), n)
	case NonceCounterFirst:
		return append(binary.LittleEndian.AppendUint64(nil, n), 0, 0, 0, 0)
	}
	return binary.LittleEndian.AppendUint64(make([]byte, 4), n)
}

func (c Cipher) seal(n uint64, ad, plaintext []byte) []byte {
	return must.Get(chacha20poly1305.New(c.Key)).Seal(nil, c.Nonce(n), plaintext, ad)
}

// Public returns the public key of an X25519 private key.
func Public(private []byte) []byte { return must.Get(curve25519.X25519(private, curve25519.Basepoint)) }

func (k Key) public() []byte {
	if k.Public != nil {
		return k.Public
	}
	return Public(k.Private)
}

// dh yields zeros for a low-order point, as a careless implementation would. That
// makes messages whose only fault is the key.
func dh(a, b Key) []byte {
	if a.Private == nil {
		a, b = b, a
	}
	secret, err := curve25519.X25519(a.Private, b.public())
	if err != nil {
		return make([]byte, 32)
	}
	return secret
}

func (m Mistake) hkdf(ck, input []byte) (first, second []byte) {
	if m == HKDFArgumentsSwapped {
		ck, input = input, ck
	}
	out := must.Get(hkdf.Key(sha256.New, input, ck, "", 64))
	return out[:32], out[32:]
}
