// Package token issues and verifies the signed objects of the protocol: the
// session token, the host proof and the step-up signature.
package token

import (
	"crypto/ed25519"
	"errors"
	"fmt"
	"time"

	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/jws"
)

// SessionType is the typ of a session token.
const SessionType = "terminal-session+jwt"

// An Att says whether a token opens a session or attaches to one.
type Att string

// The values of the att claim.
const (
	Open   Att = "open"
	Attach Att = "attach"
)

// Claims are the claims of a session token.
type Claims struct {
	Iss protocol.ID      `json:"iss"` // instance
	Aud protocol.ID      `json:"aud"` // host
	Sub protocol.ID      `json:"sub"` // person
	Dev protocol.ID      `json:"dev"` // device
	Sid protocol.ID      `json:"sid"` // session
	Jti protocol.ID      `json:"jti"`
	Iat int64            `json:"iat"`
	Exp int64            `json:"exp"`
	Cek protocol.Bytes32 `json:"cek"`          // hash of the device's ephemeral key
	Prf string           `json:"prf"`          // profile
	Osu string           `json:"osu"`          // session user
	Wdi *int             `json:"wdi,omitzero"` // working directory index
	Own bool             `json:"own"`          // the person is an owner
	Att Att              `json:"att"`
	// Ext is the device's offer, as far as the server speaks it (EXT-2).
	Ext protocol.Offer `json:"ext,omitzero"`
}

var (
	errType = errors.New("wrong typ")
	errKid  = errors.New("unknown kid")
)

// Issue signs a session token (TOK-1).
func Issue(key ed25519.PrivateKey, kid string, claims Claims) (string, error) {
	return jws.Sign(key, jws.Header{Typ: SessionType, Kid: kid}, claims)
}

// Verify checks a session token's form and signature (TOK-5 to TOK-10). Whether
// its claims admit anyone is for package admission to say.
func Verify(text string, keys protocol.JWKS) (Claims, error) {
	object, err := jws.Parse(text)
	if err != nil {
		return Claims{}, err
	}
	key, found := keys.Find(object.Header.Kid)
	if !found { // TOK-8
		return Claims{}, errKid
	}
	if err := object.Verify(key); err != nil {
		return Claims{}, err
	}
	if object.Header.Typ != SessionType { // TOK-7
		return Claims{}, errType
	}
	var claims Claims
	if err := protocol.DecodeOpenJSON(object.Payload, &claims); err != nil { // TOK-9
		return Claims{}, fmt.Errorf("claims: %w", err)
	}
	if claims.Att != Open && claims.Att != Attach {
		return Claims{}, errors.New("att is neither open nor attach")
	}
	return claims, nil
}

// Expired reports whether now is at or after exp plus the leeway (ADM-3).
func Expired(exp int64, now time.Time, leeway time.Duration) bool {
	return now.Add(-leeway).Unix() >= exp
}
