//go:build linux

package cli_test

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"bothy.example/terminal/internal/testkit"
	"bothy.example/terminal/reference/internal/demo"
	"bothy.example/terminal/reference/internal/host"
	hostconfig "bothy.example/terminal/reference/internal/host/config"
	"bothy.example/terminal/reference/internal/server/config"
	"bothy.example/terminal/reference/protocol"
)

// withShell is enrolled, with a host that has a profile of the kind shell beside the fixture's.
func withShell(t *testing.T, server func(*config.Config), allowExec bool) *fixture {
	t.Helper()
	f := startWith(t, demo.Options{Server: server, Host: func(o *host.Options) {
		o.Config.Profiles[0].Name = "fixed"
		o.Config.Profiles = append(o.Config.Profiles, hostconfig.Profile{Name: "shell", DisplayName: "Shell", Kind: protocol.KindShell})
		o.Config.AllowExec = allowExec
	}})
	f.run("enrol", f.invitation())
	f.env = append(f.env, "PATH="+filepath.Dir(testkit.Binary(t, "reference/cmd/bothy"))+":"+os.Getenv("PATH"))
	return f
}

// script returns a line for a shell on the device, which runs in dir and has no terminal.
func (f *fixture) script(t *testing.T, dir, line string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), "bash", "-o", "pipefail", "-c", line)
	cmd.Dir, cmd.Env, cmd.SysProcAttr = dir, append(os.Environ(), f.env...), &syscall.SysProcAttr{Setsid: true}
	return cmd
}

type outcome struct {
	stdout, stderr string
	code           int
}

