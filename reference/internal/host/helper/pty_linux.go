package helper

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"

	"bothy.example/terminal/reference/internal/host/boundary/wire"
)

// checkMaster refuses any descriptor but the master side of a PTY.
func checkMaster(f *os.File) error {
	if f == nil {
		return errors.New("the helper sent no PTY")
	}
	return wire.Control(f, func(fd int) error {
		var stat unix.Stat_t
		if err := unix.Fstat(fd, &stat); err != nil {
			return err
		}
		if ptmx := unix.Mkdev(5, 2); stat.Mode&unix.S_IFMT != unix.S_IFCHR || uint64(stat.Rdev) != ptmx { //nolint:unconvert // narrower on MIPS
			return errors.New("the helper sent a descriptor that is no PTY")
		}
		return nil
	})
}

// readNow reads what the PTY holds, and returns 0 without an error if that is nothing.
func readNow(fd uintptr, p []byte) (int, error) {
	n, err := unix.Read(int(fd), p)
	switch {
	case errors.Is(err, unix.EAGAIN):
		return 0, nil
	case err != nil:
		return 0, err
	case n == 0:
		return 0, unix.EIO
	}
	return n, nil
}

// readable reports whether a read would not have to wait.
func readable(fd uintptr) bool {
	n, err := unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}, 0)
	return n > 0 || err != nil
}
