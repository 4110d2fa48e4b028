//go:build !unix

package account

import (
	"errors"
	"os/exec"
)

// Own makes cmd fail: this platform has no user IDs.
func (Account) Own(cmd *exec.Cmd) { cmd.Err = errors.ErrUnsupported }
