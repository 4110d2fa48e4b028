//go:build unix

package account

import (
	"os/exec"
	"syscall"
)

// Own makes cmd run in the account, with its groups. It needs root.
func (a Account) Own(cmd *exec.Cmd) {
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{}
	}
	cmd.SysProcAttr.Credential = &syscall.Credential{Uid: a.UID, Gid: a.GID, Groups: a.Groups}
}
