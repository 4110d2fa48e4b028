//go:build linux

package cli_test

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"bothy.example/terminal/internal/testkit"
	"bothy.example/terminal/reference/internal/demo"
	"bothy.example/terminal/reference/internal/host"
	"bothy.example/terminal/reference/internal/host/local"
	"bothy.example/terminal/reference/internal/server/config"
)

// DEV-13
func TestTheSizeFollowsTheWindow(t *testing.T) {
	t.Parallel()
	f := enrolled(t, nil)
	term := f.open()
	term.Type("stty size; while [ \"$(stty size)\" = '50 132' ]; do sleep .05; done; stty size\r")
	term.Expect(`\n50 132\r`)
	term.Resize(100, 30)
	term.Expect(`\n30 100\r`)
	term.Type("~d")
	id := term.Expect(`bothy attach (\w+)`)[1]

	term = testkit.StartInTerminal(t, f.command("attach", id), 81, 25)
	term.Expect(`30 100`)
	term.Type("stty size\r")
	term.Expect(`\n25 81\r`)
}

// DEV-18, DEV-19, DEV-20, DEV-21
func TestEveryWayOutRestoresTheTerminal(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		leave       func(*fixture, *testkit.Terminal)
		says, state string
		code        int
	}{
		"exit":      {func(_ *fixture, term *testkit.Terminal) { term.Type("exit 7\r") }, "", "process_exited", 7},
		"detach":    {func(_ *fixture, term *testkit.Terminal) { term.Type("~d") }, "Detached", "detached", 0},
		"close":     {func(_ *fixture, term *testkit.Terminal) { term.Type("~.") }, "is closed", "client_closed", 0},
		"terminate": {func(_ *fixture, term *testkit.Terminal) { term.Stop(syscall.SIGTERM) }, "", "detached", 143},
		"hang-up":   {func(_ *fixture, term *testkit.Terminal) { term.Stop(syscall.SIGHUP) }, "", "detached", 129},
		"revoked":   {func(f *fixture, _ *testkit.Terminal) { f.run("hosts", "disable", "demo") }, "host was disabled", "host_disabled", 255},
		"replaced": {func(f *fixture, _ *testkit.Terminal) {
			testkit.StartInTerminal(f.t, f.command("attach"), 80, 24).Expect("prompt>")
		}, "attached somewhere else", "active", 255},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := enrolled(t, nil)
			term := f.open()
			term.Type(`printf '\033[?1049h\033[?1000hon\n'` + "\r")
			term.Expect(`\x1b\[\?1000hon\r`)
			if term.Restored() {
				t.Fatal("the terminal is not in raw mode")
			}
			c.leave(f, term)
			term.Expect(`\x1b\[\?1000l\x1b\[\?1049l(?s:.*)` + c.says)
			if code := term.ExitCode(); code != c.code || !term.Restored() {
				t.Errorf("exit code %d, restored %v", code, term.Restored())
			}
			testkit.Eventually(t, "the session to be "+c.state, func() bool { return strings.Contains(f.run("sessions", "--all"), c.state) })
		})
	}
}

func TestTheEscapeCharacterCanBeTyped(t *testing.T) {
	t.Parallel()
	term := enrolled(t, nil).open()
	term.Type("sed 's/.*/<&>/'\r~~.\r~x\ra~.\r~?")
	term.Expect(`(?s)<~\.>.*<~x>.*<a~\.>`)
	testkit.Eventually(t, "the list of escapes", func() bool { return strings.Contains(term.Screen.String(), "~d  detach") })
}

