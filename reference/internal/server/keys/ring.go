package keys

import (
	"context"
	"crypto/ed25519"
	"errors"
	"fmt"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"bothy.example/terminal/reference/internal/server/store"
	"bothy.example/terminal/reference/protocol"
)

// ErrWrongSecret means that the database was set up under another master secret.
var ErrWrongSecret = errors.New("the master secret is not the one that belongs to this database")

// A Ring is an instance's master secret and signing keys, as one node knows them.
type Ring struct {
	Secret
	Instance protocol.ID

	db      *store.DB
	loading sync.Mutex            // an older reading must not replace a newer one
	keys    atomic.Pointer[[]Key] // in the order of SignsFrom, never empty
}

// A Key signs tokens from SignsFrom until a later key takes over. It is
// published from its making until RetiresAt, which is zero for the latest.
type Key struct {
	Kid       string
	SignsFrom time.Time
	RetiresAt time.Time
	private   ed25519.PrivateKey
}

// Open reads the master secret from secretFile and the keys from db. For a new
// database it makes the instance, its first key and, if it is missing, the file.
func Open(ctx context.Context, db *store.DB, secretFile string) (*Ring, error) {
	r := &Ring{db: db}
	err := db.Write(ctx, func(tx *store.Tx) (err error) {
		isNew, err := isNew(ctx, tx)
		if err != nil {
			return err
		}
		if r.Secret, err = LoadSecret(secretFile); errors.Is(err, os.ErrNotExist) {
			if !isNew {
				return fmt.Errorf("%s is missing: copy the master secret there, from another node or from your backup of it", secretFile)
			}
			r.Secret = NewSecret()
			err = r.Save(secretFile)
		}
		if err != nil || !isNew {
			return err
		}
		return r.createInstance(ctx, tx)
	})
	if err != nil {
		return nil, err
	}
	if r.Instance, err = r.Check(ctx, db); err != nil {
		return nil, fmt.Errorf("%s: %w", secretFile, err)
	}
	return r, r.Reload(ctx)
}

func isNew(ctx context.Context, q store.Querier) (bool, error) {
	exists, err := store.Exists(ctx, q, `SELECT 1 FROM instance`)
	return !exists, err
}

func (s Secret) createInstance(ctx context.Context, tx *store.Tx) error {
	id := protocol.NewID()
	if _, err := tx.Exec(ctx, `INSERT INTO instance (id, secret_check, created_at) VALUES ($1, $2, $3)`, id, s.check(id), tx.Now); err != nil {
		return err
	}
	_, err := s.addKey(ctx, tx, tx.Now)
	return err
}

func (s Secret) check(instance protocol.ID) string { return s.MAC("instance", instance.String()) }

// Check returns the database's instance, or ErrWrongSecret.
func (s Secret) Check(ctx context.Context, q store.Querier) (instance protocol.ID, err error) {
	var check string
	if err := q.Row(ctx, `SELECT id, secret_check FROM instance`).Scan(&instance, &check); err != nil {
		return instance, err
	}
	if check != s.check(instance) {
		return instance, ErrWrongSecret
	}
	return instance, nil
}

// Reload reads the keys again.
func (r *Ring) Reload(ctx context.Context) error {
	r.loading.Lock()
	defer r.loading.Unlock()
	keys, err := store.All(ctx, r.db, r.scanKey, `SELECT kid, sealed, signs_from, retires_at FROM signing_keys ORDER BY signs_from`)
	if err != nil {
		return err
	}
	if len(keys) == 0 {
		return errors.New("the database holds no signing key")
	}
	r.keys.Store(&keys)
	return nil
}

func (r *Ring) scanKey(row store.Row) (k Key, err error) {
	var sealed string
	if err := row.Scan(&k.Kid, &sealed, &k.SignsFrom, &k.RetiresAt); err != nil {
		return k, err
	}
	seed, err := r.open(k.Kid, sealed)
	if err != nil {
		return k, fmt.Errorf("signing key %s: %w", k.Kid, ErrWrongSecret)
	}
	k.private = ed25519.NewKeyFromSeed(seed)
	return k, nil
}

// Signer returns the key that signs now.
func (r *Ring) Signer() (kid string, key ed25519.PrivateKey) {
	keys, now := *r.keys.Load(), time.Now()
	signer := keys[0]
	for _, k := range keys {
		if !now.Before(k.SignsFrom) {
			signer = k
		}
	}
	return signer.Kid, signer.private
}

// Published returns the keys that are not retired, oldest first.
func (r *Ring) Published() []Key {
	var published []Key
	for _, k := range *r.keys.Load() {
		if k.RetiresAt.IsZero() || time.Now().Before(k.RetiresAt) {
			published = append(published, k)
		}
	}
	return published
}

// JWKS returns the keys under which tokens are to be accepted now.
func (r *Ring) JWKS() (set protocol.JWKS) {
	for _, k := range r.Published() {
		set.Keys = append(set.Keys, protocol.NewTokenKey(k.Kid, k.private.Public().(ed25519.PublicKey)))
	}
	return set
}
