package parked

import (
	"os"

	"golang.org/x/sys/unix"

	"bothy.example/terminal/reference/internal/host/boundary/wire"
)

// newFiles makes a journal's own descriptors. They block, so that Go does not poll them.
func newFiles() (map[string]*os.File, error) {
	file, err := unix.MemfdCreate("bothy-session", unix.MFD_CLOEXEC)
	if err != nil {
		return nil, os.NewSyscallError("memfd_create", err)
	}
	var stage [2]int
	if err := unix.Pipe2(stage[:], unix.O_CLOEXEC); err != nil {
		unix.Close(file)
		return nil, os.NewSyscallError("pipe2", err)
	}
	return map[string]*os.File{
		fileRole:     os.NewFile(uintptr(file), "journal"),
		stageOutRole: os.NewFile(uintptr(stage[0]), "stage"), stageInRole: os.NewFile(uintptr(stage[1]), "stage"),
	}, nil
}

// inherit takes a descriptor, which blocks or not as it did in the last service.
func inherit(fd int, name string) *os.File {
	unix.CloseOnExec(fd)
	return os.NewFile(uintptr(fd), name)
}

// notify is sd_notify with a descriptor, which go-systemd lacks.
func notify(socket, notice string, f *os.File) error {
	conn, err := unix.Socket(unix.AF_UNIX, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(conn)
	if err := unix.SetsockoptTimeval(conn, unix.SOL_SOCKET, unix.SO_SNDTIMEO, &unix.Timeval{Sec: 5}); err != nil {
		return err
	}
	send := func(rights []byte) (err error) {
		for err = unix.EINTR; err == unix.EINTR; {
			err = unix.Sendmsg(conn, []byte(notice), rights, &unix.SockaddrUnix{Name: socket}, 0)
		}
		return err
	}
	if f == nil {
		return send(nil)
	}
	return wire.Control(f, func(fd int) error { return send(unix.UnixRights(fd)) })
}

func now() Instant {
	var t unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_MONOTONIC, &t) // it fails only for a clock that does not exist
	return Instant(t.Nano())
}
