package protocol

import (
	"crypto/rand"
	"encoding/base64"
	"errors"
	"strings"
)

var (
	base64URL  = base64.RawURLEncoding.Strict()
	errBase64  = errors.New("not canonical unpadded base64url")
	errBytes32 = errors.New("not 32 bytes in base64url")
)

// EncodeBase64 writes unpadded base64url.
func EncodeBase64(b []byte) string { return base64URL.EncodeToString(b) }

// DecodeBase64 accepts only what [EncodeBase64] writes.
func DecodeBase64(s string) ([]byte, error) {
	b, err := base64URL.DecodeString(s)
	// Even the strict decoder skips line ends.
	if err != nil || strings.ContainsAny(s, "\r\n") {
		return nil, errBase64
	}
	return b, nil
}

// Bytes32 is a public key, a hash or a challenge. Its text is base64url.
type Bytes32 [32]byte

// Random32 returns 32 random bytes.
func Random32() (b Bytes32) {
	rand.Read(b[:])
	return b
}

// ParseBytes32 accepts only the form that [Bytes32.String] writes.
func ParseBytes32(s string) (Bytes32, error) {
	b, err := DecodeBase64(s)
	if err != nil || len(b) != len(Bytes32{}) {
		return Bytes32{}, errBytes32
	}
	return Bytes32(b), nil
}

func (b Bytes32) String() string { return EncodeBase64(b[:]) }

// MarshalText implements [encoding.TextMarshaler].
func (b Bytes32) MarshalText() ([]byte, error) { return []byte(b.String()), nil }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (b *Bytes32) UnmarshalText(text []byte) (err error) {
	*b, err = ParseBytes32(string(text))
	return err
}
