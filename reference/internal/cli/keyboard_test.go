//go:build linux

package cli_test

import (
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"bothy.example/terminal/internal/testkit"
	"bothy.example/terminal/reference/internal/cli/tty"
	"bothy.example/terminal/reference/internal/server/config"
)

// fromBash runs bothy from the person's own shell, and returns its process ID.
func (f *fixture) fromBash(args string) (*testkit.Terminal, int) {
	f.t.Helper()
	bash := exec.Command("bash", "--norc", "--noprofile")
	bash.Env = append(f.command().Env, "PS1=local>", "HISTFILE=", "BOTHY="+testkit.Binary(f.t, "reference/cmd/bothy"))
	term := testkit.StartInTerminal(f.t, bash, 132, 50)
	f.t.Cleanup(func() { _ = bash.Process.Kill() }) // it ignores SIGTERM
	term.Expect("local>")
	term.Type(`sh -c 'echo pid=$$; exec "$BOTHY" ` + args + "'\r")
	pid, _ := strconv.Atoi(term.Expect(`pid=(\d+)\r`)[1])
	return term, pid
}

// typeBlind types as a person who goes on for a while without looking.
func typeBlind(term *testkit.Terminal, line string, until func() bool) {
	for after := 0; after < 4; time.Sleep(100 * time.Millisecond) {
		if term.Type(line); until() {
			after++
		}
	}
}

// answer answers the question about input that waits, after the pause that sets it apart from a paste.
func answer(term *testkit.Terminal, letter string) {
	time.Sleep(3 * tty.PasteGap)
	term.Type("\x07")
	time.Sleep(10 * time.Millisecond)
	term.Type(letter)
}

func TestNothingTypedForTheHostReachesTheLocalShell(t *testing.T) {
	t.Parallel()
	const command = "echo leaked-$((6*7))\r"
	type scene struct {
		*fixture
		net  *network
		term *testkit.Terminal
		pid  int
	}
	lose := func(s scene) {
		s.net.cut(badGateway)
		s.term.Expect("Attaching again")
		s.term.Type(strings.Repeat(command, 4))
	}
	signalled := func(signals ...syscall.Signal) func(scene) {
		return func(s scene) {
			lose(s)
			for i, signal := range signals {
				for range 15 * i { // a second signal counts after a second
					s.term.Type(command)
					time.Sleep(100 * time.Millisecond)
				}
				time.Sleep(100 * time.Millisecond)
				_ = syscall.Kill(s.pid, signal)
			}
		}
	}
	for name, end := range map[string]func(scene){
		"the session ends meanwhile": func(s scene) {
			sessions, err := s.Client.Sessions(s.t.Context(), nil)
			testkit.Check(s.t, err)
			lose(s)
			s.net.set(working, true)
			s.net.Cut()
			s.Client.Close()
			_, _ = s.Client.CloseSession(s.t.Context(), sessions[0].ID, "test")
		},
		"revoked while typing": func(s scene) {
			done := make(chan error, 1)
			go func() { done <- s.command("hosts", "disable", "demo").Run() }()
			typeBlind(s.term, command, func() bool { return len(done) > 0 })
		},
		"a paste that ends the program": func(s scene) { s.term.Type("exec true\r" + strings.Repeat(command, 20_000)) },
		"a paste behind a detach":       func(s scene) { s.term.Type("~d" + strings.Repeat(command, 20_000)) },
		"Ctrl-C":                        func(s scene) { lose(s); s.term.Type("\x03" + strings.Repeat(command, 1000)) },
		"a detach without a link":       func(s scene) { lose(s); s.term.Type("~d") },
		"SIGTERM":                       signalled(syscall.SIGTERM),
		"SIGQUIT":                       signalled(syscall.SIGQUIT),
		"two signals":                   signalled(syscall.SIGHUP, syscall.SIGTERM),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var net network
			f := enrolled(t, net.inFront(t))
			term, pid := f.fromBash("open demo")
			term.Expect("prompt>")
			term.Type("stty -echo; echo ready-$((6*7))\r")
			term.Expect("ready-42")
			end(scene{f, &net, term, pid})
			term.Expect("local>")
			term.Type("echo done-$((6*7))\r")
			term.Expect("done-42")
			if _, local, _ := strings.Cut(term.Screen.String(), "ready-42"); strings.Contains(local[strings.Index(local, "local>"):], "leaked") {
				t.Errorf("the local shell got it: %.300q", local[strings.Index(local, "local>"):])
			}
		})
	}
}

func TestWhatIsTypedAheadIsForTheHostAlone(t *testing.T) {
	t.Parallel()
	var net network
	f := enrolled(t, net.inFront(t))
	net.cut(blackHole)
	term, _ := f.fromBash("open demo")
	net.await(t, 1)
	term.Type("echo leaked-$((6*7))\r")
	net.cut(working)
	term.Expect("cannot be reached(?s:.*)local>")
	term.Type("echo done-$((6*7))\r")
	if term.Expect("done-42"); strings.Contains(term.Screen.String(), "leaked-42") {
		t.Error("the local shell ran it")
	}

	term = testkit.StartInTerminal(t, f.command("open", "demo"), 80, 24)
	term.Type("echo ahead-$((6*7))\r")
	term.Expect("ahead-42")
}

