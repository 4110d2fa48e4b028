//go:build linux

package cli_test

import (
	"fmt"
	"io"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"bothy.example/terminal/internal/stream"
	"bothy.example/terminal/internal/testkit"
)

func numbered(size int, end string) string {
	var text strings.Builder
	for n := 0; text.Len() < size; n++ {
		fmt.Fprintf(&text, "%08d%s", n, end)
	}
	return text.String()
}

func contents(file string) string {
	text, _ := os.ReadFile(file)
	return string(text)
}

// down cuts the device's link, and returns when the screen says so.
func (n *network) down(term *testkit.Terminal) {
	n.cut(badGateway)
	term.Expect("Attaching again|No link")
}

// RES-12
func TestAPasteAcrossACutArrivesWhole(t *testing.T) {
	t.Parallel()
	var net network
	term, file, paste := net.behind(t, false).open(), t.TempDir()+"/pasted", numbered(585_000, "\r")
	term.Type("stty raw -echo; echo ready-$((6*7)); head -c 585000 >" + file + "; echo whole-$((6*7))\r")
	term.Expect("ready-42")
	net.Slow(0, 100_000)
	term.Type(paste)
	testkit.Eventually(t, "a part of the paste", func() bool { return len(contents(file)) > 0 })
	net.BlackHole("device")
	if net.cut(working); len(contents(file)) == len(paste) {
		t.Fatal("the cut came too late")
	}
	net.Slow(0, 0)
	if term.Expect("whole-42"); contents(file) != paste {
		t.Error("the paste has changed")
	}
}

// RES-14
func TestAResumeLeavesScreenAndScrollbackUntouched(t *testing.T) {
	t.Parallel()
	var net network
	term, dir := net.behind(t, false).open(), t.TempDir()
	command := "seq 80; printf half; until [ -e " + dir + "/go ]; do sleep .05; done; echo; seq 81 160"
	term.Type(command + "\r")
	term.Expect(`80\r\nhalf`)
	net.down(term)
	testkit.Check(t, os.WriteFile(dir+"/go", nil, 0o600))
	net.cut(working)
	term.Expect(`160\r\n(?s:.*)prompt>`)
	want := "prompt>" + command + "\r\n"
	for n := 1; n <= 160; n++ {
		if want += fmt.Sprint(n, "\r\n"); n == 80 {
			want += "half\r\n"
		}
	}
	want = testkit.Render(t, want+"prompt>", 132, 50)
	testkit.Eventually(t, "the screen of an unbroken link", func() bool { return testkit.Render(t, term.Screen.String(), 132, 50) == want })
}

func TestAFullScreenProgramRedrawsWhatTheStatusLineCovered(t *testing.T) {
	t.Parallel()
	var net network
	term := net.behind(t, false).open()
	term.Type(`sh -c 'trap "echo drawn \$(stty size)" WINCH; printf "\033[?1049hon\n"; while :; do sleep .05; done'` + "\r")
	term.Expect(`\x1b\[\?1049hon`)
	net.down(term)
	net.cut(working)
	term.Expect("drawn 50 132")
}

// RES-15, RES-19, RES-20
func TestADeadLinkShowsAndKeysWaitUnseen(t *testing.T) {
	t.Parallel()
	var net network
	term := net.behind(t, false).open()
	net.set(blackHole, false)
	net.BlackHole("device")
	began := time.Now()
	term.Type("echo kept-")
	term.Expect("Attaching again.* 10 bytes waiting")
	t.Logf("shown after %v", time.Since(began))
	term.Type("$((6*7))\r")
	if term.Expect("19 bytes waiting"); strings.Contains(term.Screen.String(), "kept") {
		t.Error("the keys show")
	}
	net.set(working, false)
	began = time.Now()
	if term.Expect(`kept-42|Ctrl-G y`)[0] != "kept-42" { // on a slow machine the keys have waited long
		answer(term, "y")
		term.Expect("kept-42")
	}
	t.Logf("back after %v", time.Since(began))
}

