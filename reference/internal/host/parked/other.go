//go:build !linux

package parked

import (
	"errors"
	"os"

	"bothy.example/terminal/reference/protocol/frame"
)

// Read needs Linux.
func (j *Journal) Read(uintptr, []byte) (int, error) { return 0, errors.ErrUnsupported }

// ReadRecord needs Linux.
func (j *Journal) ReadRecord(uintptr, frame.Stream, []byte) (int, error) {
	return 0, errors.ErrUnsupported
}

// Write needs Linux.
func (j *Journal) Write(*os.File, int64, int) error { return errors.ErrUnsupported }

func (j *Journal) recover() error            { return errors.ErrUnsupported }
func erase(*os.File, int64, int64)           {}
func newFiles() (map[string]*os.File, error) { return nil, errors.ErrUnsupported }
func inherit(int, string) *os.File           { return nil }
func notify(string, string, *os.File) error  { return errors.ErrUnsupported }
func now() Instant                           { return 0 }
