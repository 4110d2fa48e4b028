package jws_test

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"errors"
	"testing"

	"github.com/go-jose/go-jose/v4"

	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/jws"
)

var (
	edKey    = ed25519.NewKeyFromSeed(make([]byte, 32))
	ecKey, _ = ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
)

func verify(text string, key crypto.Signer) error {
	public, _ := protocol.NewJWK(key.Public())
	object, err := jws.Parse(text)
	if err != nil {
		return err
	}
	return object.Verify(public)
}

func TestAgreesWithAnotherLibrary(t *testing.T) {
	for alg, key := range map[jose.SignatureAlgorithm]crypto.Signer{jose.EdDSA: edKey, jose.ES256: ecKey} {
		ours, _ := jws.Sign(key, jws.Header{}, map[string]int{"n": 1})
		parsed, err := jose.ParseSignedCompact(ours, []jose.SignatureAlgorithm{alg})
		if err != nil {
			t.Fatal(err)
		}
		if payload, err := parsed.Verify(key.Public()); err != nil || string(payload) != `{"n":1}` {
			t.Errorf("%s, ours: %s, %v", alg, payload, err)
		}
		signer, _ := jose.NewSigner(jose.SigningKey{Algorithm: alg, Key: key}, nil)
		signed, _ := signer.Sign([]byte("{}"))
		theirs, _ := signed.CompactSerialize()
		if err := verify(theirs, key); err != nil {
			t.Errorf("%s, theirs: %v", alg, err)
		}
		public, _ := protocol.NewJWK(key.Public())
		want, _ := (&jose.JSONWebKey{Key: key.Public()}).Thumbprint(crypto.SHA256)
		if public.Thumbprint() != protocol.EncodeBase64(want) {
			t.Errorf("%s: the thumbprints differ", alg)
		}
	}
}

// TOK-7
func TestHeaders(t *testing.T) {
	jwk := `"jwk":{"kty":"OKP","crv":"Ed25519","x":"` + protocol.Bytes32{1}.String() + `"`
	for header, want := range map[string]error{
		`{"alg":"EdDSA","b64":false}`:                          nil,
		`{"alg":"EdDSA","typ":"dpop+jwt",` + jwk + `}}`:        nil,
		`{"alg":"EdDSA","typ":"dpop+jwt",` + jwk + `,"d":""}}`: jws.ErrHeader,
		`{"alg":"EdDSA",` + jwk + `}}`:                         jws.ErrHeader,
		`{"alg":"ES256"}`:                                      jws.ErrHeader,
		`{"alg":"none"}`:                                       jws.ErrHeader,
		`{"alg":"EdDSA","alg":"EdDSA"}`:                        jws.ErrHeader,
		`{"alg":"EdDSA","crit":null}`:                          jws.ErrHeader,
		`{"alg":"EdDSA","jku":""}`:                             jws.ErrHeader,
		`{"alg":"EdDSA","x5u":""}`:                             jws.ErrHeader,
		`{"alg":"EdDSA","x5c":[]}`:                             jws.ErrHeader,
		`{"alg":"EdDSA","zip":"DEF"}`:                          jws.ErrHeader,
	} {
		signed := protocol.EncodeBase64([]byte(header)) + ".e30"
		if err := verify(signed+"."+protocol.EncodeBase64(ed25519.Sign(edKey, []byte(signed))), edKey); !errors.Is(err, want) {
			t.Errorf("%s: got %v, want %v", header, err, want)
		}
	}
}

// TOK-5, TOK-8, TOK-10: one signed text has one accepted form.
func FuzzVerify(f *testing.F) {
	honest, _ := jws.Sign(edKey, jws.Header{}, struct{}{})
	last := len(honest) - 1
	for _, seed := range []string{honest, honest + "\n", honest + "==", honest + ".", honest[:last] + string(honest[last]+1), honest[:last-9] + "AAAAAAAAAA", ".."} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if err := verify(text, edKey); (err == nil) != (text == honest) {
			t.Errorf("got %v", err)
		}
		if verify(text, ecKey) == nil {
			t.Error("verified under another key")
		}
	})
}
