package parked

import (
	"bytes"
	"io"
	"os"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"

	"golang.org/x/sys/unix"

	"bothy.example/terminal/internal/must"
	"bothy.example/terminal/internal/testkit"
	"bothy.example/terminal/reference/protocol/frame"
)

func blockingPipe(t *testing.T) (r, w *os.File) {
	var fds [2]int
	check(t, unix.Pipe2(fds[:], unix.O_CLOEXEC))
	r, w = os.NewFile(uintptr(fds[0]), "pipe"), os.NewFile(uintptr(fds[1]), "pipe")
	t.Cleanup(func() { w.Close(); r.Close() })
	return r, w
}

// inCall reports whether the runtime knows of a goroutine in a system call below function.
func inCall(function string) bool {
	stacks := make([]byte, 1<<20)
	for stack := range strings.SplitSeq(string(stacks[:runtime.Stack(stacks, true)]), "\n\n") {
		if strings.Contains(stack, "[syscall") && strings.Contains(stack, function) {
			return true
		}
	}
	return false
}

// HST-8: the session's lock is held during End, and the whole table waits for that.
func TestAReadThatWaitsHoldsUpNoEnd(t *testing.T) {
	s := park(t)
	program, output := must.Get(unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)), make(chan error)
	defer unix.Close(program[0])
	defer unix.Close(program[1])
	r, w := blockingPipe(t)
	spliced := make(chan struct{})
	go func() { defer close(spliced); _, _ = unix.Splice(program[0], nil, int(w.Fd()), nil, 1, 0) }()
	defer func() { must.Get(unix.Write(program[1], []byte("x"))); <-spliced; <-output }()
	go func() {
		defer close(output)
		for n, err := 0, error(nil); n == 0 && err == nil; {
			n, err = s.ReadRecord(r.Fd(), frame.Stdout, make([]byte, 100))
		}
	}()
	var ended atomic.Bool
	testkit.Eventually(t, "the read", func() bool { return inCall("ReadRecord") && inCall("HoldsUpNoEnd.func1") })
	go func() { s.End(nil); ended.Store(true) }()
	testkit.Eventually(t, "the end", ended.Load)
}

// A call of which the runtime does not know would stop the whole service at the next collection, and this test with it.
func TestAWriteThatWaitsHoldsUpNothingElse(t *testing.T) {
	s := park(t)
	r, w := blockingPipe(t)
	full := make([]byte, must.Get(unix.FcntlInt(w.Fd(), unix.F_GETPIPE_SZ, 0)))
	must.Get(w.Write(full))
	s.AddInput([]byte("k"))
	written := make(chan error)
	go func() { written <- s.Write(w, 0, 1) }()
	testkit.Eventually(t, "the write", func() bool { return inCall("HoldsUpNothingElse.func") })
	runtime.GC()
	must.Get(io.ReadFull(r, full))
	check(t, <-written)
}

// SUR-5
func TestInputThatTheProgramSplicesOnwardStaysWhole(t *testing.T) {
	s := park(t)
	r, w := blockingPipe(t)
	far, onward := blockingPipe(t)
	input := bytes.Repeat([]byte("k"), 2*pipeStep)
	s.AddInput(input)
	const first, part = 100, 32 << 10
	check(t, s.Write(w, 0, first))
	must.Get(unix.Splice(int(r.Fd()), nil, int(onward.Fd()), nil, first, 0))
	go io.Copy(io.Discard, r) //nolint:errcheck // it ends with the test
	for from := int64(first); from < pipeStep+part; from += part {
		check(t, s.Write(w, from, part))
	}
	got := make([]byte, first)
	if must.Get(io.ReadFull(far, got)); !bytes.Equal(got, input[:first]) || s.holds("k") {
		t.Errorf("the program passed on %q, and the journal still holds it: %v", got, s.holds("k"))
	}
}
