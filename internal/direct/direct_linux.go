//go:build !race

package direct

import (
	"errors"
	"io"
	"net"
	"os"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// maxStreak reads of a TLS record each are over well within the 10 ms after which the runtime would preempt.
const maxStreak = 32

// A reader reads a descriptor that never blocks.
type reader struct {
	fd     uintptr
	poller syscall.RawConn // keeps fd open during a call, and waits for it
	fail   func(op string, err error) error
	streak int // of reads since one had to wait; under the poller's lock
}

type tcp struct{ reader }

func socket(conn *net.TCPConn) io.ReadWriter {
	raw, _ := conn.SyscallConn() // it fails only for nil
	c := new(tcp)
	_ = raw.Control(func(fd uintptr) { c.fd = fd })
	c.poller, c.fail = raw, func(op string, err error) error {
		if wrapped, ok := errors.AsType[*net.OpError](err); ok {
			err = wrapped.Err
		}
		return &net.OpError{Op: op, Net: "tcp", Source: conn.LocalAddr(), Addr: conn.RemoteAddr(), Err: err}
	}
	return c
}

func call(trap, fd uintptr, p []byte, direct bool) (int, syscall.Errno) {
	var n uintptr
	errno := unix.EINTR
	for errno == unix.EINTR {
		if direct {
			n, _, errno = unix.RawSyscall(trap, fd, uintptr(unsafe.Pointer(unsafe.SliceData(p))), uintptr(len(p)))
		} else {
			n, _, errno = unix.Syscall(trap, fd, uintptr(unsafe.Pointer(unsafe.SliceData(p))), uintptr(len(p)))
		}
	}
	if errno != 0 {
		return 0, errno
	}
	return int(n), 0
}

func (f *reader) direct() bool { return f.streak < maxStreak }

func (f *reader) Read(p []byte) (n int, err error) {
	var errno syscall.Errno
	err = f.poller.Read(func(uintptr) bool {
		n, errno = call(unix.SYS_READ, f.fd, p, f.direct())
		if f.streak = min(f.streak+1, maxStreak); errno == unix.EAGAIN {
			f.streak = 0
		}
		return errno != unix.EAGAIN
	})
	switch {
	case err != nil:
		return 0, f.fail("read", err)
	case errno != 0:
		return 0, f.fail("read", os.NewSyscallError("read", errno))
	case n == 0 && len(p) > 0:
		return 0, io.EOF
	}
	return n, nil
}

func (f *tcp) Write(p []byte) (n int, err error) {
	var errno syscall.Errno
	err = f.poller.Write(func(fd uintptr) bool {
		for errno = 0; n < len(p) && errno == 0; {
			var more int
			more, errno = call(unix.SYS_WRITE, fd, p[n:], true)
			n += more
		}
		return errno != unix.EAGAIN
	})
	switch {
	case err != nil:
		return n, f.fail("write", err)
	case errno != 0:
		return n, f.fail("write", os.NewSyscallError("write", errno))
	}
	return n, nil
}
