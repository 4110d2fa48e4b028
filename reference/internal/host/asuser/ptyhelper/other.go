//go:build !linux

package ptyhelper

import (
	"errors"
	"os"

	"bothy.example/terminal/reference/internal/host/boundary/wire"
	"bothy.example/terminal/reference/protocol/frame"
)

// DelegatedCgroup returns "": only Linux has cgroups.
func DelegatedCgroup() string { return "" }

// ReapIfAsked does nothing: only Linux has reapers.
func ReapIfAsked() {}

// A Login gives nothing: only Linux has sessions.
type Login struct{}

// NewLogin returns nil.
func NewLogin() *Login { return nil }

func (*Login) furnish(*program) func() { return func() {} }

func (*Login) list(*os.File) func() { return func() {} }

func protect() error { return errors.ErrUnsupported }

func spawn(program, wire.Size, string) (*os.File, *os.File, tree, error) {
	return nil, nil, nil, errors.ErrUnsupported
}

func spawnOnPipes(program, string) (wire.Message, tree, error) {
	return wire.Message{}, nil, errors.ErrUnsupported
}

func signalGroup(tree, frame.SignalNumber) {}
