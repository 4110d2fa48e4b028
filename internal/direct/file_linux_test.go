package direct

import (
	"bytes"
	"crypto/rand"
	"errors"
	"testing"

	"golang.org/x/sys/unix"

	"bothy.example/terminal/internal/must"
	"bothy.example/terminal/internal/testkit"
)

func TestShortAndLongMovesAreAlike(t *testing.T) {
	for _, count := range []int{Short, Short + 1} {
		file, pipe := must.Get(unix.MemfdCreate("test", 0)), make([]int, 2)
		testkit.Check(t, unix.Pipe(pipe))
		t.Cleanup(func() { unix.Close(file); unix.Close(pipe[0]); unix.Close(pipe[1]) })
		const far = 1 << 33
		sent, got, at := make([]byte, count), make([]byte, count), int64(far)
		rand.Read(sent)

		must.Get(Pwrite(file, sent, 7))
		must.Get(unix.Seek(file, 7, 0))
		must.Get(Sendfile(pipe[1], file, count))
		must.Get(Splice(pipe[0], file, &at, count))
		if n := must.Get(Pread(file, got, far)); n != count || at != far+int64(count) || !bytes.Equal(got, sent) {
			t.Errorf("%d bytes did not go round", count)
		}
		if _, err := Splice(pipe[0], file, &at, count); !errors.Is(err, unix.EAGAIN) {
			t.Errorf("an empty pipe gave %v", err)
		}
		testkit.Check(t, Punch(file, far, int64(count), count))
		if must.Get(Pread(file, got, far)); !bytes.Equal(got, make([]byte, count)) {
			t.Errorf("%d bytes were not erased", count)
		}
	}
}
