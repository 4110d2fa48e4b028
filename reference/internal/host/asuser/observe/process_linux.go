package observe

import (
	"os/exec"
	"syscall"

	"golang.org/x/sys/unix"
)

// killWithChildren has a cancelled cmd take its process group along. A check recurs, so what it leaves would pile up.
func killWithChildren(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return unix.Kill(-cmd.Process.Pid, unix.SIGKILL) }
}

// protected reports whether this process is closed to debuggers of its own user.
func protected() bool {
	const dumpableByUser = 1
	dumpable, err := unix.PrctlRetInt(unix.PR_GET_DUMPABLE, 0, 0, 0, 0)
	return err == nil && dumpable != dumpableByUser
}
