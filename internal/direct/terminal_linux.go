//go:build !race

package direct

import (
	"io"
	"os"
	"strconv"

	"golang.org/x/sys/unix"
)

// reopen opens a terminal once more, since others share its descriptor and expect that to block.
// It fails for any other file, and for a terminal that belongs to another account, as after su.
func reopen(terminal *os.File, mode int) (int, error) {
	if _, err := unix.IoctlGetTermios(int(terminal.Fd()), unix.TCGETS); err != nil {
		return 0, err
	}
	if _, err := unix.IoctlGetUint32(int(terminal.Fd()), unix.TIOCGPTN); err == nil { // opening a master makes a new PTY
		return 0, unix.ENOTTY
	}
	return unix.Open("/proc/self/fd/"+strconv.Itoa(int(terminal.Fd())), mode|unix.O_NONBLOCK|unix.O_NOCTTY|unix.O_CLOEXEC, 0)
}

// Keys returns a reader of a terminal, for the rest of the process's life. Any other file comes back as it is.
func Keys(terminal *os.File) io.Reader {
	fd, err := reopen(terminal, unix.O_RDONLY)
	if err != nil {
		return terminal
	}
	// The runtime would also wake whenever the terminal has taken output. So it polls a poller that asks for input alone.
	poller, err := unix.EpollCreate1(unix.EPOLL_CLOEXEC)
	if err != nil || unix.EpollCtl(poller, unix.EPOLL_CTL_ADD, fd, &unix.EpollEvent{Events: unix.EPOLLIN}) != nil || unix.SetNonblock(poller, true) != nil {
		return terminal
	}
	raw, _ := os.NewFile(uintptr(poller), terminal.Name()).SyscallConn() // it fails only for nil
	return &reader{fd: uintptr(fd), poller: raw, fail: func(op string, err error) error {
		return &os.PathError{Op: op, Path: terminal.Name(), Err: err}
	}}
}

// Screen returns a writer to a terminal, for the rest of the process's life.
func Screen(terminal *os.File) io.Writer {
	fd, err := reopen(terminal, unix.O_WRONLY)
	if err != nil {
		return terminal
	}
	return screen{terminal, uintptr(fd)}
}

type screen struct {
	blocking *os.File
	fd       uintptr
}

// Write leaves all waiting, and all errors, to the ordinary descriptor.
func (s screen) Write(p []byte) (n int, err error) {
	if n, _ = call(unix.SYS_WRITE, s.fd, p, true); n == len(p) {
		return n, nil
	}
	more, err := s.blocking.Write(p[n:])
	return n + more, err
}
