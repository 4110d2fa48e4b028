package channel

import (
	"crypto/ecdh"
	"crypto/sha256"

	"bothy.example/terminal/reference/protocol"
)

// A Key is an X25519 key pair, made by [GenerateKey] or [NewKey]. Printing one shows no key bytes.
type Key struct{ private *ecdh.PrivateKey }

// GenerateKey returns a new random key. An ephemeral key serves one handshake.
func GenerateKey() Key { return NewKey(protocol.Random32()) }

// NewKey returns the key with these private bytes, which need not be clamped.
func NewKey(private [32]byte) Key {
	key, _ := ecdh.X25519().NewPrivateKey(private[:]) // fails only on a wrong length
	return Key{key}
}

// Private returns the bytes from which [NewKey] makes k again.
func (k Key) Private() [32]byte { return [32]byte(k.private.Bytes()) }

// Public returns the public key.
func (k Key) Public() protocol.Bytes32 { return protocol.Bytes32(k.private.PublicKey().Bytes()) }

// Hash returns the client_ephemeral_key_hash, which the token carries as cek.
func (k Key) Hash() protocol.Bytes32 { return sha256.Sum256(k.private.PublicKey().Bytes()) }
