//go:build unix

package adapter

import (
	"os"
	"os/exec"
	"syscall"
)

// ownGroup lets signalGroup reach what a wrapper such as "npm run" starts.
func ownGroup(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	endWithParent(cmd.SysProcAttr)
}

func signalGroup(p *os.Process, signal syscall.Signal) { _ = syscall.Kill(-p.Pid, signal) }