// RES-16
func TestInputThatHasWaitedLongIsSentOnlyWhenThePersonSaysSo(t *testing.T) {
	t.Parallel()
	var net network
	f := net.behind(t, false)
	sends, discards := f.open(), f.open()
	script, input, output := f.piped()
	net.down(sends)
	discards.Expect("Attaching again")
	for _, term := range []*testkit.Terminal{sends, discards} {
		term.Type("echo old-$((6*7))\r")
		term.Expect("18 bytes waiting")
	}
	fmt.Fprint(input, "exit 4\n")
	time.Sleep(stream.MaxWait)
	net.cut(working)

	sends.Expect("18 bytes waiting. Ctrl-G y sends")
	sends.Type("#y\ryes\rn\r")
	sends.Expect("27 bytes waiting")
	time.Sleep(time.Second)
	sends.Type("\x07y is pasted\x15")
	if sends.Expect("40 bytes waiting"); strings.Contains(sends.Screen.String(), "old") {
		t.Error("typing or pasting answered the question")
	}
	answer(sends, "y")
	sends.Expect("old-42")

	discards.Expect("Ctrl-G n discards")
	answer(discards, "n")
	time.Sleep(100 * time.Millisecond) // keys that come in one read with an answer make it none
	discards.Type("echo new-$((6*7))\r")
	if discards.Expect("new-42"); strings.Contains(discards.Screen.String(), "old") {
		t.Error("what was discarded was sent")
	}
	if code := script.ExitCode(); code != 4 {
		t.Errorf("the script ended with %d: %s", code, output)
	}
}

// RES-17
func TestHalfACommandIsNotCompletedInDoubt(t *testing.T) {
	t.Parallel()
	var net network
	term := net.behind(t, true).open()
	term.Type("echo build/")
	term.Expect("echo build/")
	net.down(term)
	term.Type("cache-$((6*7))\r")
	term.Expect("15 bytes waiting")
	net.cut(working)
	term.Expect(`\x1b\[3J(?s:.*)Input may have been lost.*Ctrl-G y sends`)
	if strings.Contains(term.Screen.String(), "cache") {
		t.Error("the rest was sent without asking")
	}
	answer(term, "y")
	term.Expect("build/cache-42")

	// With nothing waiting, a person who has had time to read is not asked.
	net.cut(working)
	term.Expect(`\x1b\[3J(?s:.*)Input may have been lost`)
	time.Sleep(4 * time.Second)
	term.Type("echo later-$((6*7))\r")
	term.Expect("later-42")
}

// RES-8, RES-14, RES-17
func TestAnotherTerminalInBetweenBringsDoubtAndAGap(t *testing.T) {
	t.Parallel()
	var net network
	f := net.behind(t, false)
	term := f.open()
	testkit.Check(t, term.Process.Process.Signal(syscall.SIGSTOP))
	net.cut(working)
	other := testkit.StartInTerminal(t, f.command("attach"), 80, 24)
	other.Expect("prompt>")
	other.Type("~d")
	other.ExitCode()
	testkit.Check(t, term.Process.Process.Signal(syscall.SIGCONT))
	term.Expect(`\x1b\[3J(?s:.*)prompt>(?s:.*)Input may have been lost: check the line. Output may be missing`)
}

// RES-24
func TestTheEndOfAProgramWaitsForTheLink(t *testing.T) {
	t.Parallel()
	var net network
	f := net.behind(t, false)
	term, dir := f.open(), t.TempDir()
	term.Type("echo pid=$$; until [ -e " + dir + "/go ]; do sleep .05; done; echo RESULT-$((6*7)); exit 3\r")
	pid := term.Expect(`pid=(\d+)\r`)[1]
	net.down(term)
	testkit.Check(t, os.WriteFile(dir+"/go", nil, 0o600))
	testkit.Eventually(t, "the program to end", func() bool { return contents("/proc/"+pid+"/cmdline") == "" })
	net.cut(working)
	if term.Expect("RESULT-42"); term.ExitCode() != 3 {
		t.Error("the exit code is lost")
	}
	testkit.Eventually(t, "the session to end", func() bool { return strings.Contains(f.run("sessions", "--all"), "process_exited") })
}

