package helper

import (
	"context"
	"errors"
	"io"
	"net"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"

	"bothy.example/terminal/internal/testkit"
	"bothy.example/terminal/reference/internal/host/boundary/wire"
	"bothy.example/terminal/reference/internal/host/machine"
)

// A scripted manager's helper is a function of the test.
type scripted struct {
	t       *testing.T
	script  func(*wire.Conn)
	verdict error
}

func (s scripted) Dial(context.Context, string) (*net.UnixConn, error) {
	listener := listen(s.t)
	go func() {
		defer listener.Close()
		if conn, err := listener.AcceptUnix(); err == nil {
			defer conn.Close()
			w := &wire.Conn{Socket: conn}
			_ = w.Send(wire.Message{Op: wire.OpHello, Version: wire.Version})
			s.script(w)
			_, _ = io.Copy(io.Discard, conn)
		}
	}()
	return net.DialUnix("unix", nil, listener.Addr().(*net.UnixAddr))
}

func (s scripted) Verify(context.Context, string, machine.Peer) error { return s.verdict }
func (s scripted) Reset(context.Context, string) error                { return nil }

// HST-4
func TestImpostorIsToldNothing(t *testing.T) {
	t.Parallel()
	heard := make(chan []byte, 1)
	pool := newPool(t, scripted{t, func(w *wire.Conn) { all, _ := io.ReadAll(w.Socket); heard <- all }, machine.ErrPeerMismatch})
	_, err := pool.Start(t.Context(), "someone", machine.Command{Env: []string{"KEY=secret"}}, Size{})
	if told := <-heard; !errors.Is(err, machine.ErrPeerMismatch) || len(told) > 0 {
		t.Fatalf("got %v, and it heard %q", err, told)
	}
}

// secondIsWrong is a manager whose second helper alone is an impostor.
type secondIsWrong struct {
	scripted
	met atomic.Int32
}

func (m *secondIsWrong) Verify(context.Context, string, machine.Peer) error {
	if m.met.Add(1) == 2 {
		return machine.ErrPeerMismatch
	}
	return nil
}

// HST-27
func TestImpostorMetAheadOfNeedIsReported(t *testing.T) {
	t.Parallel()
	m := &secondIsWrong{scripted: scripted{t: t, script: func(*wire.Conn) {}}}
	pool := newPool(t, m)
	_, err := pool.channel(t.Context(), "someone")
	check(t, err)
	pool.Hold("someone")() // retires the first helper, so the next one is started
	testkit.Eventually(t, "the next helper", func() bool { return m.met.Load() == 2 })
	testkit.Eventually(t, "a caller to hear of it", func() bool {
		_, err := pool.channel(t.Context(), "someone")
		return errors.Is(err, machine.ErrPeerMismatch)
	})
}

// HST-5
func TestWrongAnswersBreakTheChannel(t *testing.T) {
	t.Parallel()
	null, err := os.Open(os.DevNull)
	check(t, err)
	defer null.Close()
	for want, answer := range map[string]func(w *wire.Conn, id uint64){
		"sent no PTY":                      func(w *wire.Conn, id uint64) { _ = w.Send(wire.Message{Op: wire.OpReply, ID: id}) },
		"a descriptor that is no PTY":      func(w *wire.Conn, id uint64) { _ = w.Send(wire.Message{Op: wire.OpReply, ID: id, File: null}) },
		"descriptor that nobody asked for": func(w *wire.Conn, id uint64) { _ = w.Send(wire.Message{Op: wire.OpReply, ID: id + 7, File: null}) },
		"message that nobody asked for":    func(w *wire.Conn, id uint64) { _ = w.Send(wire.Message{Op: wire.OpGone, ID: id}) },
		"too large":                        func(w *wire.Conn, _ uint64) { _, _ = w.Socket.Write([]byte("\xff\xff\xff\xff")) },
		"does not decode":                  func(w *wire.Conn, _ uint64) { _, _ = w.Socket.Write([]byte("\x00\x00\x00\x01{")) },
		"is not the process": func(w *wire.Conn, _ uint64) { // the connection passes to another process
			file, _ := w.Socket.File()
			defer file.Close()
			other := exec.Command("printf", `\0\0\0\2{}`)
			other.Stdout = file
			_ = other.Run()
		},
	} {
		pool := newPool(t, scripted{t: t, script: func(w *wire.Conn) {
			if request, err := w.Receive(); err == nil {
				answer(w, request.ID)
			}
		}})
		if _, err := pool.Start(t.Context(), "someone", machine.Command{}, Size{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

// HST-8: a program can make a call on its pipes wait, and a helper one on a PTY.
func TestACallThatWaitsHoldsUpNoKill(t *testing.T) {
	t.Parallel()
	pool := newPool(t, newManager(t))
	for _, pipes := range []bool{false, true} {
		pty, err := pool.Start(t.Context(), "someone", machine.Command{Path: "/bin/sleep", Args: []string{"999"}, Pipes: pipes}, Size{Cols: 80, Rows: 24})
		check(t, err)
		for _, f := range pty.Files() {
			inCall := make(chan struct{})
			go wire.Control(f, func(int) error { close(inCall); <-t.Context().Done(); return nil }) //nolint:errcheck // it only waits
			<-inCall
		}
		var closed atomic.Bool
		go func() { pty.Close(); closed.Store(true) }()
		testkit.Eventually(t, "the end of the processes", closed.Load)
	}
}
