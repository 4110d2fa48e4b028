//go:build linux

package cli_test

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"bothy.example/terminal/internal/testkit"
	"bothy.example/terminal/reference/internal/demo"
	"bothy.example/terminal/reference/internal/host"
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
	testkit.Check(t, err)
	t.Cleanup(d.Close)
	dir := t.TempDir()
	testkit.Check(t, os.WriteFile(filepath.Join(dir, "passphrase"), []byte(passphrase+"\n"), 0o600))
	return &fixture{d, t, []string{"BOTHY_HOME=" + dir + "/home", "BOTHY_PASSPHRASE_FILE=" + dir + "/passphrase"}}
}

func enrolled(t *testing.T, server func(*config.Config)) *fixture {
	t.Helper()
	return enrolledWith(t, server, false)
}

func (f *fixture) invitation() string {
	link, err := f.ConsoleLink(f.t.Context())
	testkit.Check(f.t, err)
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
	testkit.Network
	mu       sync.Mutex
	device   condition
	hostAway bool
	met      int // connections of the device that met a bad condition
}

// A condition is what a new connection of the device meets.
type condition *testkit.Route

var (
	working    condition
	closing    = &testkit.Route{} // a forwarder accepts, and closes
	babbling   = &testkit.Route{Answer: "no backend\r\n\r\n"}
	badGateway = &testkit.Route{Answer: "HTTP/1.1 502 Bad Gateway\r\nContent-Length: 0\r\nConnection: close\r\n\r\n"}
	blackHole  = &testkit.Route{BlackHole: true, Kind: "device"}
)

func (n *network) inFront(t *testing.T) func(*config.Config) {
	return func(cfg *config.Config) {
		server := cfg.Server.Listen
		cfg.Server.PublicURL = "http://" + n.Listen(t, func(requestLine func() string) testkit.Route {
			n.mu.Lock()
			meets, hostAway := n.device, n.hostAway
			if meets != working {
				n.met++
			}
			n.mu.Unlock()
			host := meets != closing && (strings.Contains(requestLine(), api.ControlPath) || strings.Contains(requestLine(), "/hosts/sessions/"))
			switch {
			case host && hostAway:
				return *closing
			case host:
				return testkit.Route{To: server, Kind: "host"}
			case meets != working:
				return *meets
			}
			return testkit.Route{To: server, Kind: "device"}
		})
	}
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

// cut drops the device's connections, and has its new ones meet a condition.
func (n *network) cut(device condition) {
	n.set(device, false)
	n.Cut("device", "") // also one that has yet to say whose it is
}

func (n *network) behind(t *testing.T, base bool) *fixture {
	t.Helper()
	return enrolledWith(t, n.inFront(t), base)
}

// enrolledWith is enrolled, with a host that does not speak resume if it is to be a base one.
func enrolledWith(t *testing.T, server func(*config.Config), base bool) *fixture {
	t.Helper()
	f := startWith(t, demo.Options{Server: server, Host: func(o *host.Options) {
		if base {
			o.Config.ScrollbackBytes = 32 << 10
		}
	}})
	f.run("enrol", f.invitation())
	return f
}

func TestMain(m *testing.M) { ptyhelper.ReapIfAsked(); m.Run() }
