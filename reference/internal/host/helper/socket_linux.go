package helper

import (
	"errors"
	"net"
	"os"
	"syscall"

	"golang.org/x/sys/unix"

	"bothy.example/terminal/reference/internal/host/machine"
)

// control runs f on c's descriptor. Unlike File.Fd, it leaves c non-blocking.
func control(c syscall.Conn, f func(fd int) error) error {
	raw, err := c.SyscallConn()
	if err != nil {
		return err
	}
	var inner error
	err = raw.Control(func(fd uintptr) { inner = f(int(fd)) })
	return errors.Join(err, inner)
}

// askForCredentials has the kernel name the sender of each byte. SO_PEERCRED
// would name whoever called listen, which is the service manager.
func askForCredentials(conn *net.UnixConn) error {
	return control(conn, func(fd int) error { return unix.SetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_PASSCRED, 1) })
}

// writeWithCredentials names the sender, since the receiver may not have asked
// yet. The kernel refuses a false name.
func writeWithCredentials(conn *net.UnixConn, p []byte, file *os.File) (n int, err error) {
	oob := unix.UnixCredentials(&unix.Ucred{Pid: int32(os.Getpid()), Uid: uint32(os.Getuid()), Gid: uint32(os.Getgid())})
	if file == nil {
		n, _, err = conn.WriteMsgUnix(p, oob, nil)
		return n, err
	}
	err = control(file, func(fd int) error {
		n, _, err = conn.WriteMsgUnix(p, append(oob, unix.UnixRights(fd)...), nil)
		return err
	})
	return n, err
}

func readWithCredentials(conn *net.UnixConn, p []byte) (n int, peer machine.Peer, files []*os.File, err error) {
	peer = machine.Peer{UID: -1, PID: -1}
	oob := make([]byte, unix.CmsgSpace(unix.SizeofUcred)+unix.CmsgSpace(2*4))
	n, oobn, _, _, err := conn.ReadMsgUnix(p, oob)
	if err != nil {
		return 0, peer, nil, err
	}
	messages, err := unix.ParseSocketControlMessage(oob[:oobn])
	for _, m := range messages {
		if cred, err := unix.ParseUnixCredentials(&m); err == nil {
			peer = machine.Peer{UID: int(cred.Uid), PID: int(cred.Pid)}
		}
		fds, _ := unix.ParseUnixRights(&m)
		for _, fd := range fds {
			// Only a non-blocking file can be woken by a deadline or by Close.
			err = errors.Join(err, unix.SetNonblock(fd, true))
			files = append(files, os.NewFile(uintptr(fd), "pty"))
		}
	}
	return n, peer, files, err
}

// PeerUID returns the user that connected to an accepted socket.
func PeerUID(conn *net.UnixConn) (uid int, err error) {
	err = control(conn, func(fd int) error {
		cred, err := unix.GetsockoptUcred(fd, unix.SOL_SOCKET, unix.SO_PEERCRED)
		if err == nil {
			uid = int(cred.Uid)
		}
		return err
	})
	return uid, err
}

// checkMaster refuses any descriptor but the master side of a PTY.
func checkMaster(f *os.File) error {
	if f == nil {
		return errors.New("the helper sent no PTY")
	}
	return control(f, func(fd int) error {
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

func resize(f *os.File, size Size) error {
	return control(f, func(fd int) error {
		return unix.IoctlSetWinsize(fd, unix.TIOCSWINSZ, &unix.Winsize{Col: size.Cols, Row: size.Rows})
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
