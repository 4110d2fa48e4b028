//go:build !linux

package sandbox

import (
	"errors"
	"net"
	"os/exec"
)

func inNewNamespaces(cmd *exec.Cmd) { cmd.Err = errors.ErrUnsupported }

func listenInside(int) (net.Listener, error) { return nil, errors.ErrUnsupported }

func listenBeside(int, string) (net.Listener, error) { return nil, errors.ErrUnsupported }
