package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"bothy.example/terminal/internal/testkit"
)

// stubborn is the end of an adapter that stays when its input ends. It notes the ID of its child in the file $0.
const stubborn = `sleep 600 & echo $! >"$0"; wait`

// startRunner returns once the adapter has noted a process, and gives a function that waits for the end of that.
func startRunner(t *testing.T, cmd *exec.Cmd, script string) (p *testkit.Process, awaitAdapter func()) {
	file := filepath.Join(t.TempDir(), "pid")
	cmd.Args = append(cmd.Args, "--timeout", "10m", "--", "sh", "-c", script, file)
	p = testkit.Start(t, cmd, new(testkit.Buffer))
	var pid int
	testkit.Eventually(t, "the adapter to start", func() bool {
		text, _ := os.ReadFile(file)
		pid, _ = strconv.Atoi(strings.TrimSpace(string(text)))
		return pid > 0
	})
	child, _ := os.FindProcess(pid) // which cannot fail on Linux
	t.Cleanup(func() { _ = child.Kill() })
	return p, func() {
		testkit.Eventually(t, "the adapter to end", func() bool {
			command, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/cmdline")
			return len(command) == 0
		})
	}
}

// withDefaults starts the runner as from a terminal, even if the tests run under nohup.
func withDefaults(t *testing.T, args ...string) *exec.Cmd {
	return exec.Command("env", append([]string{"--default-signal", runner(t)}, args...)...)
}

func TestASignalEndsTheAdapter(t *testing.T) {
	t.Parallel()
	for _, signal := range []syscall.Signal{syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM, syscall.SIGKILL} {
		for _, listen := range []string{"--listen=false", "--listen=true"} {
			t.Run(signal.String()+listen, func(t *testing.T) {
				t.Parallel()
				script, want := stubborn, 2
				if signal == syscall.SIGKILL { // the kernel then tells the adapter, but not its children
					script, want = `echo $$ >"$0"; exec sleep 600`, -1
				}
				p, awaitAdapter := startRunner(t, withDefaults(t, "device", listen), script)
				if code := p.Stop(signal); code != want {
					t.Errorf("exit code %d, want %d", code, want)
				}
				awaitAdapter()
			})
		}
	}
}

func TestNohupKeepsTheRunGoing(t *testing.T) {
	t.Parallel()
	script := `echo $$ >"$0"; kill -HUP $PPID; exec ` + quote(reference(t))
	p, _ := startRunner(t, exec.Command("nohup", runner(t), "device", "--run", "^vector/cek"), script)
	if code := p.ExitCode(); code != 0 {
		t.Errorf("exit code %d", code)
	}
}

func TestAClosedOutputEndsTheAdapter(t *testing.T) {
	t.Parallel()
	for _, stream := range []string{"stdout", "stderr"} {
		t.Run(stream, func(t *testing.T) {
			t.Parallel()
			r, w, err := os.Pipe()
			testkit.Check(t, err)
			r.Close()
			defer w.Close()
			cmd, want := withDefaults(t, "device", "-v", "--run", "^vector/cek"), 2
			if stream == "stdout" {
				cmd.Stdout = w
			} else {
				cmd.Stderr, want = w, 0 // only the adapter's log is lost
			}
			p, awaitAdapter := startRunner(t, cmd, `sleep 600 >&- 2>&- & echo $! >"$0"; echo log >&2; exec `+quote(reference(t)))
			if code := p.ExitCode(); code != want {
				t.Errorf("exit code %d, want %d", code, want)
			}
			awaitAdapter()
		})
	}
}
