//go:build !linux

package ptyhelper

import (
	"errors"
	"os"

	"bothy.example/terminal/reference/internal/host/boundary/wire"
)

// DelegatedCgroup returns "": only Linux has cgroups.
func DelegatedCgroup() string { return "" }

// ReapIfAsked does nothing: only Linux has reapers.
func ReapIfAsked() {}

func protect() error { return errors.ErrUnsupported }

func spawn(program, wire.Size, string) (*os.File, *os.File, tree, error) {
	return nil, nil, nil, errors.ErrUnsupported
}
