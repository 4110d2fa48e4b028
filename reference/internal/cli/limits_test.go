//go:build linux

package cli_test

import (
	"regexp"
	"strings"
	"testing"

	"bothy.example/terminal/internal/testkit"
)

func (f *fixture) expect(pattern string, args ...string) {
	f.t.Helper()
	if out, _ := f.command(args...).CombinedOutput(); !regexp.MustCompile(pattern).Match(out) {
		f.t.Errorf("bothy %v does not print %s:\n%s", args, pattern, out)
	}
}

func (f *fixture) inTerminal(args ...string) *testkit.Terminal {
	return testkit.StartInTerminal(f.t, f.command(args...), 132, 50)
}

// LIM-9, LIM-10, LIM-12, LIM-13
func TestLimitsNamesAndQuestions(t *testing.T) {
	t.Parallel()
	f := enrolled(t, nil)
	f.expect(`--idle may be at most 7d`, "hosts", "limits", "demo", "--idle", "8d")
	f.expect(`idle +7d +7d +30m +7d\ndetach +2d +2d `, "hosts", "limits", "demo", "--long-jobs", "--detach", "2D")
	f.expect(`7d without input or output, 2d detached, 30d in all`, "hosts", "show", "demo")

	term := f.inTerminal("open", "demo", "--name", "Night build")
	term.Expect(`prompt>`)
	term.Type("kept=42\r")
	testkit.Eventually(t, "the deadline in the list of escapes", func() bool {
		term.Type("~?")
		term.Expect("type the character itself")
		return strings.Contains(term.Screen.String(), "This session ends in 7d (idle limit), and at the latest in 30d (longest duration).")
	})
	term.Type("~d")
	term.Expect(`ends in 2d \(detach limit\)`)
	f.expect(`detached .* Night build +\S.* in 2d \(detach limit\)`, "sessions")
	f.expect(`named "Night build" already`, "open", "demo", "--name", "night BUILD")

	other := f.open()
	f.expect(`name one of these sessions: \w+ "Night build"`, "attach", "demo")
	id := regexp.MustCompile(`(\w{8}) .* active`).FindStringSubmatch(f.run("sessions"))[1]
	f.run("sessions", "rename", "night build", id)
	f.expect(`name one of these sessions`, "sessions", "close", id)
	other.Type("exit\r")
	other.ExitCode()
	f.expect(`name: too long; it must be at most 64 characters\. `, "sessions", "rename", "demo", strings.Repeat("n", 65))
	f.expect(`is named nightly`, "sessions", "rename", "demo", "nightly")

	// A person is asked, and a script is only told.
	question := f.inTerminal("hosts", "disable", "demo")
	question.Expect(`(?s)This ends 1 session.*"nightly" of \S+ on demo, detached.*at once.*Go on\?`)
	if question.Type("no\r"); question.ExitCode() != 1 {
		t.Errorf("declining is no failure: %s", question.Screen.String())
	}
	f.expect(`(?s)"nightly" .* in [34]m \(longest duration\).*max +4m`, "hosts", "limits", "demo", "--max", "4m")

	term = f.inTerminal("attach", "nightly")
	term.Expect(`The session ends within [34] min \(longest duration\)`)
	term.Type("echo $kept-$kept\r")
	term.Expect("42-42")
	question = f.inTerminal("hosts", "disable", "demo")
	question.Expect(`Go on\?`)
	question.Type("yes\r")
	term.Expect("the host was disabled")
}

// LIM-6, LIM-10
func TestAnIdleSessionIsWarned(t *testing.T) {
	t.Parallel()
	f := enrolled(t, nil)
	f.run("hosts", "limits", "demo", "--idle", "4s", "--output-counts")
	term := f.open()
	term.Type("for i in 1 2 3 4 5; do sleep 1; echo tick$i; done\r")
	term.Expect("tick5")
	term.Expect(`The session ends within 1 min \(idle limit\)\. Any key keeps it`)
	term.Expect("idle for too long")
}

// LIM-13
func TestAPersonIsAskedWhenThePreviewFails(t *testing.T) {
	t.Parallel()
	var n network
	f := n.behind(t, false)
	n.set(badGateway, false)
	question := f.inTerminal("logout")
	question.Expect(`(?s)the server has not said which.*Go on\?`)
	question.Type("no\r")
	question.Expect("nothing was changed")
}

// LIM-9, EXE-18
func TestACommandIsWarnedOnlyOnceItFallsSilent(t *testing.T) {
	t.Parallel()
	f := withShell(t, nil, true)
	f.run("hosts", "limits", "demo", "--idle", "6s")
	term := f.inTerminal("exec", "-n", "demo", "for i in $(seq 40); do sleep .1; printf .; done; echo silent; exec sleep 60")
	term.Expect("silent")
	if before, _, _ := strings.Cut(term.Screen.String(), "silent"); strings.Contains(before, "ends within") {
		t.Errorf("a command that prints is warned: %s", before)
	}
	term.Expect(`The session ends within 1 min \(idle limit\)`)
	term.Expect(`idle for too long\. An owner can raise the host's limits`)
}
