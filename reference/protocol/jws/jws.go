// Package jws signs and reads compact JWS (RFC 7515) with EdDSA or ES256.
//
// It accepts one encoding of each object, and gives no header a meaning beyond
// alg, typ, kid and, in a DPoP proof, jwk. General JOSE libraries accept more.
package jws

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/sha256"
	"encoding/asn1"
	"encoding/json"
	"errors"
	"fmt"
	"math/big"
	"strings"

	"bothy.example/terminal/reference/protocol"
)

// The algorithms.
const (
	EdDSA = "EdDSA"
	ES256 = "ES256"
)

// DPoPType is the one typ whose header may carry a key.
const DPoPType = "dpop+jwt"

// The ways in which a JWS is refused.
var (
	ErrForm      = errors.New("not three parts of unpadded base64url")
	ErrHeader    = errors.New("unusable JWS header")
	ErrSignature = errors.New("wrong signature")
)

// A Header holds the members that have a meaning here.
type Header struct {
	Alg string       `json:"alg"`
	Typ string       `json:"typ,omitzero"`
	Kid string       `json:"kid,omitzero"`
	JWK protocol.JWK `json:"jwk,omitzero"`
}

// An Object is a parsed JWS. Nothing in it is to be trusted before [Object.Verify].
type Object struct {
	Header    Header
	RawHeader []byte
	Payload   []byte

	signed    string
	signature []byte
}

// Sign writes claims as a JWS. The key is Ed25519 or P-256, and decides the header's alg.
func Sign(key crypto.Signer, header Header, claims any) (string, error) {
	public, err := protocol.NewJWK(key.Public())
	if err != nil {
		return "", err
	}
	header.Alg = algorithm(public)
	rawHeader, headerErr := protocol.EncodeJSON(header)
	payload, payloadErr := protocol.EncodeJSON(claims)
	if err := errors.Join(headerErr, payloadErr); err != nil {
		return "", err
	}
	signed := protocol.EncodeBase64(rawHeader) + "." + protocol.EncodeBase64(payload)
	signature, err := sign(key, header.Alg, []byte(signed))
	if err != nil {
		return "", fmt.Errorf("signing: %w", err)
	}
	return signed + "." + protocol.EncodeBase64(signature), nil
}

func sign(key crypto.Signer, alg string, text []byte) ([]byte, error) {
	if alg == EdDSA {
		return key.Sign(rand.Reader, text, crypto.Hash(0))
	}
	digest := sha256.Sum256(text)
	der, err := key.Sign(rand.Reader, digest[:], crypto.SHA256)
	if err != nil {
		return nil, err
	}
	var pair struct{ R, S *big.Int }
	if _, err := asn1.Unmarshal(der, &pair); err != nil {
		return nil, err
	}
	return append(pair.R.FillBytes(make([]byte, 32)), pair.S.FillBytes(make([]byte, 32))...), nil
}

// Parse checks the form of a JWS and its header (TOK-5, TOK-6, TOK-10).
func Parse(text string) (*Object, error) {
	var parts [3][]byte
	fields := strings.SplitN(text, ".", len(parts))
	if len(fields) != len(parts) || len(text) > protocol.MaxNoiseMessage {
		return nil, ErrForm
	}
	for i, field := range fields {
		var err error
		if parts[i], err = protocol.DecodeBase64(field); err != nil {
			return nil, ErrForm
		}
	}
	o := &Object{RawHeader: parts[0], Payload: parts[1], signature: parts[2], signed: fields[0] + "." + fields[1]}
	if err := protocol.DecodeOpenJSON(o.RawHeader, &o.Header); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrHeader, err)
	}
	if o.hasForbiddenHeader() {
		return nil, ErrHeader
	}
	return o, nil
}

// hasForbiddenHeader finds members by which the sender would choose the key or the processing (TOK-7).
func (o *Object) hasForbiddenHeader() bool {
	var members map[string]json.RawMessage
	if protocol.DecodeOpenJSON(o.RawHeader, &members) != nil {
		return true
	}
	for _, name := range []string{"crit", "jku", "x5u", "x5c", "zip"} {
		if _, found := members[name]; found {
			return true
		}
	}
	key, hasKey := members["jwk"]
	return hasKey && (o.Header.Typ != DPoPType || isPrivate(key))
}

func isPrivate(jwk []byte) bool {
	var key struct {
		D json.RawMessage `json:"d,omitzero"`
	}
	return protocol.DecodeOpenJSON(jwk, &key) != nil || key.D != nil
}

// Verify checks the signature, and that alg is the one that goes with key.
func (o *Object) Verify(key protocol.JWK) error {
	public, err := key.Public()
	if err != nil {
		return err
	}
	if o.Header.Alg != algorithm(key) { // TOK-7
		return ErrHeader
	}
	if !verify(public, []byte(o.signed), o.signature) { // TOK-8
		return ErrSignature
	}
	return nil
}

func verify(public crypto.PublicKey, text, signature []byte) bool {
	if key, ok := public.(ed25519.PublicKey); ok {
		return ed25519.Verify(key, text, signature)
	}
	digest := sha256.Sum256(text)
	return len(signature) == 64 && ecdsa.Verify(public.(*ecdsa.PublicKey), digest[:],
		new(big.Int).SetBytes(signature[:32]), new(big.Int).SetBytes(signature[32:]))
}

func algorithm(key protocol.JWK) string {
	if key.IsEd25519() {
		return EdDSA
	}
	return ES256
}
