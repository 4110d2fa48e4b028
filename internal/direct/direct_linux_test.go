//go:build !race

package direct

import (
	"bytes"
	"crypto/rand"
	"errors"
	"io"
	"net"
	"os"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"
	"golang.org/x/term"

	"bothy.example/terminal/internal/must"
	"bothy.example/terminal/internal/testkit"
)

func pair(t *testing.T) (near, far *Conn) {
	l := Listener{must.Get(net.Listen("tcp", "127.0.0.1:0"))}
	defer l.Close()
	near = must.Get(Dial(new(net.Dialer))(t.Context(), "tcp", l.Addr().String())).(*Conn)
	far = must.Get(l.Accept()).(*Conn)
	t.Cleanup(func() { near.Close(); far.Close() })
	return near, far
}

// carry sends more than the way can hold, in short and long writes, to a reader that comes late.
func carry(t *testing.T, w io.Writer, r io.Reader) {
	t.Helper()
	for _, size := range []int{511, 100 << 10} {
		sent, got, failed := make([]byte, 300<<10), make([]byte, 300<<10), make(chan error, 1)
		rand.Read(sent)
		go func() {
			var err error
			for part := range slices.Chunk(sent, size) {
				if n, failure := w.Write(part); n != len(part) {
					err = errors.Join(io.ErrShortWrite, failure)
				}
			}
			failed <- err
		}()
		time.Sleep(20 * time.Millisecond)
		_, err := io.ReadFull(r, got)
		if err = errors.Join(err, <-failed); err != nil || !bytes.Equal(got, sent) {
			t.Fatalf("writes of %d bytes did not arrive whole: %v", size, err)
		}
	}
}

func TestAConnectionBehavesAsAnyOther(t *testing.T) {
	near, far := pair(t)
	testkit.Check(t, near.SetWriteBuffer(16<<10))
	carry(t, near, far)

	fails := func(want error) {
		t.Helper()
		_, err := far.Read(make([]byte, 1))
		if _, isNet := err.(net.Error); !errors.Is(err, want) || isNet == (want == io.EOF) { //nolint:errorlint // TLS and HTTP look at the error itself
			t.Errorf("got %#v, want %v", err, want)
		}
	}
	testkit.Check(t, far.SetReadDeadline(time.Now().Add(time.Millisecond)))
	fails(os.ErrDeadlineExceeded)
	testkit.Check(t, far.SetReadDeadline(time.Time{}))
	near.Close()
	fails(io.EOF)
	far.Close()
	fails(net.ErrClosed)

	near, far = pair(t)
	testkit.Check(t, near.SetLinger(0))
	near.Close()
	fails(unix.ECONNRESET)
	if _, err := far.Write([]byte{0}); !errors.Is(err, unix.EPIPE) {
		t.Errorf("got %v", err)
	}
}

func TestAReaderThatNeverWaitsTellsTheRuntime(t *testing.T) {
	near, far := pair(t)
	must.Get(near.Write(make([]byte, maxStreak)))
	for range maxStreak {
		must.Get(far.Read(make([]byte, 1)))
	}
	if far.rw.(*tcp).direct() {
		t.Error("its next read would be direct")
	}
}

func TestATerminalCarriesAllAndStaysBlocking(t *testing.T) {
	master, terminal, err := pty.Open()
	testkit.Check(t, err)
	defer terminal.Close()
	must.Get(term.MakeRaw(int(terminal.Fd())))
	keys := Keys(terminal).(*reader)
	runtime.GC() // it must keep its poller alive
	carry(t, master, keys)
	carry(t, Screen(terminal).(screen), master)
	if must.Get(unix.FcntlInt(terminal.Fd(), unix.F_GETFL, 0))&unix.O_NONBLOCK != 0 {
		t.Error("the shared descriptor no longer blocks")
	}
	time.AfterFunc(10*time.Millisecond, func() { master.Close() })
	if _, err := keys.Read(make([]byte, 1)); err == nil {
		t.Error("a hang-up does not end the reading")
	}
}

func TestOnlyATerminalIsOpenedAgain(t *testing.T) {
	master, terminal, err := pty.Open()
	testkit.Check(t, err)
	r, w, err := os.Pipe()
	testkit.Check(t, err)
	defer func() { master.Close(); terminal.Close(); r.Close(); w.Close() }()
	if Keys(master) != master || Screen(master) != master || Keys(r) != r || Screen(w) != w {
		t.Error("a PTY's master or a pipe was opened again")
	}
}
