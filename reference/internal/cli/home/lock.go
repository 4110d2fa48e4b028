package home

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"bothy.example/terminal/reference/device"
	"bothy.example/terminal/reference/internal/atomicfile"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/lock"
)

// A Joined is the lock that a device has joined. It holds for every server and outlives the login,
// so that no invitation to log in elsewhere undoes it (LCK-7).
//
// It has a file of its own, and meanwhile the state has the format 2. So a release that knows no
// lock refuses the folder, and neither an older copy of the state nor the loss of this file unlocks.
type Joined struct {
	device.LockState
	OwnerKey *OwnerKey `json:"lock_key,omitzero"`
}

// An OwnerKey is an owner's lock key, under a passphrase.
type OwnerKey struct {
	Code   lock.Code  `json:"code"`
	Sealed *LockedKey `json:"sealed"`
}

func (d Dir) lockFile() string { return filepath.Join(string(d), "lock.json") }

// Joined returns the lock, which is empty if the device has joined none.
func (d Dir) Joined() (joined Joined, err error) {
	err = d.reading(func(state *State) (err error) {
		joined, err = d.readJoined(state)
		return err
	})
	return joined, err
}

func (d Dir) readJoined(state *State) (joined Joined, err error) {
	text, err := os.ReadFile(d.lockFile())
	if errors.Is(err, fs.ErrNotExist) && state.Format < Format {
		return joined, nil
	}
	if err == nil {
		err = protocol.DecodeJSON(text, &joined)
	}
	if err == nil && len(joined.Log) == 0 {
		err = errors.New("it has no log")
	}
	if err != nil {
		return joined, fmt.Errorf("%s cannot be used (%w): restore it, or run 'bothy lock leave' and join again", d.lockFile(), err)
	}
	return joined, nil
}

// UpdateJoined changes the lock, unless change fails.
func (d Dir) UpdateJoined(change func(*Joined) error) error {
	return d.writing(func(state *State) error {
		joined, err := d.readJoined(state)
		if err == nil {
			err = change(&joined)
		}
		if err != nil {
			return err
		}
		state.Format = Format
		return write(d.lockFile(), joined)
	})
}

// Leave forgets the lock, with this device's keys for it.
func (d Dir) Leave() error {
	return d.writing(func(state *State) error {
		state.Format = formatWithoutLock
		if err := os.Remove(d.lockFile()); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		return nil
	})
}

// LoadLock implements [device.LockStore].
func (d Dir) LoadLock() (device.LockState, error) {
	joined, err := d.Joined()
	return joined.LockState, err
}

// UpdateLock implements [device.LockStore].
func (d Dir) UpdateLock(change func(*device.LockState) error) error {
	return d.UpdateJoined(func(j *Joined) error { return change(&j.LockState) })
}

func write(path string, value any) error {
	text, err := protocol.EncodeJSON(value)
	if err != nil {
		return err
	}
	return atomicfile.Write(path, append(text, '\n'))
}
