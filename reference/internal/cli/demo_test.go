//go:build linux

package cli_test

import (
	"os"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"bothy.example/terminal/internal/testkit"
)

func TestDemo(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		args                  []string
		stdin, stdout, stderr string
		code                  int
	}{
		"shell":      {nil, "echo $((6*7))-ok; exit 7\n", `42-ok`, `(?s)fingerprint (\w{4}-){12}\w{4}.*without the account isolation.*carried [1-9]\d+ bytes`, 7},
		"command":    {[]string{"--", "head", "-c", "5", "demo_test.go"}, "", `^//go:$`, ``, 0},
		"exact":      {[]string{"printf", `\033]52;c;eA==\a\033[6n`}, "", `^\x1b\]52;c;eA==\a\x1b\[6n$`, ``, 0},
		"no escapes": {[]string{"head", "-n", "1"}, "~.\n", `~\.\r\n~\.\r\n`, ``, 0},
		"killed":     {[]string{"sh", "-c", "kill -9 $$"}, "", `^$`, ``, 137},
		"missing":    {[]string{"no-such-program"}, "", `^$`, `no-such-program.*not found`, 255},
		"wrong flag": {[]string{"--serv"}, "", `^$`, `unknown flag`, 2},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var stdout, stderr testkit.Buffer
			cmd, tmp := bothy(t, append([]string{"demo"}, c.args...)...), t.TempDir()
			cmd.Env = append(cmd.Env, "TMPDIR="+tmp, "HOME="+t.TempDir(), "SHELL=/bin/sh")
			cmd.Stdin, cmd.Stdout = strings.NewReader(c.stdin), &stdout
			code := testkit.Start(t, cmd, &stderr).ExitCode()
			if code != c.code || !regexp.MustCompile(c.stdout).MatchString(stdout.String()) || !regexp.MustCompile(c.stderr).MatchString(stderr.String()) {
				t.Errorf("exit code %d, output %q", code, &stdout)
			}
			if left, _ := os.ReadDir(tmp); len(left) > 0 {
				t.Errorf("left behind: %v", left)
			}
		})
	}
}

// A container often sets no USER.
func TestDemoTakesSHELLWithoutUSER(t *testing.T) {
	t.Parallel()
	shell := t.TempDir() + "/chosen"
	testkit.Check(t, os.Symlink("/bin/sh", shell))
	var stdout testkit.Buffer
	cmd := bothy(t, "demo")
	cmd.Env = append(cmd.Env, "USER=", "HOME="+t.TempDir(), "SHELL="+shell)
	cmd.Stdin, cmd.Stdout = strings.NewReader("echo $0; exit\n"), &stdout
	if code := testkit.Start(t, cmd, &testkit.Buffer{}).ExitCode(); code != 0 || !strings.Contains(stdout.String(), "chosen") {
		t.Errorf("exit code %d, output %q", code, &stdout)
	}
}

func TestDemoEndsWhenItsOutputIsClosed(t *testing.T) {
	t.Parallel()
	r, w, _ := os.Pipe()
	defer w.Close()
	_ = r.Close()
	cmd := bothy(t, "demo", "yes")
	cmd.Stdout = w
	if code := testkit.Start(t, cmd, &testkit.Buffer{}).ExitCode(); code != 141 {
		t.Errorf("exit code %d", code)
	}
}

func TestDemoServes(t *testing.T) {
	t.Parallel()
	var log testkit.Buffer
	file := t.TempDir() + "/demo.json"
	demo := testkit.Start(t, bothy(t, "demo", "--web", "--serve", file), &log)
	testkit.Eventually(t, "the demo to serve", func() bool { return strings.Contains(log.String(), "serving") })
	if info, err := os.Stat(file); err != nil || info.Mode() != 0o600 || !strings.Contains(log.String(), "/#invite=bothy_inv_") {
		t.Errorf("the file: %v, %v", info, err)
	}
	code := demo.Stop(syscall.SIGINT)
	if _, err := os.Stat(file); code != 0 || err == nil {
		t.Errorf("exit code %d, and the credentials are gone: %v", code, err != nil)
	}
}

func TestDemoReplacesNoFileButItsOwn(t *testing.T) {
	t.Parallel()
	for text, replaced := range map[string]bool{"my notes": false, `{"url": "mine"}`: false, "": true, `{"dpop_jwk": {}}`: true} {
		var log testkit.Buffer
		file := t.TempDir() + "/file"
		testkit.Check(t, os.WriteFile(file, []byte(text), 0o600))
		demo := testkit.Start(t, bothy(t, "demo", "--serve", file), &log)
		testkit.Eventually(t, "the demo to serve or end", func() bool { return demo.Exited() || strings.Contains(log.String(), "serving") })
		if got, _ := os.ReadFile(file); (string(got) != text) != replaced {
			t.Errorf("over %q the file holds %d bytes", text, len(got))
		}
		demo.Stop(syscall.SIGTERM)
	}
}
