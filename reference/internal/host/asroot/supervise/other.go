//go:build !linux

package supervise

import (
	"context"
	"errors"
)

var errUnsupported = errors.New("supervise works on Linux only")

// Run fails on this platform.
func Run(context.Context, Options) error { return errUnsupported }

// Keep fails on this platform.
func Keep(program, user string) error { return errUnsupported }
