package e2e

import (
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"bothy.example/terminal/internal/testkit"
	"bothy.example/terminal/reference/internal/demo"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
)

func (i instance) awaitClosed(term *terminal) (s api.Session) {
	i.t.Helper()
	testkit.Eventually(i.t, "the session to close", func() bool {
		var err error
		s, err = i.Client.Session(i.t.Context(), term.Session.ID)
		check(i.t, err)
		return s.CloseReason != ""
	})
	return s
}

// FRM-9, WSC-23
func TestEndNeverOvertakesOutput(t *testing.T) {
	t.Parallel()
	var want strings.Builder
	for n := range 100_000 {
		fmt.Fprint(&want, n+1, "\r\n")
	}
	for name, read := range map[string]func(instance, *terminal) string{
		"fast reader": func(_ instance, term *terminal) string { return term.outputUntilExit(0, 0) },
		"slow reader": func(_ instance, term *terminal) string { return term.outputUntilExit(0, time.Millisecond) },
		// Input that the host never reads must not turn its close into a reset.
		"slow reader who types": func(_ instance, term *terminal) string {
			term.until("1\r\n")
			go func() {
				for term.Resize(80, 24) == nil {
					time.Sleep(time.Millisecond)
				}
			}()
			return "1\r\n" + term.outputUntilExit(0, time.Millisecond)
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			i := start(t, "exec seq 1 100000", demo.Options{})
			rounds := 40
			if strings.HasSuffix(name, "types") {
				rounds = 10
			}
			for round := range rounds {
				term := i.open()
				if got := read(i, term); got != want.String() {
					t.Fatalf("round %d: %d bytes of %d, ending %q", round, len(got), want.Len(), tail([]byte(got)))
				}
				if s := i.awaitClosed(term); s.CloseReason != protocol.ReasonProcessExited || s.ExitCode == nil || *s.ExitCode != 0 {
					t.Fatalf("round %d: the server has %+v", round, s)
				}
			}
		})
	}
}

// FRM-9: the reader starts only when the server has closed the session.
func TestOutputWaitsForALateReader(t *testing.T) {
	t.Parallel()
	i := start(t, "seq 1 5000; exit 3", demo.Options{})
	term := i.open()
	i.awaitClosed(term)
	if got := term.outputUntilExit(3, 0); !strings.HasSuffix(got, "\n5000\r\n") || strings.Count(got, "\n") != 5000 {
		t.Fatalf("the output ends %q", tail([]byte(got)))
	}
}

// FRM-9: the child holds the terminal open for longer than the test waits.
func TestExitDoesNotWaitForChildren(t *testing.T) {
	t.Parallel()
	start(t, "trap '' HUP; sleep 999 & exit 7", demo.Options{}).open().outputUntilExit(7, 0)
}

// FRM-6
func TestSplitCharacterAndInvalidBytesArriveUnchanged(t *testing.T) {
	t.Parallel()
	term := start(t, `stty -echo; printf '\342'; read x; printf '\202\254\377'`, demo.Options{}).open()
	before := term.until("\xe2")
	term.send("\n")
	if after := term.outputUntilExit(0, 0); before != "" || after != "\x82\xac\xff" {
		t.Fatalf("got %q before the first byte and %q after it", before, after)
	}
}

// FRM-6
func TestLargePasteThatIsEchoed(t *testing.T) {
	t.Parallel()
	term := start(t, "stty raw -echo; printf ready; head -c 1048576 | tee /dev/tty | sha256sum", demo.Options{}).open()
	term.until("ready")
	paste := make([]byte, 1<<20)
	_, _ = rand.Read(paste)
	written := make(chan error, 1)
	go func() { _, err := term.Write(paste); written <- err }()
	if got, want := term.outputUntilExit(0, 0), fmt.Sprintf("%s%x  -\n", paste, sha256.Sum256(paste)); got != want {
		t.Fatalf("%d bytes of %d, ending %q", len(got), len(want), tail([]byte(got)))
	}
	check(t, <-written)
}

// DEV-18. The race detector is what watches the asking.
func TestAnyGoroutineMayAskForTheExitCode(t *testing.T) {
	t.Parallel()
	term := start(t, "exit 0", demo.Options{}).open()
	go io.Copy(io.Discard, term) //nolint:errcheck // the exit code tells
	testkit.Eventually(t, "the exit code", func() bool {
		code, exited := term.ExitCode()
		return exited && code == 0
	})
}
