// Package state is the host's state directory: its keys, the bindings of
// session users to people, the spent tokens and the organization's API key.
// Owner and modes are for check HD4 to judge.
package state

import (
	"crypto/ed25519"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gofrs/flock"

	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/admission"
	"bothy.example/terminal/reference/protocol/channel"
)

// The files that hold secrets.
const (
	KeyFile    = "keys.json"
	APIKeyFile = "api-key"
)

const (
	bindingsFile    = "bindings.json"
	spentFile       = "spent.json"
	declarationFile = "declaration.json"
)

// The reasons why a directory cannot be used.
var (
	ErrLocked   = errors.New("another bothy-host is using the state directory")
	ErrUnpaired = errors.New("this host is not paired; run bothy-host pair")
	ErrDamaged  = errors.New("the state directory cannot be used")
)

// ErrBound is the answer to binding an account a second time.
var ErrBound = errors.New("the session user is bound to another person")

// An Identity is what pairing gives a host.
type Identity struct {
	ServerURL  string           `json:"server_url"`
	HostID     protocol.ID      `json:"host_id"`
	InstanceID protocol.ID      `json:"instance_id"`
	NoiseSeed  protocol.Bytes32 `json:"noise_private_key"`
	AuthSeed   protocol.Bytes32 `json:"auth_private_key"`
}

// NoiseKey returns the static key of the channel.
func (i Identity) NoiseKey() channel.Key { return channel.NewKey(i.NoiseSeed) }

// AuthKey returns the key that signs host proofs.
func (i Identity) AuthKey() ed25519.PrivateKey { return ed25519.NewKeyFromSeed(i.AuthSeed[:]) }

// AuthPublic returns the public half of AuthKey.
func (i Identity) AuthPublic() protocol.Bytes32 {
	return protocol.Bytes32(i.AuthKey().Public().(ed25519.PublicKey))
}

// Fingerprint returns what an owner compares.
func (i Identity) Fingerprint() string {
	return protocol.Fingerprint(i.NoiseKey().Public(), i.AuthPublic())
}

// Format keeps the keys out of anything that prints an Identity.
func (i Identity) Format(f fmt.State, _ rune) { fmt.Fprint(f, "host ", i.HostID) }

// A Dir is a state directory that this process has locked.
type Dir struct {
	path string
	lock *flock.Flock

	// bindings is replaced and never changed, so that reading it waits for no write to disk.
	bindings atomic.Pointer[map[string]protocol.ID]

	mu          sync.Mutex
	identity    *Identity
	ledger      admission.Ledger
	declaration protocol.LLMCredentials
}

// Open locks the directory at path (WSC-29) and reads it. It writes nothing.
func Open(path string) (*Dir, error) {
	d := &Dir{path: path, lock: flock.New(path, flock.SetFlag(os.O_RDONLY))}
	switch locked, err := d.lock.TryLock(); {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("%w (%s does not exist)", ErrUnpaired, path)
	case err != nil:
		return nil, fmt.Errorf("%w: %w", ErrDamaged, err)
	case !locked:
		return nil, fmt.Errorf("%w %s; stop it first", ErrLocked, path)
	}
	if err := d.read(); err != nil {
		d.Close()
		return nil, err
	}
	return d, nil
}

func (d *Dir) read() error {
	d.bindings.Store(&map[string]protocol.ID{})
	// Pairing writes the keys last. With them there, a missing file was lost, not yet to be made.
	for _, file := range []struct {
		name   string
		value  any
		needed bool
	}{{KeyFile, &d.identity, false}, {bindingsFile, d.bindings.Load(), true}, {spentFile, &d.ledger, true}, {declarationFile, &d.declaration, false}} {
		err := load(d.path, file.name, file.value)
		switch missing := errors.Is(err, fs.ErrNotExist); {
		case missing && file.needed && d.identity != nil:
			return damaged(filepath.Join(d.path, file.name), "is missing")
		case errors.Is(err, ErrDamaged):
			return err
		case err != nil && !missing:
			return fmt.Errorf("%w: %w", ErrDamaged, err)
		}
	}
	return nil
}

// Close gives up the lock.
func (d *Dir) Close() error { return d.lock.Close() }

// Identity returns the host's keys, or ErrUnpaired.
func (d *Dir) Identity() (Identity, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.identity == nil {
		return Identity{}, ErrUnpaired
	}
	return *d.identity, nil
}

// Pair stores the identity that redeem returns. Bindings and spent tokens
// stay. They are written first, so that no code is spent on a directory that
// cannot be written.
func (d *Dir) Pair(redeem func() (Identity, error)) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if err := errors.Join(save(d.path, bindingsFile, d.Bindings()), save(d.path, spentFile, d.ledger)); err != nil {
		return err
	}
	identity, err := redeem()
	if err == nil {
		err = save(d.path, KeyFile, identity)
	}
	if err == nil {
		d.identity = &identity
	}
	return err
}

// Bindings returns the person of each session user. The caller must not change it.
func (d *Dir) Bindings() map[string]protocol.ID { return *d.bindings.Load() }

// EverBound returns the session users that are tied to a person.
func (d *Dir) EverBound() []string { return slices.Sorted(maps.Keys(d.Bindings())) }

// Bind ties a session user to a person for good (ADM-21).
func (d *Dir) Bind(user string, person protocol.ID) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if holder, bound := d.Bindings()[user]; holder == person {
		return nil
	} else if bound {
		return ErrBound
	}
	bindings := maps.Clone(d.Bindings())
	bindings[user] = person
	if err := save(d.path, bindingsFile, bindings); err != nil {
		return err
	}
	d.bindings.Store(&bindings)
	return nil
}

// Admit decides on a handshake, and has a spent token on disk before it
// returns. On an error nothing may be admitted (ADM-16).
func (d *Dir) Admit(host *admission.Host, r admission.Request, now time.Time) (admission.Decision, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	decision := host.Admit(&d.ledger, r, now)
	if decision.Spent {
		if err := save(d.path, spentFile, d.ledger); err != nil {
			return admission.Decision{}, err
		}
	}
	return decision, nil
}
