package token_test

import (
	"crypto/ed25519"
	"errors"
	"math"
	"reflect"
	"testing"
	"time"

	"bothy.example/terminal/internal/testkit"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/jws"
	"bothy.example/terminal/reference/protocol/token"
)

var (
	key    = ed25519.NewKeyFromSeed(make([]byte, 32))
	jwk, _ = protocol.NewJWK(key.Public())
	keys   = protocol.JWKS{Keys: []protocol.TokenKey{protocol.NewTokenKey("k", key.Public().(ed25519.PublicKey))}}
	now    = time.Unix(1_800_000_000, 0)
)

const leeway = 30 * time.Second

// ADM-3
func TestExpiryBoundary(t *testing.T) {
	exp := now.Unix()
	if token.Expired(exp, now.Add(leeway-1), leeway) || !token.Expired(exp, now.Add(leeway), leeway) {
		t.Error("the boundary is not exp plus the leeway")
	}
	if token.Expired(math.MaxInt64, now, leeway) || !token.Expired(math.MinInt64, now, leeway) {
		t.Error("an extreme exp wraps around")
	}
}

// TOK-11, TOK-12
func TestHostProof(t *testing.T) {
	host, challenge := protocol.ID{1}, protocol.Bytes32{2}
	proof, _ := token.SignHostProof(key, host, challenge, now)
	testkit.Check(t, token.VerifyHostProof(proof, jwk, host, challenge, now.Add(leeway), leeway))
	for name, err := range map[string]error{
		"host":      token.VerifyHostProof(proof, jwk, protocol.ID{9}, challenge, now, leeway),
		"challenge": token.VerifyHostProof(proof, jwk, host, protocol.Bytes32{9}, now, leeway),
		"key":       token.VerifyHostProof(proof, protocol.Ed25519JWK(protocol.Bytes32{9}), host, challenge, now, leeway),
	} {
		if err == nil || errors.Is(err, token.ErrClock) {
			t.Errorf("another %s: %v", name, err)
		}
	}
	for _, skew := range []time.Duration{leeway + time.Second, -leeway - time.Second} {
		if err := token.VerifyHostProof(proof, jwk, host, challenge, now.Add(skew), leeway); !errors.Is(err, token.ErrClock) {
			t.Errorf("%v off: %v", skew, err)
		}
	}
}

// DEV-5
func TestStepUpSignature(t *testing.T) {
	login := protocol.ID{1}
	signature, _ := token.SignStepUp(key, login, "c", now)
	testkit.Check(t, token.VerifyStepUp(signature, jwk, login, "c", now, leeway))
	typed, _ := jws.Sign(key, jws.Header{Typ: "JWT"}, map[string]any{"challenge": "c", "sid": login, "iat": now.Unix()})
	for name, err := range map[string]error{
		"login":     token.VerifyStepUp(signature, jwk, protocol.ID{9}, "c", now, leeway),
		"challenge": token.VerifyStepUp(signature, jwk, login, "d", now, leeway),
		"time":      token.VerifyStepUp(signature, jwk, login, "c", now.Add(time.Hour), leeway),
		"header":    token.VerifyStepUp(typed, jwk, login, "c", now, leeway),
	} {
		if err == nil {
			t.Errorf("accepted another %s", name)
		}
	}
}

// FuzzClaims signs whatever it is given, to reach the parser behind the signature. TOK-1, TOK-9.
func FuzzClaims(f *testing.F) {
	honest, _ := protocol.EncodeJSON(token.Claims{Att: token.Open, Wdi: new(0)})
	f.Add(honest)
	f.Add([]byte(`{"att":"open"}`))
	f.Fuzz(func(t *testing.T, payload []byte) {
		signed := protocol.EncodeBase64([]byte(`{"alg":"EdDSA","typ":"terminal-session+jwt","kid":"k"}`)) + "." + protocol.EncodeBase64(payload)
		claims, err := token.Verify(signed+"."+protocol.EncodeBase64(ed25519.Sign(key, []byte(signed))), keys)
		if err != nil {
			if string(payload) == string(honest) {
				t.Fatal(err)
			}
			return
		}
		issued, _ := token.Issue(key, "k", claims)
		if again, err := token.Verify(issued, keys); err != nil || !reflect.DeepEqual(again, claims) {
			t.Errorf("%+v came back as %+v, %v", claims, again, err)
		}
	})
}

// TOK-12: the kid is public, so only the signature shows the key.
func TestAHostProofThatNamesTheRightKey(t *testing.T) {
	host, challenge := protocol.ID{1}, protocol.Bytes32{2}
	claims := map[string]any{"challenge": challenge, "host_id": host, "iat": now.Unix()}
	more := map[string]any{"challenge": challenge, "host_id": host, "iat": now.Unix(), "more": 1}
	_, other, _ := ed25519.GenerateKey(nil)
	for name, c := range map[string]struct {
		signer ed25519.PrivateKey
		typ    string
		claims map[string]any
	}{
		"honest":         {key, token.HostProofType, claims},
		"another signer": {other, token.HostProofType, claims},
		"another typ":    {key, token.SessionType, claims},
		"another claim":  {key, token.HostProofType, more},
	} {
		proof, _ := jws.Sign(c.signer, jws.Header{Typ: c.typ, Kid: jwk.Thumbprint()}, c.claims)
		if err := token.VerifyHostProof(proof, jwk, host, challenge, now, leeway); (err == nil) != (name == "honest") {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
