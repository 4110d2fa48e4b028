package home

import (
	"crypto/cipher"
	"crypto/ed25519"
	"errors"

	"golang.org/x/crypto/argon2"
	"golang.org/x/crypto/chacha20poly1305"

	"bothy.example/terminal/reference/protocol"
)

// ErrPassphrase marks a passphrase that does not open a key.
var ErrPassphrase = errors.New("wrong passphrase")

// The cost of Argon2id: RFC 9106's choice for machines with little memory. The
// limits keep a damaged file from asking for more than a machine has.
const (
	passes, maxPasses       = 3, 64
	memoryKiB, maxMemoryKiB = 64 << 10, 2 << 20
	lanes                   = 4
)

// A LockedKey is a step-up key under a passphrase. Whoever copies the device's
// folder gets its login, but cannot open a terminal with it.
type LockedKey struct {
	Salt      protocol.Bytes32 `json:"salt"`
	Passes    uint32           `json:"passes"`
	MemoryKiB uint32           `json:"memory_kib"`
	Sealed    []byte           `json:"sealed"`
}

// Lock seals key under a passphrase.
func Lock(key ed25519.PrivateKey, passphrase string) *LockedKey {
	k := &LockedKey{Salt: protocol.Random32(), Passes: passes, MemoryKiB: memoryKiB}
	k.Sealed = k.cipher(passphrase).Seal(nil, zeroNonce[:], key.Seed(), nil)
	return k
}

// Unlock returns the key, or [ErrPassphrase].
func (k *LockedKey) Unlock(passphrase string) (ed25519.PrivateKey, error) {
	if k.Passes < 1 || k.Passes > maxPasses || k.MemoryKiB > maxMemoryKiB || len(k.Sealed) != ed25519.SeedSize+chacha20poly1305.Overhead {
		return nil, errors.New("the stored step-up key is damaged: log in again")
	}
	seed, err := k.cipher(passphrase).Open(nil, zeroNonce[:], k.Sealed, nil)
	if err != nil {
		return nil, ErrPassphrase
	}
	return ed25519.NewKeyFromSeed(seed), nil
}

// zeroNonce is safe because each salt gives a key that seals once.
var zeroNonce [chacha20poly1305.NonceSize]byte

func (k *LockedKey) cipher(passphrase string) cipher.AEAD {
	key := argon2.IDKey([]byte(passphrase), k.Salt[:], k.Passes, k.MemoryKiB, lanes, chacha20poly1305.KeySize)
	aead, _ := chacha20poly1305.New(key) // fails only on a wrong length
	return aead
}
