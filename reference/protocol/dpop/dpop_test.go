package dpop_test

import (
	"crypto/ed25519"
	"testing"
	"time"

	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/dpop"
	"bothy.example/terminal/reference/protocol/jws"
)

var (
	key     = ed25519.NewKeyFromSeed(make([]byte, 32))
	request = dpop.Request{Method: "GET", URL: "https://a.example/x?q=1", AccessToken: "token"}
)

// DEV-1
func TestAProofFitsOneRequest(t *testing.T) {
	text, _ := dpop.Sign(key, request, "n", time.Unix(7, 0))
	public, _ := protocol.NewJWK(key.Public())
	for r, fits := range map[dpop.Request]bool{
		request: true,
		{Method: "GET", URL: "https://A.example:443/x", AccessToken: "token"}:  true,
		{Method: "POST", URL: "https://a.example/x", AccessToken: "token"}:     false,
		{Method: "GET", URL: "http://a.example/x", AccessToken: "token"}:       false,
		{Method: "GET", URL: "https://a.example:8443/x", AccessToken: "token"}: false,
		{Method: "GET", URL: "https://a.example/X", AccessToken: "token"}:      false,
		{Method: "GET", URL: "https://a.example/x", AccessToken: "other"}:      false,
		{Method: "GET", URL: "https://a.example/x"}:                            false,
	} {
		proof, err := dpop.Verify(text, r)
		if (err == nil) != fits || fits && (proof.Key != public || proof.Nonce != "n" || proof.Iat != 7) {
			t.Errorf("%+v: got %+v, %v", r, proof, err)
		}
	}
}

func FuzzVerify(f *testing.F) {
	honest, _ := dpop.Sign(key, request, "", time.Unix(7, 0))
	f.Add(honest)
	f.Fuzz(func(t *testing.T, text string) {
		if proof, err := dpop.Verify(text, request); err == nil && proof.Jti == "" || err != nil && text == honest {
			t.Errorf("got %+v, %v", proof, err)
		}
	})
}

// IDN-2: the key in the header is public, so only the signature shows possession.
func TestOnlyItsOwnKeySignsAProof(t *testing.T) {
	public, _ := protocol.NewJWK(key.Public())
	_, other, _ := ed25519.GenerateKey(nil)
	for name, c := range map[string]struct {
		signer   ed25519.PrivateKey
		typ, jti string
		fits     bool
	}{
		"honest":      {key, jws.DPoPType, "j", true},
		"another key": {other, jws.DPoPType, "j", false},
		"another typ": {key, "JWT", "j", false},
		"no jti":      {key, jws.DPoPType, "", false},
	} {
		text, _ := jws.Sign(c.signer, jws.Header{Typ: c.typ, JWK: public}, map[string]any{"jti": c.jti, "htm": "GET", "htu": "https://a.example/", "iat": 7})
		if _, err := dpop.Verify(text, dpop.Request{Method: "GET", URL: "https://a.example/"}); (err == nil) != c.fits {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
