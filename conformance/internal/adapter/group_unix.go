//go:build unix

package adapter

import (
	"os"
	"os/exec"
	"syscall"
)

// ownGroup lets killGroup reach what a wrapper such as "npm run" starts.
func ownGroup(cmd *exec.Cmd) { cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} }

func killGroup(p *os.Process) { _ = syscall.Kill(-p.Pid, syscall.SIGKILL) }
