package wire

import (
	"errors"
	"net"
	"os"
	"syscall"

	"golang.org/x/sys/unix"

	"bothy.example/terminal/reference/internal/host/machine"
)

// Control runs f on c's descriptor. Unlike File.Fd, it leaves c non-blocking.
func Control(c syscall.Conn, f func(fd int) error) error {
	raw, err := c.SyscallConn()
	if err != nil {
		return err
	}
	var inner error
	err = raw.Control(func(fd uintptr) { inner = f(int(fd)) })
	return errors.Join(err, inner)
}

// AskForCredentials has the kernel name the sender of each byte. SO_PEERCRED
// would name whoever called listen, which is the service manager.
func AskForCredentials(conn *net.UnixConn) error {
	return Control(conn, func(fd int) error { return unix.SetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_PASSCRED, 1) })
}

// writeWithCredentials names the sender, since the receiver may not have asked
// yet. The kernel refuses a false name.
func writeWithCredentials(conn *net.UnixConn, p []byte, files []*os.File) (n int, err error) {
	oob := unix.UnixCredentials(&unix.Ucred{Pid: int32(os.Getpid()), Uid: uint32(os.Getuid()), Gid: uint32(os.Getgid())})
	err = controlAll(files, nil, func(fds []int) error {
		if len(fds) > 0 {
			oob = append(oob, unix.UnixRights(fds...)...)
		}
		n, _, err = conn.WriteMsgUnix(p, oob, nil)
		return err
	})
	return n, err
}

// controlAll is [Control] for several files, whose descriptors f gets after fds.
func controlAll(files []*os.File, fds []int, f func(fds []int) error) error {
	if len(files) == 0 {
		return f(fds)
	}
	return Control(files[0], func(fd int) error { return controlAll(files[1:], append(fds, fd), f) })
}

func readWithCredentials(conn *net.UnixConn, p []byte) (n int, peer machine.Peer, files []*os.File, err error) {
	peer = machine.Peer{UID: -1, PID: -1}
	oob := make([]byte, unix.CmsgSpace(unix.SizeofUcred)+unix.CmsgSpace((maxFiles+1)*4))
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
	err = Control(conn, func(fd int) error {
		cred, err := unix.GetsockoptUcred(fd, unix.SOL_SOCKET, unix.SO_PEERCRED)
		if err == nil {
			uid = int(cred.Uid)
		}
		return err
	})
	return uid, err
}

// Resize sets the size of either side of a PTY.
func Resize(f *os.File, size Size) error {
	return Control(f, func(fd int) error {
		return unix.IoctlSetWinsize(fd, unix.TIOCSWINSZ, &unix.Winsize{Col: size.Cols, Row: size.Rows})
	})
}
