package relay

import (
	"syscall"

	"golang.org/x/sys/unix"
)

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
