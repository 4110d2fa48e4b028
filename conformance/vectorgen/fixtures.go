package main

import (
	"bytes"
	"crypto/ed25519"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"slices"

	"bothy.example/terminal/conformance/nk"
	"bothy.example/terminal/internal/must"
)

const (
	instanceID   = "019b7ca9-0001-7a11-8c3e-5f0d2b6e9a10"
	hostID       = "019b7ca9-0002-7b22-9d4f-6a1e3c7f0b21"
	otherHostID  = "019b7ca9-0003-7c33-ae50-7b2f4d801c32"
	person       = "019b7ca9-0004-7d44-bf61-8c305e912d43"
	otherPerson  = "019b7ca9-0005-7e55-8072-9d416fa23e54"
	deviceID     = "019b7ca9-0006-7f66-9183-ae5270b34f65"
	sessionID    = "019b7ca9-0007-7077-a294-bf6381c45076"
	otherSession = "019b7ca9-0008-7188-b3a5-c07492d56187"
	strangeID    = "019b7ca9-0009-7299-84b6-d185a3e67298"

	issuedAt = 1767323045 // 2026-01-02T03:04:05Z
	expires  = issuedAt + 30
	leewayMS = 30_000
)

var (
	deviceEphemeral = seed("device ephemeral")
	hostStatic      = seed("host static")
	hostEphemeral   = seed("host ephemeral")
	hostAuthKey     = ed25519.NewKeyFromSeed(seed("host auth"))
	tokenKey        = ed25519.NewKeyFromSeed(seed("token"))
	secondTokenKey  = ed25519.NewKeyFromSeed(seed("second token"))
	strangeKey      = ed25519.NewKeyFromSeed(seed("stranger"))

	tokenHeader = obj{"alg", "EdDSA", "typ", "terminal-session+jwt", "kid", thumbprint(tokenKey)}
	tokenClaims = obj{
		"iss", instanceID, "aud", hostID, "sub", person, "dev", deviceID, "sid", sessionID,
		"jti", "019b7ca9-000a-73aa-95c7-e296b4f783a9", "iat", issuedAt, "exp", expires,
		"cek", cek(deviceEphemeral), "prf", "shell", "osu", "term1", "own", false, "att", "open",
	}
	greeting = obj{"v", 1, "host_version", "1.0.0", "profile", "shell"}
)

// lowOrder holds every X25519 point that gives an all-zero result, the encodings
// beyond the field's prime p, and one with the ignored top bit set.
var lowOrder = []struct{ name, hex string }{
	{"zero", "0000000000000000000000000000000000000000000000000000000000000000"},
	{"one", "0100000000000000000000000000000000000000000000000000000000000000"},
	{"order-8-a", "e0eb7a7c3b41b8ae1656e3faf19fc46ada098deb9c32b1fd866205165f49b800"},
	{"order-8-b", "5f9c95bca3508c24b1d0b1559c83ef5b04445cc4581c8e86d8224eddd09f1157"},
	{"p-minus-1", "ecffffffffffffffffffffffffffffffffffffffffffffffffffffffffffff7f"},
	{"p", "edffffffffffffffffffffffffffffffffffffffffffffffffffffffffffff7f"},
	{"p-plus-1", "eeffffffffffffffffffffffffffffffffffffffffffffffffffffffffffff7f"},
	{"one-top-bit", "0100000000000000000000000000000000000000000000000000000000000080"},
}

func seed(label string) []byte { return digest([]byte("bothy-vectors " + label)) }

func digest(b []byte) []byte {
	sum := sha256.Sum256(b)
	return sum[:]
}

func hexOf(b []byte) string { return hex.EncodeToString(b) }

func unhex(s string) []byte { return must.Get(hex.DecodeString(s)) }

func b64[T string | []byte](b T) string { return base64.RawURLEncoding.EncodeToString([]byte(b)) }

func fill(b byte, n int) []byte { return bytes.Repeat([]byte{b}, n) }

// flip changes one bit of byte i, which counts from the end if negative.
func flip(b []byte, i int) []byte {
	b = slices.Clone(b)
	b[(i+len(b))%len(b)] ^= 1
	return b
}

func cek(private []byte) string { return b64(digest(nk.Public(private))) }

func public(key ed25519.PrivateKey) []byte { return key[32:] }

func jwk(key ed25519.PrivateKey) obj {
	return obj{"kty", "OKP", "crv", "Ed25519", "x", b64(public(key))}
}

func thumbprint(key ed25519.PrivateKey) string {
	return b64(digest([]byte(`{"crv":"Ed25519","kty":"OKP","x":"` + b64(public(key)) + `"}`)))
}

// signParts signs text that is already encoded, so that a faulty encoding has a good signature.
func signParts(key ed25519.PrivateKey, header, claims string) string {
	return header + "." + claims + "." + b64(ed25519.Sign(key, []byte(header+"."+claims)))
}

func sign(key ed25519.PrivateKey, header, claims obj) string {
	return signParts(key, b64(header.String()), b64(claims.String()))
}

// token returns the standard session token with the given claims changed.
func token(changes ...any) string { return sign(tokenKey, tokenHeader, tokenClaims.with(changes...)) }
