package protocol

import (
	"crypto"
	"crypto/ecdh"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
)

// ErrKey marks a signing key that is neither Ed25519 nor P-256.
var ErrKey = errors.New("not an Ed25519 or P-256 public key")

// A JWK is a public Ed25519 key (RFC 8037) or, for devices alone, a P-256 key.
type JWK struct {
	Kty string  `json:"kty"`
	Crv string  `json:"crv"`
	X   Bytes32 `json:"x"`
	Y   Bytes32 `json:"y,omitzero"`
}

// NewJWK describes an [ed25519.PublicKey], or an [*ecdsa.PublicKey] on P-256.
func NewJWK(public crypto.PublicKey) (JWK, error) {
	switch key := public.(type) {
	case ed25519.PublicKey:
		if len(key) == ed25519.PublicKeySize {
			return Ed25519JWK(Bytes32(key)), nil
		}
	case *ecdsa.PublicKey:
		if point, err := key.Bytes(); err == nil && key.Curve == elliptic.P256() {
			return JWK{Kty: "EC", Crv: "P-256", X: Bytes32(point[1:33]), Y: Bytes32(point[33:])}, nil
		}
	}
	return JWK{}, ErrKey
}

// Ed25519JWK describes a raw Ed25519 public key.
func Ed25519JWK(public Bytes32) JWK { return JWK{Kty: "OKP", Crv: "Ed25519", X: public} }

// IsEd25519 reports whether k has the form of an Ed25519 key.
func (k JWK) IsEd25519() bool { return k == Ed25519JWK(k.X) }

// Public is the inverse of [NewJWK].
func (k JWK) Public() (crypto.PublicKey, error) {
	if k.IsEd25519() {
		return ed25519.PublicKey(k.X[:]), nil
	}
	key, err := ecdsa.ParseUncompressedPublicKey(elliptic.P256(), slices.Concat([]byte{4}, k.X[:], k.Y[:]))
	if err != nil || k.Kty != "EC" || k.Crv != "P-256" {
		return nil, ErrKey
	}
	return key, nil
}

// Thumbprint returns the key's RFC 7638 thumbprint.
func (k JWK) Thumbprint() string {
	text := fmt.Appendf(nil, `{"crv":%q,"kty":%q,"x":%q`, k.Crv, k.Kty, k.X)
	if k.Kty == "EC" {
		text = fmt.Appendf(text, `,"y":%q`, k.Y)
	}
	return Bytes32(sha256.Sum256(append(text, '}'))).String()
}

// A JWKS holds the keys with which a server signs session tokens.
type JWKS struct {
	Keys []TokenKey `json:"keys"`
}

// A TokenKey is one key of a [JWKS].
type TokenKey struct {
	Kty string  `json:"kty"`
	Crv string  `json:"crv"`
	X   Bytes32 `json:"x"`
	Kid string  `json:"kid"`
	Alg string  `json:"alg"`
	Use string  `json:"use"`
}

// NewTokenKey describes a key that signs session tokens. It panics if public has less than 32 bytes.
func NewTokenKey(kid string, public ed25519.PublicKey) TokenKey {
	return TokenKey{Kty: "OKP", Crv: "Ed25519", X: Bytes32(public), Kid: kid, Alg: "EdDSA", Use: "sig"}
}

// Find returns the Ed25519 signing key named kid.
func (s JWKS) Find(kid string) (JWK, bool) {
	for _, k := range s.Keys {
		if kid != "" && k == NewTokenKey(kid, k.X[:]) {
			return Ed25519JWK(k.X), true
		}
	}
	return JWK{}, false
}

// ValidNoiseKey reports whether a host may pair with this X25519 public key.
// A point of low order gives zero with every private key, so any one shows it.
func ValidNoiseKey(public Bytes32) bool {
	probe, _ := ecdh.X25519().NewPrivateKey(make([]byte, len(public))) // fails only on a wrong length
	peer, _ := ecdh.X25519().NewPublicKey(public[:])
	_, err := probe.ECDH(peer)
	return err == nil
}
