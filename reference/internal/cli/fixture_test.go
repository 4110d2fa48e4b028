//go:build linux

package cli_test

import (
	"bufio"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"bothy.example/terminal/internal/testkit"
	"bothy.example/terminal/reference/internal/demo"
	"bothy.example/terminal/reference/internal/host/asuser/ptyhelper"
	"bothy.example/terminal/reference/internal/server/config"
	"bothy.example/terminal/reference/protocol/api"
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
	mu       sync.Mutex
	conns    []net.Conn
	hosts    sync.Map // the connections that are the host's WebSockets
	device   condition
	hostAway bool
	met      int // connections of the device that met a bad condition
}

// A condition is what a new connection of the device meets.
type condition int

const (
	working  condition = iota
	closing            // a forwarder accepts, and closes
	babbling           // the same, after something that is no answer
	badGateway
	blackHole
)

func (n *network) inFront(t *testing.T) func(*config.Config) {
	return func(cfg *config.Config) {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = listener.Close(); n.drop() })
		cfg.Server.PublicURL = "http://" + listener.Addr().String()
		go func(server string) {
			for near, err := listener.Accept(); err == nil; near, err = listener.Accept() {
				go n.serve(near, server)
			}
		}(cfg.Server.Listen)
	}
}

func (n *network) serve(near net.Conn, server string) {
	defer near.Close()
	n.mu.Lock()
	n.conns = append(n.conns, near)
	meets, hostAway := n.device, n.hostAway
	if meets != working {
		n.met++
	}
	n.mu.Unlock()
	if meets == closing {
		return
	}
	request := bufio.NewReader(near)
	line, _ := request.ReadString('\n')
	if strings.Contains(line, api.ControlPath) || strings.Contains(line, "/hosts/sessions/") {
		n.hosts.Store(near, true)
		if meets = working; hostAway {
			return
		}
	}
	switch meets {
	case babbling:
		_, _ = io.WriteString(near, "no backend\r\n\r\n")
		return
	case badGateway:
		_, _ = io.WriteString(near, "HTTP/1.1 502 Bad Gateway\r\nContent-Length: 0\r\nConnection: close\r\n\r\n")
		return
	case blackHole:
		_, _ = io.Copy(io.Discard, request)
		return
	}
	far, err := net.Dial("tcp", server)
	if err != nil {
		return
	}
	go func() { _, _ = io.Copy(far, io.MultiReader(strings.NewReader(line), request)); _ = far.Close() }()
	_, _ = io.Copy(near, far)
}

// set holds for new connections.
func (n *network) set(device condition, hostAway bool) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.device, n.hostAway, n.met = device, hostAway, 0
}

func (n *network) await(t *testing.T, connections int) {
	t.Helper()
	testkit.Eventually(t, "further attempts", func() bool {
		n.mu.Lock()
		defer n.mu.Unlock()
		return n.met >= connections
	})
}

func (n *network) drop() {
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, conn := range n.conns {
		_ = conn.Close()
	}
}

// cut drops the device's connections, and has its new ones meet a condition.
func (n *network) cut(device condition) {
	n.set(device, false)
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, conn := range n.conns {
		if _, host := n.hosts.Load(conn); !host {
			_ = conn.Close()
		}
	}
}

func TestMain(m *testing.M) { ptyhelper.ReapIfAsked(); m.Run() }
