package testkit

import (
	"io"
	"net"
	"os"
	"testing"
	"time"
)

func TestNetworkFaults(t *testing.T) {
	var n Network
	server := Listen(t, "127.0.0.1:0")
	near, err := net.Dial("tcp", n.Listen(t, To(server.Addr().String())))
	Check(t, err)
	defer near.Close()
	far, err := server.Accept()
	Check(t, err)
	defer far.Close()
	receive := func(size int, limit time.Duration) error {
		Check(t, near.SetReadDeadline(time.Now().Add(limit)))
		_, err := io.ReadFull(near, make([]byte, size))
		return err
	}
	withheld := func(fault string, size int) {
		_, err := far.Write(make([]byte, size))
		Check(t, err)
		if err := receive(size, 50*time.Millisecond); !os.IsTimeout(err) {
			t.Fatalf("%s: got %v", fault, err)
		}
	}

	end := n.Stall()
	withheld("stalled", 1)
	end(false)
	Check(t, receive(1, Patience))

	n.Slow(100*time.Millisecond, 10_000)
	start := time.Now()
	_, err = far.Write(make([]byte, 1000))
	Check(t, err)
	if Check(t, receive(1000, Patience)); time.Since(start) < 200*time.Millisecond {
		t.Error("the bytes came sooner than the delay and the rate allow")
	}

	n.Slow(0, 0)
	n.Lose(ToServer)
	_, err = near.Write([]byte{1})
	Check(t, err)
	_, err = far.Write([]byte{1})
	Check(t, err)
	Check(t, receive(1, Patience))
	Check(t, far.SetReadDeadline(time.Now().Add(50*time.Millisecond)))
	if _, err := far.Read(make([]byte, 1)); !os.IsTimeout(err) {
		t.Fatalf("the way to the server is lost, and it read: %v", err)
	}

	n.BlackHole()
	withheld("swallowed", 1)
	far.Close()
	if err := receive(1, 50*time.Millisecond); !os.IsTimeout(err) {
		t.Fatalf("a close came through the black hole: %v", err)
	}
	if n.Cut(); receive(1, Patience) != io.EOF { //nolint:errorlint // ReadFull does not wrap it
		t.Error("a cut did not close the connection")
	}
}
