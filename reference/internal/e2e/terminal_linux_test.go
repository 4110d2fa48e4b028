package e2e

import (
	"io"
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"syscall"
	"testing"
	"time"

	"bothy.example/terminal/internal/testkit"
	"bothy.example/terminal/reference/internal/demo"
	"bothy.example/terminal/reference/internal/host"
)

// FRM-7
func TestSizeAtOpenAttachAndResize(t *testing.T) {
	t.Parallel()
	i := start(t, "stty -echo; while stty size; do read x; done", demo.Options{})
	first := i.open()
	first.until("50 132\r\n")
	first.Detach()
	second := i.attach(first, 100, 30)
	second.send("\n")
	if got := second.until("30 100\r\n"); got != "50 132\r\n" {
		t.Fatalf("before the new size came %q", got)
	}
	check(t, second.Resize(65535, 1))
	second.send("\n")
	second.until("1 65535\r\n")
}

// FRM-10
func TestModesSurviveAnOverflowingScrollback(t *testing.T) {
	t.Parallel()
	const modes, unit = "\x1b[?1049h\x1b[?1002h\x1b[?1006h\x1b[?2004h", "\x1b[38;5;196m€"
	i := start(t, `stty -echo; printf %s '`+modes+`'; yes '`+unit+`' | head -n 2000 | tr -d '\n'; while printf .; do read x; done`,
		demo.Options{Host: func(o *host.Options) { o.Config.ScrollbackBytes = 4096 }})
	term := i.open()
	term.until(".")
	for dots := 1; dots <= len(unit); dots++ { // the cut moves through every byte of the unit
		term = i.attach(term, 80, 24)
		replay, restored := strings.CutPrefix(term.until(strings.Repeat(".", dots)), modes)
		if rest := strings.ReplaceAll(strings.TrimPrefix(replay, "€"), unit, ""); !restored || rest != "" || len(replay) < 4000 {
			t.Fatalf("modes restored: %v; %d bytes follow, beginning %.40q", restored, len(replay), replay)
		}
		term.send("\n")
		term.until(".")
	}
}

func TestCtrlCWorksOnAHostThatIgnoresSignals(t *testing.T) {
	t.Parallel()
	if !signal.Ignored(syscall.SIGINT) || !signal.Ignored(syscall.SIGHUP) {
		again := exec.CommandContext(t.Context(), "/bin/sh", "-c", `trap '' INT HUP; exec "$@"`, "sh", os.Args[0], "-test.v", "-test.run=^"+t.Name()+"$")
		if output, err := again.CombinedOutput(); err != nil || !strings.Contains(string(output), "--- PASS") {
			t.Fatalf("%v\n%s", err, output)
		}
		return
	}
	term := start(t, "exec yes", demo.Options{}).open()
	term.until("y\r\n")
	term.send("\x03")
	defer time.AfterFunc(testkit.Patience, term.Detach).Stop() // else yes would keep the reader busy for ever
	_, err := io.Copy(io.Discard, term)
	if code, _ := term.ExitCode(); err != nil || code != 128+int(syscall.SIGINT) {
		t.Fatalf("ended with %v and the code %d", err, code)
	}
}
