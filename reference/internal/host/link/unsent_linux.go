package link

import (
	"syscall"

	"golang.org/x/sys/unix"
)

// maxUnsent bounds the output that waits in the kernel, all of which a person
// must sit through after Ctrl-C. It does not bound what is in flight.
const maxUnsent = 8 << 10

func limitUnsent(_, _ string, c syscall.RawConn) error {
	return c.Control(func(fd uintptr) { _ = unix.SetsockoptInt(int(fd), unix.IPPROTO_TCP, unix.TCP_NOTSENT_LOWAT, maxUnsent) })
}
