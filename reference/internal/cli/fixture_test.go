//go:build linux

package cli_test

import (
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"

	"bothy.example/terminal/internal/testkit"
	"bothy.example/terminal/reference/internal/demo"
	"bothy.example/terminal/reference/internal/server/config"
)

const passphrase = "correct horse"

// A fixture is a real instance, and a device of its owner that has yet to enrol.
type fixture struct {
	*demo.Demo
	t   *testing.T
	env []string
}

// start runs /bin/sh for every session, so that no start-up file of the machine has a say.
func start(t *testing.T, server func(*config.Config)) *fixture {
	t.Helper()
	return startWith(t, demo.Options{Server: server})
}

func startWith(t *testing.T, o demo.Options) *fixture {
	t.Helper()
	o.Command = []string{"env", "PS1=prompt>", "sh"}
	d, err := demo.Start(t.Context(), o)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(d.Close)
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "passphrase"), []byte(passphrase+"\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	return &fixture{d, t, []string{"BOTHY_HOME=" + dir + "/home", "BOTHY_PASSPHRASE_FILE=" + dir + "/passphrase"}}
}

func enrolled(t *testing.T, server func(*config.Config)) *fixture {
	t.Helper()
	f := start(t, server)
	f.run("enrol", f.invitation())
	return f
}

func (f *fixture) invitation() string {
	link, err := f.ConsoleLink(f.t.Context())
	if err != nil {
		f.t.Fatal(err)
	}
	return link
}

func bothy(t *testing.T, args ...string) *exec.Cmd {
	cmd := exec.Command(testkit.Binary(t, "reference/cmd/bothy"), args...)
	cmd.Env = os.Environ()
	return cmd
}

func (f *fixture) command(args ...string) *exec.Cmd {
	cmd := bothy(f.t, args...)
	cmd.Env = append(cmd.Env, f.env...)
	return cmd
}

func (f *fixture) run(args ...string) string {
	f.t.Helper()
	out, err := f.command(args...).CombinedOutput()
	if err != nil {
		f.t.Fatalf("bothy %v: %v\n%s", args, err, out)
	}
	return string(out)
}

// open returns a terminal that shows the prompt.
func (f *fixture) open(slow ...func(io.Reader) io.Reader) *testkit.Terminal {
	f.t.Helper()
	term := testkit.StartInTerminal(f.t, f.command("open", "demo"), 132, 50, slow...)
	term.Expect(`prompt>`)
	return term
}

// A network carries connections to the server, and can lose them.
type network struct {
	mu    sync.Mutex
	conns []net.Conn
}

func (n *network) inFront(t *testing.T) func(*config.Config) {
	return func(cfg *config.Config) {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = listener.Close(); n.drop() })
		cfg.Server.PublicURL = "http://" + listener.Addr().String()
		go n.serve(listener, cfg.Server.Listen)
	}
}

func (n *network) serve(listener net.Listener, server string) {
	for {
		near, err := listener.Accept()
		if err != nil {
			return
		}
		far, err := net.Dial("tcp", server)
		if err != nil {
			_ = near.Close()
			continue
		}
		n.mu.Lock()
		n.conns = append(n.conns, near, far)
		n.mu.Unlock()
		go func() { _, _ = io.Copy(near, far); _ = near.Close() }()
		go func() { _, _ = io.Copy(far, near); _ = far.Close() }()
	}
}

func (n *network) drop() {
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, conn := range n.conns {
		_ = conn.Close()
	}
}
