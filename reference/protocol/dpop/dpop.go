// Package dpop makes and checks the proofs of possession (RFC 9449) that bind
// a native device's requests to its key.
package dpop

import (
	"crypto"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"

	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/jws"
)

// The HTTP headers.
const (
	Header      = "DPoP"
	NonceHeader = "DPoP-Nonce"
)

const (
	maxProof = 4096
	maxJti   = 128
)

// A Request is what a proof is bound to.
type Request struct {
	Method      string
	URL         string // a query or fragment does not count
	AccessToken string // empty before the device has one
}

type claims struct {
	Jti   string `json:"jti"`
	Htm   string `json:"htm"`
	Htu   string `json:"htu"`
	Iat   int64  `json:"iat"`
	Nonce string `json:"nonce,omitzero"`
	Ath   string `json:"ath,omitzero"`
}

// Sign makes a proof for one request. The nonce is empty until the server has sent one.
func Sign(key crypto.Signer, r Request, nonce string, now time.Time) (string, error) {
	public, err := protocol.NewJWK(key.Public())
	if err != nil {
		return "", err
	}
	htu, _, _ := strings.Cut(r.URL, "#")
	htu, _, _ = strings.Cut(htu, "?")
	return jws.Sign(key, jws.Header{Typ: jws.DPoPType, JWK: public},
		claims{rand.Text(), r.Method, htu, now.Unix(), nonce, tokenHash(r.AccessToken)})
}

// A Proof is what [Verify] leaves for the server to judge: that the key is the
// access token's, the nonce its own, the time recent and the jti new.
type Proof struct {
	Key   protocol.JWK
	Jti   string
	Nonce string
	Iat   int64
}

// Verify checks that text is a proof of r by the key in its own header.
func Verify(text string, r Request) (Proof, error) {
	if len(text) > maxProof {
		return Proof{}, errors.New("the proof is too long")
	}
	object, err := jws.Parse(text)
	if err != nil {
		return Proof{}, err
	}
	if object.Header.Typ != jws.DPoPType {
		return Proof{}, errors.New("typ is not " + jws.DPoPType)
	}
	if err := object.Verify(object.Header.JWK); err != nil {
		return Proof{}, err
	}
	var c claims
	if err := protocol.DecodeOpenJSON(object.Payload, &c); err != nil {
		return Proof{}, fmt.Errorf("claims: %w", err)
	}
	if err := c.match(r); err != nil {
		return Proof{}, err
	}
	return Proof{object.Header.JWK, c.Jti, c.Nonce, c.Iat}, nil
}

func (c claims) match(r Request) error {
	switch htu := normalize(c.Htu); {
	case c.Jti == "" || len(c.Jti) > maxJti:
		return errors.New("jti is empty or too long")
	case c.Htm != r.Method:
		return errors.New("htm is not the request's method")
	case htu == "" || htu != normalize(r.URL):
		return errors.New("htu is not the request's URL")
	case c.Ath != tokenHash(r.AccessToken):
		return errors.New("ath is not the access token's hash")
	}
	return nil
}

// StreamURL returns the htu for a stream: its https form, whatever the scheme that is dialled.
func StreamURL(dialled string) string {
	_, rest, _ := strings.Cut(dialled, "://")
	return "https://" + rest
}

func tokenHash(accessToken string) string {
	if accessToken == "" {
		return ""
	}
	return protocol.Bytes32(sha256.Sum256([]byte(accessToken))).String()
}

var defaultPorts = map[string]string{"http": ":80", "https": ":443"}

// normalize drops what RFC 9449 says not to compare. It returns "" for what is no HTTP URL.
func normalize(raw string) string {
	u, err := url.Parse(raw)
	if err != nil || u.User != nil || defaultPorts[u.Scheme] == "" {
		return ""
	}
	return u.Scheme + "://" + strings.TrimSuffix(strings.ToLower(u.Host), defaultPorts[u.Scheme]) + u.EscapedPath()
}
