package testkit

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"testing"
)

// FreeAddress returns a loopback address that stays free for this test, even while its server restarts.
func FreeAddress(t testing.TB) string {
	t.Helper()
	address, mark, err := ReserveAddress()
	Check(t, err)
	t.Cleanup(func() { _ = mark.Close() })
	return address
}

// ReserveAddress is FreeAddress until mark is closed. The port lies below those that the
// kernel hands out, and the UDP port of the same number marks it as taken for other tests.
func ReserveAddress() (address string, mark io.Closer, err error) {
	for range 1000 {
		address = fmt.Sprint("127.0.0.1:", 20000+rand.N(12000))
		if mark, err = net.ListenPacket("udp", address); err != nil {
			continue
		}
		if probe, err := net.Listen("tcp", address); err == nil && probe.Close() == nil {
			return address, mark, nil
		}
		mark.Close()
	}
	return "", nil, errors.New("no free port")
}

// Listen listens on a TCP address until the test ends.
func Listen(t testing.TB, address string) net.Listener {
	t.Helper()
	listener, err := net.Listen("tcp", address)
	Check(t, err)
	t.Cleanup(func() { listener.Close() })
	return listener
}