// DEV-17, DEV-27: the terminal here never answers, so it counts the questions it is asked.
func TestReattachingRepaintsAndAsksNothingTwice(t *testing.T) {
	t.Parallel()
	var net network
	term := net.behind(t, true).open()
	ask := `printf '\033[6n\033[c'; echo asked-$((n+=1))` + "\r"
	term.Type(ask)
	term.Expect(`asked-1`)
	net.Cut()
	term.Expect(`\x1b\[2J\x1b\[3J(?s:.*)asked-1(?s:.*)Output may be missing`)
	term.Type(ask)
	if term.Expect(`Ctrl-G y|printf`)[0] != "printf" {
		answer(term, "y")
	}
	term.Expect(`asked-2`)

	screen := term.Screen.String()
	repainted := screen[strings.LastIndex(screen, "\x1b[3J"):]
	if strings.Count(repainted, "asked-1") != 1 || strings.Count(repainted, "\x1b[6n\x1b[c") != 1 || strings.Count(screen, "\x1b[6n") != 2 {
		t.Errorf("the terminal got %q", screen)
	}
}

// With piped input, an answer would reach the person's own shell as if typed.
func TestNoQueryIsAskedWhoseAnswerCannotReachTheSession(t *testing.T) {
	t.Parallel()
	cmd := exec.Command("sh", "-c", `"$0" demo -- printf '<\033[6n\033]11;?\007\033[1m>' </dev/null`, testkit.Binary(t, "reference/cmd/bothy"))
	term := testkit.StartInTerminal(t, cmd, 80, 24)
	if shown := term.Expect(`<(.*)>`)[1]; shown != "\x1b[1m" {
		t.Errorf("the terminal got %q", shown)
	}
	term.ExitCode()
}

func TestTheWaitForALocalConfirmationIsExplained(t *testing.T) {
	t.Parallel()
	agreed := make(chan struct{})
	f := startWith(t, demo.Options{Host: func(o *host.Options) {
		o.Config.RequireLocalConfirm = true
		o.Confirm = func(ctx context.Context, _ local.Request) bool {
			select {
			case <-agreed:
			case <-ctx.Done():
			}
			return ctx.Err() == nil
		}
	}})
	f.run("enrol", f.invitation())
	term := testkit.StartInTerminal(t, f.command("open", "demo"), 80, 24)
	term.Expect("Waiting for someone on the host")
	close(agreed)
	term.Expect("prompt>")
}

type slowReader struct{ io.Reader }

func (r slowReader) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	time.Sleep(time.Duration(n) * time.Microsecond) // 1 MB/s
	return n, err
}

// What follows Ctrl-C was queued somewhere, so its length bounds the memory on the whole path.
func TestCtrlCEndsAFloodForASlowReader(t *testing.T) {
	t.Parallel()
	const maxQueued = 4 << 20
	f := enrolled(t, nil)
	term := f.open(func(r io.Reader) io.Reader { return slowReader{r} })
	term.Type("yes\r")
	testkit.Eventually(t, "a flood", func() bool { return len(term.Screen.String()) > 1<<20 })
	before := len(term.Screen.String())
	term.Type("\x03")
	testkit.Eventually(t, "the prompt", func() bool { return strings.HasSuffix(term.Screen.String(), "prompt>") })
	screen := term.Screen.String()
	t.Logf("%d bytes followed Ctrl-C", len(screen)-before)
	if len(screen)-before > maxQueued || strings.Contains(screen, "Attaching again") {
		t.Errorf("too much was queued, or the session was detached")
	}
}

func TestAServerUnderAPath(t *testing.T) {
	t.Parallel()
	for _, path := range []string{"/term", "/term/"} {
		term := enrolled(t, func(cfg *config.Config) { cfg.Server.PublicURL += path }).open()
		if term.Type("exit 3\r"); term.ExitCode() != 3 {
			t.Errorf("under %s the shell did not answer", path)
		}
	}
}

