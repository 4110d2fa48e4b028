package solo

import (
	"errors"
	"net"
	"os"

	"golang.org/x/sys/unix"
)

func socketPair() (a, b *net.UnixConn, err error) {
	fds, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, nil, err
	}
	a, errA := adopt(fds[0])
	b, errB := adopt(fds[1])
	return a, b, errors.Join(errA, errB)
}

func adopt(fd int) (*net.UnixConn, error) {
	file := os.NewFile(uintptr(fd), "helper")
	defer file.Close()
	conn, err := net.FileConn(file)
	if err != nil {
		return nil, err
	}
	return conn.(*net.UnixConn), nil
}
