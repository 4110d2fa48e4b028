package state

import (
	"errors"
	"io/fs"
	"path/filepath"

	"bothy.example/terminal/reference/protocol/lock"
)

const lockFile = "lock.json"

// LockLog reads the statements that the host at path has accepted. Whether it is locked is for
// root's configuration to say, so losing this file does not unlock it. But the revocations
// after root's code then count only once the server has sent them again.
func LockLog(path string) (lock.Trust, error) {
	var log []string
	if err := load(path, lockFile, &log); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return lock.Trust{}, err
	}
	trust, err := lock.Trust{}.Extend(log...)
	if err != nil {
		return lock.Trust{}, damaged(filepath.Join(path, lockFile), "is no log of a lock")
	}
	return trust, nil
}

// SaveLockLog replaces them.
func (d *Dir) SaveLockLog(trust lock.Trust) error { return save(d.path, lockFile, trust.Log) }
