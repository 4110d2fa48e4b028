package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"bothy.example/terminal/internal/testkit"
)

const answerHello = `read line; echo '{"id":1,"result":{"version":1,"role":"device","name":"sh","variant":"native"}}'; `

func TestABrokenAdapterGetsOneMessage(t *testing.T) {
	for name, c := range map[string]struct{ script, timeout, text string }{
		"exits at once":     {"echo no such library >&2; exit 3", "1m", "ended (exit status 3) before the run was over\nIts last output:\n  no such library"},
		"exits later":       {answerHello + "read line", "1m", "ended (exit status 0)"},
		"echoes":            {"cat", "1m", "sent the runner's request back"},
		"prints noise":      {`printf 'Building \033[1m...\n'; cat`, "1m", `sent "Building \x1b[1m...", which is not a JSON object`},
		"floods":            {"yes", "1m", "not a JSON object"},
		"never ends a line": {"cat /dev/zero", "1m", "a line of more than 8 MiB"},
		"logs JSON":         {`echo '{"level":"info"}'; cat`, "1m", `has no "id"`},
		"makes up an id":    {`echo '{"id":99,"result":{}}'; cat`, "1m", "no request with that id"},
		"is a host":         {strings.Replace(answerHello, "device", "host", 1) + "sleep 600", "1m", `has the role "host"`},
		"is newer":          {strings.Replace(answerHello, `"version":1`, `"version":2`, 1) + "sleep 600", "1m", "speaks version 2"},
		"is a console":      {strings.Replace(answerHello, "native", "cookie", 1) + "cat >/dev/null", "1m", "use --serve or --proxy"},
		"hangs at once":     {"sleep 600", "200ms", "did not answer hello within 200ms"},
		"hangs in a case":   {answerHello + "sleep 600", "3s", "stopped answering during vector/prologue/"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			report := filepath.Join(t.TempDir(), "report.xml")
			out := expect(t, 2, []string{"device", "--timeout", c.timeout, "--junit", report, "--", "sh", "-c", c.script}, c.text)
			if strings.Count(out, "the adapter") != 1+strings.Count(out, "the adapter protocol") || !strings.Contains(read(t, report), "<error") {
				t.Errorf("want one message, also in the report:\n%s", out)
			}
		})
	}
}

// Without the runner's memory of what was never answered, each of several hundred cases would fail on its own timeout.
func TestAnAdapterThatAnswersOnlyHello(t *testing.T) {
	const script = `sed -unE 's/.*"id":([0-9]+),"op":"hello","role":("[a-z]+").*/{"id":\1,"result":{"version":1,"role":\2,"variant":"native"}}/p'`
	for role := range liveCases {
		t.Run(role, func(t *testing.T) {
			t.Parallel()
			out, _ := exec.CommandContext(t.Context(), runner(t), role, "--timeout", "3s", "-v", "--", "sh", "-c", script).CombinedOutput()
			if n := strings.Count(string(out), "\nfailed "); n > 16 || !strings.Contains(string(out), "NOT CONFORMING") {
				t.Errorf("%d cases failed, or there is no verdict:\n%s", n, out)
			}
		})
	}
}

func TestAnAdapterThatCannotStart(t *testing.T) {
	t.Parallel()
	expect(t, 2, []string{"host", "--", filepath.Join(t.TempDir(), "absent")}, "cannot be started")
	expect(t, 2, []string{"device", "--listen", "--", "false"}, "ended (exit status 1) before it dialled")
	expect(t, 2, []string{"device", "--listen", "--timeout", "200ms", "--", "sleep", "600"}, "did not dial ws://127.0.0.1:")
}

func TestTheAdaptersChildrenAreEnded(t *testing.T) {
	t.Parallel()
	file := filepath.Join(t.TempDir(), "pid")
	expect(t, 2, []string{"device", "--", "sh", "-c", `sleep 600 & echo $! >"$0"; echo noise; wait`, file})
	testkit.Eventually(t, "the child to end", func() bool {
		command, _ := os.ReadFile("/proc/" + strings.TrimSpace(read(t, file)) + "/cmdline")
		return len(command) == 0
	})
}