func TestRawModeHoldsBetweenAttachments(t *testing.T) {
	t.Parallel()
	var net network
	term := enrolled(t, net.inFront(t)).open()
	net.cut(badGateway)
	term.Expect("Attaching again")
	term.Type("hunter2\r")
	net.await(t, 2)
	if term.Restored() || strings.Contains(term.Screen.String(), "hunter2") {
		t.Error("the terminal echoes")
	}
	if term.Type("\x03"); term.ExitCode() != 130 || !term.Restored() {
		t.Error("Ctrl-C did not stop the attempts as SIGINT does")
	}
}

// RES-14, RES-17
func TestAWarningOfLostInputOutlivesRepaints(t *testing.T) {
	t.Parallel()
	var net network
	term := net.behind(t, true).open()
	term.Type("echo sent-$((6*7))\r")
	term.Expect("sent-42")
	for range 2 {
		net.cut(working)
		term.Expect(`\x1b\[3J(?s:.*)sent-42(?s:.*)Input may have been lost: check the line. Output may be missing`)
	}
	term.Type("~d")
	term.Expect(`(?s)WARNING: input .* may have been lost.*WARNING: output .* may be missing.*Detached`)
}

// FRM-6
func TestAPasteOfAMebibyteWaitsForTheProgram(t *testing.T) {
	t.Parallel()
	for _, escape := range []string{"~", "none"} {
		dir := t.TempDir()
		term := testkit.StartInTerminal(t, enrolled(t, nil).command("open", "demo", "--escape", escape), 80, 24)
		term.Expect("prompt>")
		term.Type("cd " + dir + "; stty raw -echo; echo ready-$((6*7)); until [ -e go ]; do sleep .05; done; cat >pasted\r")
		term.Expect("ready-42")
		var paste strings.Builder
		for n := 0; paste.Len() < 4<<20; n++ {
			fmt.Fprint(&paste, n, "\r")
		}
		typed := make(chan bool, 1)
		go func() { term.Type(paste.String()); typed <- true }()
		testkit.Eventually(t, "the paste to be taken", func() bool { return len(typed) > 0 })
		testkit.Check(t, os.WriteFile(dir+"/go", nil, 0o600))
		testkit.Eventually(t, "the whole paste", func() bool {
			got, _ := os.ReadFile(dir + "/pasted")
			return string(got) == paste.String()
		})
	}
}

// Past the quick window each attach needs a step-up, and the server asks for that before it looks at the host.
func TestAHostThatIsAwayIsAwaitedAndThePassphraseAskedOnce(t *testing.T) {
	t.Parallel()
	var net network
	f := enrolled(t, func(cfg *config.Config) {
		net.inFront(t)(cfg)
		cfg.Terminal.QuickReattachWindow = time.Millisecond
	})
	f.env = f.env[:1]
	term := testkit.StartInTerminal(t, f.command("open", "demo"), 80, 24)
	term.Expect("Passphrase")
	term.Type(passphrase + "\r")
	term.Expect("prompt>")

	net.set(working, true)
	net.Cut()
	term.Expect("host is not connected")
	for _, command := range [][]string{{"open", "demo"}, {"attach"}} {
		other := testkit.StartInTerminal(t, f.command(command...), 80, 24)
		other.Expect("host_unavailable")
	}
	net.set(working, false)
	typeBlind(term, ": blind\r", func() bool { return strings.Contains(term.Screen.String(), "Stop typing") })
	term.Expect("Passphrase")
	term.Type(passphrase + "\r")
	if term.Expect(`: blind|Ctrl-G y`)[0] != ": blind" { // on a slow machine the keys have waited long
		answer(term, "y")
		term.Expect(": blind") // keys that come in one read with an answer make it none
	}
	term.Type("echo back-$((6*7))\r")
	term.Expect("back-42")
	screen := term.Screen.String()
	if before, _, _ := strings.Cut(screen, "\x1b[?1049l"); strings.Count(screen, "Passphrase") != 2 || strings.Contains(before, "blind") || strings.Contains(screen, passphrase) {
		t.Errorf("the terminal got %q", screen)
	}
}

// A request that the black hole has swallowed lasts longer than a test waits.
func TestAttachingGoesOnThroughEveryFailureOfTheNetwork(t *testing.T) {
	t.Parallel()
	for name, meets := range map[string]condition{"closing": closing, "babbling": babbling, "502": badGateway, "black hole": blackHole} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var net network
			term := enrolled(t, net.inFront(t)).open()
			net.cut(meets)
			net.await(t, 3)
			net.set(working, false)
			began := time.Now()
			term.Type("echo back-$((6*7))\r")
			term.Expect("back-42")
			t.Logf("back after %v", time.Since(began))
		})
	}
}
