package probe

import "golang.org/x/sys/unix"

// protected reports whether this process is closed to debuggers of its own user.
func protected() bool {
	const dumpableByUser = 1
	dumpable, err := unix.PrctlRetInt(unix.PR_GET_DUMPABLE, 0, 0, 0, 0)
	return err == nil && dumpable != dumpableByUser
}
