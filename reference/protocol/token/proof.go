package token

import (
	"crypto"
	"crypto/ed25519"
	"errors"
	"fmt"
	"time"

	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/jws"
)

// HostProofType is the typ of a host proof.
const HostProofType = "host-auth+jwt"

// ErrClock marks a proof that is right in all but its time.
var ErrClock = errors.New("iat is further from the clock than the leeway allows")

var errChallenge = errors.New("the proof answers another challenge")

type hostClaims struct {
	Challenge string      `json:"challenge"`
	HostID    protocol.ID `json:"host_id"`
	Iat       int64       `json:"iat"`
}

// SignHostProof answers the challenge of a hello (TOK-11).
func SignHostProof(key ed25519.PrivateKey, host protocol.ID, challenge protocol.Bytes32, now time.Time) (string, error) {
	return SignHostProofText(key, host, challenge.String(), now)
}

// SignHostProofText is [SignHostProof] for a challenge of any length, as it stands in the hello (WSC-34).
func SignHostProofText(key ed25519.PrivateKey, host protocol.ID, challenge string, now time.Time) (string, error) {
	kid := protocol.Ed25519JWK(protocol.Bytes32(key.Public().(ed25519.PublicKey))).Thumbprint()
	return jws.Sign(key, jws.Header{Typ: HostProofType, Kid: kid}, hostClaims{challenge, host, now.Unix()})
}

// ErrOtherKey marks a host proof whose kid is not the paired key's.
var ErrOtherKey = errors.New("the proof names another key")

// VerifyHostProof checks a proof against the host's paired key and this connection's challenge (TOK-12).
func VerifyHostProof(text string, key protocol.JWK, host protocol.ID, challenge protocol.Bytes32, now time.Time, leeway time.Duration) error {
	return VerifyHostProofText(text, key, host, challenge.String(), now, leeway)
}

// VerifyHostProofText is [VerifyHostProof] for a challenge of any length, as it stood in the hello.
func VerifyHostProofText(text string, key protocol.JWK, host protocol.ID, challenge string, now time.Time, leeway time.Duration) error {
	object, err := jws.Parse(text)
	switch {
	case err != nil:
		return err
	case !key.IsEd25519():
		return protocol.ErrKey
	case object.Header.Typ != HostProofType:
		return errType
	case object.Header.Kid != key.Thumbprint():
		return ErrOtherKey
	}
	var claims hostClaims
	if err := verifyClaims(object, key, &claims); err != nil {
		return err
	}
	if claims.Challenge != challenge || claims.HostID != host {
		return errChallenge
	}
	return CheckIssuedAt(claims.Iat, now, leeway)
}

type stepUpClaims struct {
	Challenge string      `json:"challenge"`
	Sid       protocol.ID `json:"sid"`
	Iat       int64       `json:"iat"`
}

// SignStepUp answers a step-up challenge of a login with a device's step-up key.
func SignStepUp(key crypto.Signer, login protocol.ID, challenge string, now time.Time) (string, error) {
	return jws.Sign(key, jws.Header{}, stepUpClaims{challenge, login, now.Unix()})
}

// VerifyStepUp checks what [SignStepUp] made. The header holds alg alone.
func VerifyStepUp(text string, key protocol.JWK, login protocol.ID, challenge string, now time.Time, leeway time.Duration) error {
	object, err := jws.Parse(text)
	if err != nil {
		return err
	}
	var header struct {
		Alg string `json:"alg"`
	}
	if protocol.DecodeJSON(object.RawHeader, &header) != nil {
		return jws.ErrHeader
	}
	var claims stepUpClaims
	if err := verifyClaims(object, key, &claims); err != nil {
		return err
	}
	if claims.Challenge != challenge || claims.Sid != login {
		return errChallenge
	}
	return CheckIssuedAt(claims.Iat, now, leeway)
}

func verifyClaims(object *jws.Object, key protocol.JWK, claims any) error {
	if err := object.Verify(key); err != nil {
		return err
	}
	if err := protocol.DecodeJSON(object.Payload, claims); err != nil {
		return fmt.Errorf("claims: %w", err)
	}
	return nil
}

// CheckIssuedAt returns [ErrClock] when iat is more than the leeway away from now.
// A clock that shows iat may be up to a second further, so seconds are compared.
func CheckIssuedAt(iat int64, now time.Time, leeway time.Duration) error {
	if iat < now.Add(-leeway).Unix() || iat > now.Add(leeway).Unix() {
		return ErrClock
	}
	return nil
}
