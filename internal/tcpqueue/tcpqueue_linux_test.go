package tcpqueue

import (
	"crypto/tls"
	"net"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"bothy.example/terminal/internal/testkit"
)

func TestAConnectionUnderTLSGetsShortQueues(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	testkit.Check(t, err)
	defer listener.Close()
	conn, err := net.Dial("tcp", listener.Addr().String())
	testkit.Check(t, err)
	defer conn.Close()
	Shorten(tls.Client(tls.Client(conn, nil), nil)) // as through an https:// proxy

	raw, _ := conn.(*net.TCPConn).SyscallConn()
	_ = raw.Control(func(fd uintptr) {
		unsent, _ := unix.GetsockoptInt(int(fd), unix.IPPROTO_TCP, unix.TCP_NOTSENT_LOWAT)
		buffer, _ := unix.GetsockoptInt(int(fd), unix.SOL_SOCKET, unix.SO_RCVBUF)
		info, err := unix.GetsockoptTCPInfo(int(fd), unix.IPPROTO_TCP, unix.TCP_INFO)
		testkit.Check(t, err)
		if want := 2 * bufferFor(time.Duration(info.Min_rtt)*time.Microsecond); unsent != maxUnsent || buffer != want { // Linux doubles it
			t.Errorf("%d bytes unsent and %d unread, want %d and %d", unsent, buffer, maxUnsent, want)
		}
	})
}

func TestTheBufferGrowsWithTheRoundTrip(t *testing.T) {
	for roundTrip, want := range map[time.Duration]int{0: minBuffer, 100 * time.Millisecond: rate / 10, time.Hour: maxBuffer} {
		if got := bufferFor(roundTrip); got != want {
			t.Errorf("%v: %d bytes, want %d", roundTrip, got, want)
		}
	}
}