func TestThePassphraseIsAskedForUnseen(t *testing.T) {
	t.Parallel()
	f := start(t, nil)
	f.env = f.env[:1]
	term := testkit.StartInTerminal(t, f.command("enrol", f.invitation()), 80, 24)
	for _, prompt := range []string{"New passphrase", "again"} {
		term.Expect(prompt)
		term.Type(passphrase + "\r")
	}
	term.Expect("Logged in")

	term = testkit.StartInTerminal(t, f.command("open", "demo"), 80, 24)
	term.Expect("Passphrase")
	term.Type("wrong\r")
	term.Expect("Wrong passphrase(?s:.*)Passphrase")
	term.Type(passphrase + "\r")
	term.Expect("prompt>")
	if strings.Contains(term.Screen.String(), passphrase) {
		t.Error("the passphrase was shown")
	}

	term = testkit.StartInTerminal(t, f.command("open", "demo"), 80, 24)
	term.Expect("Passphrase")
	if term.Type("\x03"); term.ExitCode() != 255 || !term.Restored() {
		t.Error("Ctrl-C at the prompt left the terminal changed, or counted as success")
	}
}

func withAndWithoutResume(t *testing.T, test func(*testing.T, *fixture)) {
	t.Parallel()
	for name, base := range map[string]bool{"resume": false, "base": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, enrolledWith(t, nil, base))
		})
	}
}

// The paste is more than the sockets and the relay hold, and the program reads none of it.
func TestAnEscapeOvertakesAStuckPaste(t *testing.T) {
	withAndWithoutResume(t, escapeOvertakesAStuckPaste)
}

func escapeOvertakesAStuckPaste(t *testing.T, f *fixture) {
	term := f.open()
	term.Type("stty raw -echo; echo stuck-$((6*7)); sleep 999\r")
	term.Expect("stuck-42")
	typed := make(chan struct{})
	go func() {
		defer close(typed)
		term.Type(strings.Repeat("x", 12<<20) + "\r~.")
	}()
	term.Expect(`(?s)some input was not sent.*is closed`)
	if <-typed; term.ExitCode() != 0 || !strings.Contains(f.run("sessions", "--all"), "client_closed") {
		t.Error("the session was not closed")
	}
}

// FRM-6
func TestAPasteArrivesWholeBeforeADetach(t *testing.T) {
	withAndWithoutResume(t, pasteArrivesWholeBeforeADetach)
}

func pasteArrivesWholeBeforeADetach(t *testing.T, f *fixture) {
	term, file := f.open(), t.TempDir()+"/pasted"
	term.Type("stty raw -echo; echo ready-$((6*7)); cat >" + file + "\r")
	term.Expect("ready-42")
	var paste strings.Builder
	for n := range 10_000 {
		fmt.Fprint(&paste, n, "\r")
	}
	term.Type(paste.String() + "~d")
	term.Expect("Detached")
	testkit.Eventually(t, "the whole paste", func() bool {
		got, _ := os.ReadFile(file)
		return string(got) == paste.String()
	})
}

// Opening a FIFO heeds no context.
func TestASignalEndsACommandThatIsStuck(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	testkit.Check(t, syscall.Mkfifo(dir+"/fifo", 0o600))
	stuck := func(home string) *testkit.Process {
		p := testkit.Start(t, bothy(t, "login", "http://127.0.0.1:1", "--step-up-key", "--home", home, "--passphrase-file", dir+"/fifo"), &testkit.Buffer{})
		testkit.Eventually(t, "the command to begin", func() bool {
			_, err := os.Stat(home + "/device.json")
			return err == nil
		})
		return p
	}
	once, again := stuck(t.TempDir()), stuck(t.TempDir())
	_ = once.Process.Signal(syscall.SIGTERM)
	testkit.Eventually(t, "the command to end at a further signal", func() bool {
		_ = again.Process.Signal(syscall.SIGTERM)
		return again.Exited()
	})
	testkit.Eventually(t, "the command to end by itself", once.Exited)
	if killed, left := again.ProcessState.ExitCode(), once.ProcessState.ExitCode(); killed != -1 || left != 143 {
		t.Errorf("the exit codes are %d and %d", killed, left)
	}
}
