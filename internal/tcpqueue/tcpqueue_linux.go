package tcpqueue

import (
	"net"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

const maxUnsent = 8 << 10

// maxSegment is that of jumbo frames. With loopback's 64 KiB, a small window
// holds one segment, and the sender stalls on a delayed acknowledgement.
const maxSegment = 8960

// Prepare makes the connections that l accepts fit for [Shorten].
func Prepare(l net.Listener) {
	if l, ok := l.(*net.TCPListener); ok {
		control(l, func(fd int) { _ = unix.SetsockoptInt(fd, unix.IPPROTO_TCP, unix.TCP_MAXSEG, maxSegment) })
	}
}

func control(c syscall.Conn, f func(fd int)) {
	if raw, err := c.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { f(int(fd)) })
	}
}

func limitUnsent(conn *net.TCPConn) {
	control(conn, func(fd int) { _ = unix.SetsockoptInt(fd, unix.IPPROTO_TCP, unix.TCP_NOTSENT_LOWAT, maxUnsent) })
}

func limitUnread(conn *net.TCPConn) {
	control(conn, func(fd int) {
		if info, err := unix.GetsockoptTCPInfo(fd, unix.IPPROTO_TCP, unix.TCP_INFO); err == nil {
			_ = unix.SetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_RCVBUF, bufferFor(time.Duration(info.Min_rtt)*time.Microsecond))
		}
	})
}
