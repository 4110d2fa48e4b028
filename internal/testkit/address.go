package testkit

import (
	"fmt"
	"math/rand/v2"
	"net"
	"testing"
)

// FreeAddress returns a loopback address that stays free for this test, even
// while its server restarts. The port lies below those that the kernel hands
// out, and the UDP port of the same number marks it as taken for other tests.
func FreeAddress(t testing.TB) string {
	t.Helper()
	for range 1000 {
		address := fmt.Sprint("127.0.0.1:", 20000+rand.N(12000))
		mark, err := net.ListenPacket("udp", address)
		if err != nil {
			continue
		}
		t.Cleanup(func() { _ = mark.Close() })
		if probe, err := net.Listen("tcp", address); err == nil && probe.Close() == nil {
			return address
		}
	}
	t.Fatal("no free port")
	return ""
}

// Listen listens on a TCP address until the test ends.
func Listen(t testing.TB, address string) net.Listener {
	t.Helper()
	listener, err := net.Listen("tcp", address)
	Check(t, err)
	t.Cleanup(func() { listener.Close() })
	return listener
}
