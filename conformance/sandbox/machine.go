// Package sandbox gives a test a Linux machine of its own, with real accounts,
// permissions and processes. It lives in private namespaces on an overlay of
// the root, so the real machine's accounts and files never change. It needs root.
package sandbox

import (
	"bufio"
	"context"
	_ "embed"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"bothy.example/terminal/internal/testkit"
)

const rootPath = "PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

//go:embed boot.sh
var bootScript string

// A Machine is a sandbox. All that runs in it is killed when the test ends.
type Machine struct {
	t   testing.TB
	pid int // of its first process, as seen from outside
}

// Need skips t unless it can make a sandbox and finds these tools too.
func Need(t testing.TB, tools ...string) {
	t.Helper()
	if !privileged() {
		testkit.Skip(t, "tests with real accounts need Linux, and root with the right to make namespaces", "sudo make test")
	}
	for _, tool := range append(tools, "nsenter", "setpriv", "ip", "setfacl", "useradd", "sudo", "pgrep") {
		if _, err := exec.LookPath(tool); err != nil {
			testkit.Skip(t, tool+" is not installed", "apt-get install util-linux iproute2 acl passwd sudo procps strace debootstrap systemd-container")
		}
	}
}

var privileged = sync.OnceValue(func() bool {
	return os.Geteuid() == 0 && exec.Command("unshare", "--mount", "--net", "true").Run() == nil
})

// New boots a machine whose only accounts are root and the system's.
func New(t testing.TB) *Machine {
	t.Helper()
	Need(t)
	var log testkit.Buffer
	first := exec.Command("bash", "-c", `eval "$BOOT"`, "boot", t.TempDir())
	first.Env, first.Stderr = []string{rootPath, "BOOT=" + bootScript}, &log
	inNewNamespaces(first)
	hold, err := first.StdinPipe() // closes also if the test's process dies
	check(t, err)
	ready, err := first.StdoutPipe()
	check(t, err)
	check(t, first.Start())
	t.Cleanup(func() {
		hold.Close()
		_ = first.Wait()
	})
	if line, _ := bufio.NewReader(ready).ReadString('\n'); line != "ready\n" {
		_ = first.Wait()
		t.Fatalf("the sandbox did not boot: %s", &log)
	}
	return &Machine{t, first.Process.Pid}
}

var check = testkit.Check

// Command returns a command that runs as the machine's root.
func (m *Machine) Command(ctx context.Context, command ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "nsenter", append([]string{"--all", "--target", strconv.Itoa(m.pid), "--"}, command...)...)
	cmd.Env, cmd.WaitDelay = []string{rootPath, "HOME=/root", "LANG=C.UTF-8", "GORACE=atexit_sleep_ms=0"}, time.Second
	return cmd
}

// Try runs a shell script as root, with args as $1 and on. It returns all output, trimmed, and the exit code.
func (m *Machine) Try(script string, args ...string) (output string, code int) {
	m.t.Helper()
	return m.run(append([]string{"sh", "-ec", script, "sh"}, args...))
}

// Sh is Try for a script that must succeed.
func (m *Machine) Sh(script string, args ...string) string {
	m.t.Helper()
	output, code := m.Try(script, args...)
	if code != 0 {
		m.t.Fatalf("exit code %d from: %s %q\n%s", code, script, args, output)
	}
	return output
}

// As is Try in an account, and outside any session.
func (m *Machine) As(user, script string, args ...string) (output string, code int) {
	m.t.Helper()
	return m.run(append([]string{"setpriv", "--reuid", user, "--regid", user, "--init-groups", "--reset-env", "sh", "-ec", script, "sh"}, args...))
}

func (m *Machine) run(command []string) (string, int) {
	m.t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), 4*testkit.Patience)
	defer cancel()
	cmd := m.Command(ctx, command...)
	output, err := cmd.CombinedOutput()
	if cmd.ProcessState == nil || ctx.Err() != nil {
		m.t.Fatalf("%q: %v\n%s", command, err, output)
	}
	return strings.TrimSpace(string(output)), cmd.ProcessState.ExitCode()
}

// Start runs a command in the background until the machine ends, and returns its output so far.
func (m *Machine) Start(command ...string) *testkit.Buffer {
	m.t.Helper()
	log := new(testkit.Buffer)
	cmd := m.Command(context.Background(), command...)
	cmd.Stdout, cmd.Stderr = log, log
	check(m.t, cmd.Start())
	go func() { _ = cmd.Wait() }()
	m.t.Cleanup(func() { log.RefuseRaces(m.t) })
	return log
}

// root gives the machine's files. It follows no link out of them.
func (m *Machine) root() *os.Root {
	m.t.Helper()
	root, err := os.OpenRoot("/proc/" + strconv.Itoa(m.pid) + "/root/")
	check(m.t, err)
	return root
}

// Write makes a file of root's, and the folders above it.
func (m *Machine) Write(path, content string, mode fs.FileMode) {
	m.t.Helper()
	root, name := m.root(), strings.TrimPrefix(path, "/")
	defer root.Close()
	check(m.t, root.MkdirAll(filepath.Dir(name), 0o755))
	check(m.t, root.WriteFile(name, []byte(content), mode))
	check(m.t, root.Chmod(name, mode))
}

// Read returns a file's content, or "" if there is none.
func (m *Machine) Read(path string) string {
	m.t.Helper()
	root := m.root()
	defer root.Close()
	content, _ := root.ReadFile(strings.TrimPrefix(path, "/"))
	return string(content)
}

// Put copies a program from the real machine. Another process writes it: a fork of
// this one could still hold it open when it is run, which fails with "text file busy".
func (m *Machine) Put(from, to string) {
	m.t.Helper()
	program, err := os.Open(from)
	check(m.t, err)
	defer program.Close()
	cmd := m.Command(context.Background(), "sh", "-ec", `mkdir -p "${1%/*}/"; cat >"$1"; chmod 755 "$1"`, "sh", to)
	cmd.Stdin = program
	check(m.t, cmd.Run())
}

// Processes returns the command lines of user's living processes.
func (m *Machine) Processes(user string) []string {
	m.t.Helper()
	output, _ := m.Try(`ps -o stat=,args= -u "$1" | sed -E '/^Z/d; s/^[^ ]+ +//'`, user)
	return strings.FieldsFunc(output, func(r rune) bool { return r == '\n' })
}
