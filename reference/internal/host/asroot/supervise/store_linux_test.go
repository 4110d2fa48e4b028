package supervise

import (
	"runtime"
	"strings"
	"sync/atomic"
	"testing"

	"golang.org/x/sys/unix"

	"bothy.example/terminal/internal/must"
	"bothy.example/terminal/internal/testkit"
)

// SUR-8: the store is emptied before the processes are killed.
func TestAProgramInASpliceHoldsUpNoEnd(t *testing.T) {
	socket, pipe := must.Get(unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM, 0)), make([]int, 2)
	testkit.Check(t, unix.Pipe(pipe))
	defer unix.Close(socket[1])
	go func() {
		_, _ = unix.Splice(socket[0], nil, pipe[1], nil, 1, 0)
		unix.Close(socket[0])
		unix.Close(pipe[1])
	}()
	testkit.Eventually(t, "the splice", func() bool {
		stacks := make([]byte, 1<<16)
		return strings.Contains(string(stacks[:runtime.Stack(stacks, true)]), "unix.Splice")
	})
	var s store
	var emptied atomic.Bool
	s.take(map[string]string{"FDSTORE": "1", "FDNAME": "output"}, pipe[:1])
	go func() { s.empty(); emptied.Store(true) }()
	testkit.Eventually(t, "the store to be empty", emptied.Load)
}