// RES-27
func TestACloseSaysWhetherItIsConfirmed(t *testing.T) {
	t.Parallel()
	var net network
	f := net.behind(t, false)
	term := f.open()
	net.BlackHole("device")
	term.Type("~.")
	if term.Expect("The session is closed"); term.ExitCode() != 0 || !strings.Contains(f.run("sessions", "--all"), "client_closed") {
		t.Error("the route did not close the session")
	}

	term = f.open()
	net.down(term)
	term.Type("unsent\r~.")
	term.Expect(`(?s)some input was not sent.*not confirmed.*may still be running`)
	if term.ExitCode() != 255 || strings.Contains(term.Transcript(), "is closed") {
		t.Error("the close counts as done")
	}
}

// RES-15
func TestAnEscapeWorksBehindMoreInputThanCanWait(t *testing.T) {
	t.Parallel()
	var net network
	term := net.behind(t, false).open()
	net.down(term)
	term.Type(strings.Repeat("x", 17<<20) + "\r~d")
	term.Expect(`(?s)past 16 MiB was dropped.*Detached`)
}

// TRM-3
func TestTheTerminalsFactsReachTheProgram(t *testing.T) {
	t.Parallel()
	f := enrolled(t, nil)
	f.env = append(f.env, "TERM=vt100", "COLORTERM=24bit", "LC_TIME=POSIX")
	term := f.open()
	term.Type("echo \"<$TERM $COLORTERM $LC_TIME>\"\r")
	term.Expect("<vt100 24bit POSIX>")
}

// piped opens a session between pipes, and returns when the prompt is there.
func (f *fixture) piped() (script *testkit.Process, input io.Writer, output *testkit.Buffer) {
	cmd, output := f.command("open", "demo"), &testkit.Buffer{}
	input, err := cmd.StdinPipe()
	testkit.Check(f.t, err)
	cmd.Stdout = output
	var log testkit.Buffer
	script = testkit.Start(f.t, cmd, &log)
	testkit.Eventually(f.t, "the prompt", func() bool { return strings.Contains(output.String(), "prompt>") })
	return script, input, output
}

func TestPipesResume(t *testing.T) {
	t.Parallel()
	var net network
	script, input, output := net.behind(t, false).piped()
	fmt.Fprint(input, "stty raw -echo; echo ready-$((6*7)); head -c 900000; exit 5\n")
	testkit.Eventually(t, "the program", func() bool { return strings.Contains(output.String(), "ready-42\n") })
	text := numbered(900_000, "\n")
	for third := range 3 {
		fmt.Fprint(input, text[third*300_000:][:300_000])
		testkit.Eventually(t, "more output", func() bool { return len(output.String()) > third*300_000+1000 })
		net.cut(working)
	}
	code := script.ExitCode()
	if _, got, _ := strings.Cut(output.String(), "ready-42\n"); code != 5 || got != text {
		t.Errorf("exit code %d, and %d of %d bytes", code, len(got), len(text))
	}
}

// RES-14, RES-17
func TestPipesFailRatherThanLoseOrRepeat(t *testing.T) {
	t.Parallel()
	for want, typed := range map[string]string{"the output is incomplete": "", "the connection broke": "echo sent-$((6*7))\n"} {
		var net network
		script, input, output := net.behind(t, true).piped()
		fmt.Fprint(input, typed)
		testkit.Eventually(t, "the input", func() bool { return typed == "" || strings.Contains(output.String(), "sent-42\r\nprompt>") })
		before := output.String()
		net.cut(working)
		if code, said := script.ExitCode(), fmt.Sprint(script.Stderr); code != 255 || output.String() != before || !strings.Contains(said, want) {
			t.Errorf("exit code %d, output %q, and %q", code, output, said)
		}
	}
}
