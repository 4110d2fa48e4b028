package relay

import (
	"syscall"

	"golang.org/x/sys/unix"
)

// What the kernel holds stands between a Ctrl-C and the prompt. Left alone it
// holds megabytes; these sizes still carry 1 MB/s over a 50 ms round trip.
const (
	receiveBuffer = 64 << 10
	unsentLimit   = 16 << 10
)

// shortenQueues is tuning, so a socket that refuses it still serves.
func (c *Conn) shortenQueues() {
	c.withSocket(func(fd int) {
		_ = unix.SetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_RCVBUF, receiveBuffer)
		_ = unix.SetsockoptInt(fd, unix.IPPROTO_TCP, unix.TCP_NOTSENT_LOWAT, unsentLimit)
	})
}

// acknowledged returns how many bytes the peer has taken. It moves during a
// write, and so shows the progress of a reader too slow to finish a message.
func (c *Conn) acknowledged() (n uint64) {
	c.withSocket(func(fd int) {
		if info, err := unix.GetsockoptTCPInfo(fd, unix.IPPROTO_TCP, unix.TCP_INFO); err == nil {
			n = info.Bytes_acked
		}
	})
	return n
}

func (c *Conn) withSocket(f func(fd int)) {
	if s, ok := c.transport().(syscall.Conn); ok {
		if raw, err := s.SyscallConn(); err == nil {
			_ = raw.Control(func(fd uintptr) { f(int(fd)) })
		}
	}
}