func outcomeOf(t *testing.T, cmd *exec.Cmd) outcome {
	t.Helper()
	var stdout, stderr strings.Builder
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		t.Fatal(err)
	}
	return outcome{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

func noise(size int) []byte {
	data := make([]byte, size)
	_, _ = rand.Read(data)
	return data
}

func TestExec(t *testing.T) {
	t.Parallel()
	for _, s := range []os.Signal{syscall.SIGHUP, syscall.SIGINT} {
		if signal.Ignored(s) { // bothy exec would inherit that, and keep to it
			signal.Notify(make(chan os.Signal, 1), s)
		}
	}
	f := withShell(t, nil, true)
	dir := t.TempDir()
	testkit.Check(t, os.MkdirAll(dir+"/dir/deep", 0o700))
	testkit.Check(t, os.WriteFile(dir+"/dir/deep/a b", noise(3<<20), 0o600))
	const git = "git -c user.name=a -c user.email=a@example.org -c init.defaultBranch=main -C dir "
	for _, c := range []struct {
		name, line string
		want       outcome
	}{
		{"rsync", `rsync -a -e 'bothy exec' dir/ demo:$PWD/synced/ && diff -r dir synced`, outcome{}},
		{"tar", `mkdir out && tar c dir | bothy exec demo tar x -C $PWD/out && diff -r dir out/dir`, outcome{}},
		{"git", git + `init -q && ` + git + `add . && ` + git + `commit -qm one && GIT_SSH_VARIANT=simple GIT_SSH_COMMAND='bothy exec' git clone -q demo:$PWD/dir clone && diff -r dir/deep clone/deep`, outcome{}},
		{"streams", `printf 'a\r\n~.\0\377' | bothy exec demo -- 'cat /dev/stdin; echo -n caf'$'\351' '>/dev/stderr; test -t 0 || exit 7'`, outcome{"a\r\n~.\x00\xff", "caf\xe9", 7}},
		{"closed output", `bothy exec demo yes | head -1`, outcome{"y\n", "", 128 + int(syscall.SIGPIPE)}},
		{"no input", `echo left | { bothy exec -n demo 'cat; (sleep 0.2; echo late) & sleep 1000 &'; cat; }`, outcome{"late\nleft\n", "", 0}},
		{"full disk", `bothy exec demo echo a >/dev/full`, outcome{"", "bothy: writing the command's output: write /dev/stdout: no space left on device\n", 255}},
		{"input that fails", `bothy exec demo "trap '' HUP; cat; touch $PWD/whole" <dir; echo $?; test ! -e whole`, outcome{"255\n", "bothy: reading the command's input: read /dev/stdin: is a directory\n", 0}},
		{"another kind", `bothy exec -p fixed demo true 2>&1 | grep -c 'kind shell.*profile_unknown'`, outcome{"1\n", "", 255}},
		{"too long", `bothy exec demo $(printf %065519d 0) 2>&1 | head -1`, outcome{"bothy: the command has 65519 bytes, and may have 65518\n", "", 2}},
		{"nohup", `trap '' HUP; mkfifo up; bothy exec demo "echo >$PWD/up; sleep 0.5; cat; echo fine" 0>/dev/null & read -t 60 <>up; kill -HUP $!; wait $!`, outcome{"fine\n", "", 0}},
		{"a flag of ssh", `rsync -e 'bothy exec' dir me@demo: 2>&1 | grep -c 'leave out -l and USER@' || true`, outcome{"1\n", "", 0}},
		{"a late flag", `bothy exec demo -n true 2>&1 | grep -c 'flags come before HOST'`, outcome{"1\n", "", 2}},
		{"on a PTY", `bothy open demo -- 'test -t 0 && echo' on a PTY\; exit 3 </dev/null`, outcome{"on a PTY\r\n", "", 3}},
	} {
		t.Run(c.name, func(t *testing.T) {
			if got := outcomeOf(t, f.script(t, dir, c.line)); got != c.want {
				t.Errorf("got %#v, want %#v", got, c.want)
			}
		})
	}

	t.Run("audit", func(t *testing.T) {
		if log := f.run("audit", "--json"); !strings.Contains(strings.ReplaceAll(log, " ", ""), `"exec":true`) || strings.Contains(log, "rsync") {
			t.Errorf("the audit should show that commands ran, and not which:\n%s", log)
		}
	})

	t.Run("signals", func(t *testing.T) {
		var log testkit.Buffer
		cmd := f.command("exec", "demo", `for s in HUP INT QUIT USR1 USR2 TERM; do trap "echo got $s" $s; done; echo ready; while :; do sleep 9; done 2>/dev/null`)
		cmd.Dir = dir // for the core of a sleep
		p := testkit.Start(t, cmd, &log)
		log.Expect(t, "ready")
		for name, s := range map[string]syscall.Signal{"HUP": syscall.SIGHUP, "INT": syscall.SIGINT, "USR1": syscall.SIGUSR1, "USR2": syscall.SIGUSR2, "TERM": syscall.SIGTERM} {
			testkit.Check(t, cmd.Process.Signal(s))
			testkit.Eventually(t, name, func() bool { return strings.Contains(log.String(), "got "+name) })
		}
		testkit.Eventually(t, "the end, for a signal that is repeated", func() bool { _ = cmd.Process.Signal(syscall.SIGTERM); return p.Exited() })
		if live := f.run("sessions"); p.ExitCode() != 128+int(syscall.SIGTERM) || strings.Contains(live, "(command)") {
			t.Errorf("the exit code is %d, and these sessions are left:\n%s", p.ExitCode(), live)
		}
	})

	t.Run("a signal before the end of input", func(t *testing.T) {
		var log testkit.Buffer
		cmd := f.command("exec", "demo", `trap 'echo interrupted' INT; sleep 9 & echo ready; wait; kill $!; cat`)
		stdin, err := cmd.StdinPipe()
		testkit.Check(t, err)
		p := testkit.Start(t, cmd, &log)
		log.Expect(t, "ready")
		sent := time.Now()
		testkit.Check(t, cmd.Process.Signal(syscall.SIGINT))
		log.Expect(t, "interrupted")
		testkit.Check(t, stdin.Close())
		if code := p.ExitCode(); code != 0 || time.Since(sent) < time.Second {
			t.Errorf("the command ended with %d, %s after the signal", code, time.Since(sent))
		}
	})

	t.Run("prompt", func(t *testing.T) {
		cmd := f.script(t, dir, `echo data | BOTHY_PASSPHRASE_FILE= bothy exec demo cat >stdout 2>stderr; echo "ended $? [$(cat stdout stderr)]"`)
		cmd.SysProcAttr = nil
		term := testkit.StartInTerminal(t, cmd, 80, 24)
		term.Expect("Passphrase")
		term.Type(passphrase + "\r")
		term.Expect(`ended 0 \[data\]`)
	})
}

// EXE-17
func TestARevocationEndsACommand(t *testing.T) {
	t.Parallel()
	f := withShell(t, nil, true)
	var log testkit.Buffer
	p := testkit.Start(t, f.command("exec", "demo", `trap 'exit 0' HUP; echo ready; sleep 1000 & wait`), &log)
	log.Expect(t, "ready")
	f.run("hosts", "disable", "demo", "--yes")
	if code := p.ExitCode(); code != 255 || !strings.Contains(log.String(), "the host was disabled") {
		t.Errorf("got %d and %q", code, log.String())
	}
}

func TestAHostCanTurnCommandsOff(t *testing.T) {
	t.Parallel()
	f, dir := withShell(t, nil, false), t.TempDir()
	got := outcomeOf(t, f.script(t, dir, `echo "touch $PWD/ran" | bothy exec demo touch $PWD/ran; echo $?; ls; bothy sessions --json`))
	if !strings.Contains(got.stderr, "does not run commands") || got.stdout != "255\n[]\n" {
		t.Errorf("got %#v", got)
	}
}

func TestExecOutlastsBrokenLinks(t *testing.T) {
	t.Parallel()
	var n network
	f, dir := withShell(t, n.inFront(t), true), t.TempDir()
	exists := func(name string) func() bool {
		return func() bool { _, err := os.Stat(filepath.Join(dir, name)); return err == nil }
	}

	t.Run("in both directions", func(t *testing.T) {
		data, cmd := noise(8<<20), f.command("exec", "demo", "cat")
		cmd.Stdin = bytes.NewReader(data)
		stdout, err := cmd.StdoutPipe()
		testkit.Check(t, err)
		testkit.Check(t, cmd.Start())
		var echoed bytes.Buffer
		for _, kind := range []string{"device", "host", "device"} {
			_, err := io.CopyN(&echoed, stdout, 1<<20)
			testkit.Check(t, err)
			n.Cut(kind)
		}
		_, _ = io.Copy(&echoed, stdout)
		if err := cmd.Wait(); err != nil || !bytes.Equal(echoed.Bytes(), data) {
			t.Errorf("%d of %d bytes came back, with the error %v", echoed.Len(), len(data), err)
		}
	})

	t.Run("at the end", func(t *testing.T) {
		var log testkit.Buffer
		p := testkit.Start(t, f.command("exec", "demo", fmt.Sprintf("cd %s; echo ready; until test -e go; do sleep 0.02; done; echo last; touch ended; exit 9", dir)), &log)
		log.Expect(t, "ready")
		n.cut(closing)
		testkit.Check(t, os.WriteFile(dir+"/go", nil, 0o600))
		testkit.Eventually(t, "the program's end", exists("ended"))
		n.await(t, 2)
		n.set(working, false)
		if code := p.ExitCode(); code != 9 || log.String() != "ready\nlast\n" {
			t.Errorf("got %d and %q", code, log.String())
		}
	})
}

func TestCommandsThatStartTogetherTakeTurnsToStepUp(t *testing.T) {
	t.Parallel()
	var n network
	f := withShell(t, n.inFront(t), true)
	n.Slow(100*time.Millisecond, 0)
	if got := outcomeOf(t, f.script(t, t.TempDir(), `seq 4 | xargs -P 4 -n 1 bothy exec demo echo | sort`)); got != (outcome{"1\n2\n3\n4\n", "", 0}) {
		t.Errorf("got %#v", got)
	}
	n.Slow(0, 0)
	if log := f.run("audit"); strings.Contains(log, "step_up_required") {
		t.Errorf("one has spent another's step-up:\n%s", log)
	}
}

func TestASignalEndsACommandWhoseOutputNobodyReads(t *testing.T) {
	t.Parallel()
	cmd := withShell(t, nil, true).command("exec", "demo", "yes")
	stdout, err := cmd.StdoutPipe()
	testkit.Check(t, err)
	testkit.Check(t, cmd.Start())
	defer time.AfterFunc(time.Minute, func() { _ = cmd.Process.Kill() }).Stop()
	_, err = io.CopyN(io.Discard, stdout, 1<<20)
	testkit.Check(t, err)
	time.Sleep(500 * time.Millisecond) // for more output than the device takes unread
	testkit.Check(t, cmd.Process.Signal(syscall.SIGTERM))
	if err := cmd.Wait(); cmd.ProcessState.ExitCode() != 128+int(syscall.SIGTERM) {
		t.Error(err)
	}
}

func TestAPassphraseAfterAnOutageDoesNotGoToTheCommand(t *testing.T) {
	t.Parallel()
	var n network
	f := withShell(t, func(c *config.Config) { n.inFront(t)(c); c.Terminal.QuickReattachWindow = 0 }, true)
	cmd := f.command("exec", "demo", `echo ready; read -r line; echo "read [$line]"`)
	cmd.Env = append(cmd.Env, "BOTHY_PASSPHRASE_FILE=")
	term := testkit.StartInTerminal(t, cmd, 80, 24)
	term.Expect("Passphrase")
	term.Type(passphrase + "\r")
	term.Expect("ready")
	n.cut(working)
	term.Expect("Passphrase")
	term.Type(passphrase + "\r")
	term.Expect(`\n`)
	testkit.Eventually(t, "the end of the question", term.Restored)
	term.Type("data\r")
	term.Expect(`read \[data\]`)
}
