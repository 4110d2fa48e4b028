package keys

import (
	"context"
	"crypto/ed25519"
	"errors"
	"time"

	"bothy.example/terminal/reference/internal/server/store"
	"bothy.example/terminal/reference/protocol"
)

// ErrRotating means that the key of an earlier rotation does not sign yet.
var ErrRotating = errors.New("the last rotation's key does not sign yet: wait until it does")

// Rotate publishes a new key at once and lets it sign after lead, by when every
// host has to know it. The key before it stays published for tail after that,
// until its last token has expired. So no opening fails (IDN-22).
func (s Secret) Rotate(ctx context.Context, tx *store.Tx, lead, tail time.Duration) (Key, error) {
	if waiting, err := store.Exists(ctx, tx, `SELECT 1 FROM signing_keys WHERE signs_from > $1`, tx.Now); err != nil {
		return Key{}, err
	} else if waiting {
		return Key{}, ErrRotating
	}
	if _, err := tx.Exec(ctx, `DELETE FROM signing_keys WHERE retires_at <= $1`, tx.Now); err != nil {
		return Key{}, err
	}
	if _, err := tx.Exec(ctx, `UPDATE signing_keys SET retires_at = $1 WHERE retires_at IS NULL`, tx.Now.Add(lead+tail)); err != nil {
		return Key{}, err
	}
	return s.addKey(ctx, tx, tx.Now.Add(lead))
}

// Replace discards every signing key for a new one under s, which becomes the
// database's master secret if it was not. Tokens under way become invalid.
func (s Secret) Replace(ctx context.Context, tx *store.Tx, instance protocol.ID) (Key, error) {
	if _, err := tx.Exec(ctx, `UPDATE instance SET secret_check = $1`, s.check(instance)); err != nil {
		return Key{}, err
	}
	if _, err := tx.Exec(ctx, `DELETE FROM signing_keys`); err != nil {
		return Key{}, err
	}
	return s.addKey(ctx, tx, tx.Now)
}

func (s Secret) addKey(ctx context.Context, tx *store.Tx, signsFrom time.Time) (Key, error) {
	seed := protocol.Random32()
	k := Key{SignsFrom: signsFrom, private: ed25519.NewKeyFromSeed(seed[:])}
	k.Kid = protocol.Ed25519JWK(protocol.Bytes32(k.private.Public().(ed25519.PublicKey))).Thumbprint()
	_, err := tx.Exec(ctx, `INSERT INTO signing_keys (kid, sealed, created_at, signs_from) VALUES ($1, $2, $3, $4)`,
		k.Kid, s.seal(k.Kid, seed[:]), tx.Now, signsFrom)
	return k, err
}
