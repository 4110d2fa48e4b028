// Package keys holds the server's one master secret and what depends on it:
// the HMACs that stand for secrets in the database, and the signing keys,
// which are stored encrypted. So a copy of the database is useless alone.
package keys

import (
	"crypto/hkdf"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"strings"

	"golang.org/x/crypto/chacha20poly1305"

	"bothy.example/terminal/reference/internal/atomicfile"
)

var base64url = base64.RawURLEncoding

// A Secret is the master secret. Printing one shows nothing of it.
type Secret struct{ bytes *[32]byte }

// NewSecret returns a random secret.
func NewSecret() Secret {
	s := Secret{new([32]byte)}
	rand.Read(s.bytes[:])
	return s
}

// LoadSecret reads the file at path, which only its owner may be able to read.
func LoadSecret(path string) (Secret, error) {
	f, err := os.Open(path)
	if err != nil {
		return Secret{}, err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return Secret{}, err
	}
	if info.Mode().Perm()&0o077 != 0 && runtime.GOOS != "windows" {
		return Secret{}, fmt.Errorf("the master secret is open to other users: run chmod 600 %s", path)
	}
	text, err := io.ReadAll(io.LimitReader(f, 1024))
	if err != nil {
		return Secret{}, err
	}
	raw, err := base64url.DecodeString(strings.Trim(string(text), " \t\r\n\uFEFF"))
	if err != nil || len(raw) != 32 {
		return Secret{}, fmt.Errorf("%s is not a master secret: it must hold 43 base64url characters", path)
	}
	return Secret{(*[32]byte)(raw)}, nil
}

// Save writes s to a new file. It fails with os.ErrExist rather than replace one.
func (s Secret) Save(path string) error {
	return atomicfile.Publish(path, atomicfile.Text([]byte(base64url.EncodeToString(s.bytes[:])+"\n")), os.Link)
}

// MAC returns the HMAC of text as base64url, under a key for this purpose alone.
func (s Secret) MAC(purpose, text string) string {
	mac := hmac.New(sha256.New, s.derive("mac "+purpose))
	mac.Write([]byte(text))
	return base64url.EncodeToString(mac.Sum(nil))
}

func (s Secret) derive(purpose string) []byte {
	key, _ := hkdf.Expand(sha256.New, s.bytes[:], "bothy-server/1 "+purpose, 32) // fails only on a long key
	return key
}

// seal encrypts plain so that it opens only under the same label.
func (s Secret) seal(label string, plain []byte) string {
	aead, _ := chacha20poly1305.NewX(s.derive("seal")) // fails only on a key of another size
	nonce := make([]byte, aead.NonceSize())
	rand.Read(nonce)
	return base64url.EncodeToString(aead.Seal(nonce, nonce, plain, []byte(label)))
}

func (s Secret) open(label, sealed string) ([]byte, error) {
	aead, _ := chacha20poly1305.NewX(s.derive("seal"))
	raw, err := base64url.DecodeString(sealed)
	if err != nil || len(raw) < aead.NonceSize() {
		return nil, errors.New("malformed ciphertext")
	}
	return aead.Open(nil, raw[:aead.NonceSize()], raw[aead.NonceSize():], []byte(label))
}
