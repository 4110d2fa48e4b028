// Package home keeps a device's keys, login and pins in a private folder.
package home

import (
	"context"
	"crypto/ed25519"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"bothy.example/terminal/reference/device"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
)

// Format is the version of the state file. A device that has joined no lock keeps to the one before.
const Format, formatWithoutLock = 2, 1

const lockTimeout = 30 * time.Second

// State is all that a device remembers.
type State struct {
	Format int    `json:"format"`
	Login  *Login `json:"login,omitzero"`
	// Pins, by server and host, outlive the login: logging in again must not quietly accept new keys.
	Pins map[string]map[protocol.ID]device.Pin `json:"pins"`
}

// A Login is the device's standing with one server.
type Login struct {
	Server    string           `json:"server"`
	CA        string           `json:"ca,omitzero"` // PEM; it replaces the system's authorities
	Key       protocol.Bytes32 `json:"key"`         // the Ed25519 seed of the DPoP key
	Tokens    api.Tokens       `json:"tokens"`
	StepUpKey *LockedKey       `json:"step_up_key,omitzero"`
}

// Signer returns the DPoP key.
func (l *Login) Signer() ed25519.PrivateKey { return ed25519.NewKeyFromSeed(l.Key[:]) }

// A Dir is the folder of one device.
type Dir string

func (d Dir) file() string { return filepath.Join(string(d), "device.json") }

// Load returns the state, which is empty for a new device.
func (d Dir) Load() (state *State, err error) {
	err = d.reading(func(s *State) error {
		state = s
		return nil
	})
	return state, err
}

func (d Dir) reading(use func(*State) error) error {
	// On Windows a file that is open cannot be replaced, nor opened while it is being replaced.
	// The first writer makes the lock's file, so a folder that is read-only still opens.
	lock := flock.New(d.file()+".lock", flock.SetFlag(os.O_RDONLY))
	if err := acquire(lock, lock.TryRLockContext); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	defer lock.Close()
	state, err := d.read()
	if err != nil {
		return err
	}
	return use(state)
}

func acquire(lock *flock.Flock, try func(context.Context, time.Duration) (bool, error)) error {
	ctx, cancel := context.WithTimeout(context.Background(), lockTimeout)
	defer cancel()
	locked, err := try(ctx, 2*time.Millisecond)
	if !locked && ctx.Err() != nil {
		return fmt.Errorf("another bothy keeps %s locked", lock.Path())
	}
	return err
}

func (d Dir) read() (*State, error) {
	text, err := os.ReadFile(d.file())
	if errors.Is(err, fs.ErrNotExist) {
		return &State{Format: formatWithoutLock, Pins: map[string]map[protocol.ID]device.Pin{}}, nil
	} else if err != nil {
		return nil, err
	}
	var version struct {
		Format int `json:"format"`
	}
	if protocol.DecodeOpenJSON(text, &version) == nil && version.Format > Format {
		return nil, fmt.Errorf("%s is of format %d, and this bothy reads up to %d: upgrade it", d.file(), version.Format, Format)
	}
	var state State
	if err := protocol.DecodeJSON(text, &state); err != nil {
		return nil, fmt.Errorf("%s is damaged (%w): restore it, or move it away and log in again", d.file(), err)
	}
	return &state, nil
}

// Update changes the state under a lock, since several terminals share a device.
func (d Dir) Update(change func(*State)) error {
	return d.writing(func(s *State) error {
		change(s)
		return nil
	})
}

func (d Dir) writing(change func(*State) error) error {
	if err := os.MkdirAll(string(d), 0o700); err != nil {
		return err
	}
	lock := flock.New(d.file() + ".lock")
	if err := acquire(lock, lock.TryLockContext); err != nil {
		return err
	}
	defer lock.Close()
	state, err := d.read()
	if err != nil {
		return err
	}
	if err := change(state); err != nil {
		return err
	}
	return write(d.file(), state)
}

// SaveTokens returns a function that stores the tokens of login, or erases the
// login when it has ended. It leaves a later login alone.
func (d Dir) SaveTokens(login *Login) func(api.Tokens) error {
	return func(tokens api.Tokens) error {
		return d.Update(func(s *State) {
			switch {
			case s.Login == nil || s.Login.Key != login.Key:
			case tokens == api.Tokens{}:
				s.Login = nil
			default:
				s.Login.Tokens = tokens
			}
		})
	}
}

// Pins returns the pins for one server's hosts.
func (d Dir) Pins(server string) device.Pins { return pins{d, server} }

type pins struct {
	dir    Dir
	server string
}

func (p pins) Pin(host protocol.ID) (device.Pin, bool, error) {
	state, err := p.dir.Load()
	if err != nil {
		return device.Pin{}, false, err
	}
	pin, found := state.Pins[p.server][host]
	return pin, found, nil
}

func (p pins) SetPin(host protocol.ID, pin device.Pin) error {
	return p.dir.Update(func(s *State) {
		if s.Pins[p.server] == nil {
			s.Pins[p.server] = map[protocol.ID]device.Pin{}
		}
		s.Pins[p.server][host] = pin
	})
}
