//go:build compat && linux

package compat

import (
	"encoding/json"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"bothy.example/terminal/conformance/instance"
	"bothy.example/terminal/internal/testkit"
)

// A mix says which build plays each part.
type mix struct{ cli, server, host build }

func (m mix) String() string { return fmt.Sprintf("cli=%s,server=%s,host=%s", m.cli, m.server, m.host) }

// A site is a server, an owner's device and the host "lab", as real processes.
// It is set up by their commands alone, so that only the mix's builds speak.
type site struct {
	// mix holds for the commands that start from now on.
	mix
	t        *testing.T
	instance *instance.Instance
	network  testkit.Network // before the server
	machine  machine
	home     string
}

var (
	pairingCode    = regexp.MustCompile(`bothy_hpc_\w+`)
	invitationCode = regexp.MustCompile(`bothy_inv_\w+`)
)

// newSite returns when the host is connected. An empty database URL means SQLite.
func newSite(t *testing.T, m mix, database string) *site {
	s := &site{mix: m, t: t}
	options := instance.Options{Wrap: func(cmd *exec.Cmd) { cmd.Path = s.server.binary(t, server) }}
	options.Set("database.url", database)
	door := testkit.Listen(t, testkit.FreeAddress(t))
	options.Set("server.public_url", fmt.Sprint("http://localhost:", door.Addr().(*net.TCPAddr).Port)) // passkeys need a name
	s.instance = instance.Start(t, options)
	s.network.Serve(t, door, testkit.To(s.instance.Settings["server.listen"]))
	s.enrol()
	s.machine = newMachine(t, m.host, s.instance.URL)
	fingerprint := s.machine.pair(pairingCode.FindString(s.bothy("hosts", "add", "lab")))
	s.bothy("hosts", "confirm", "lab", fingerprint, "--llm", "none", "--session-user", instance.OwnerName+"="+sessionUser)
	s.awaitHost(s.machine.start)
	return s
}

// enrol logs the owner in on a new device.
func (s *site) enrol() {
	s.home = s.t.TempDir()
	check(s.t, os.WriteFile(filepath.Join(s.home, "passphrase"), []byte("correct horse"), 0o600))
	s.bothy("enrol", s.instance.URL, invitationCode.FindString(string(s.instance.Run("invite-owner", instance.OwnerName))))
}

func (s *site) command(args ...string) *exec.Cmd {
	cmd := exec.Command(s.cli.binary(s.t, cli), args...)
	cmd.Env = append(os.Environ(), "TERM=xterm", "BOTHY_HOME="+s.home, "BOTHY_PASSPHRASE_FILE="+filepath.Join(s.home, "passphrase"))
	return cmd
}

// bothy runs a command of the owner's that must succeed.
func (s *site) bothy(args ...string) string {
	s.t.Helper()
	return output(s.t, s.command(args...))
}

// decode reads what a command prints with --json.
func (s *site) decode(into any, args ...string) {
	s.t.Helper()
	check(s.t, json.Unmarshal([]byte(s.bothy(append(args, "--json")...)), into))
}

// hostLogins counts in the audit, since a restored database still shows the host as connected.
func (s *site) hostLogins() int {
	return strings.Count(s.bothy("audit", "--action", "host.connect"), "host.connect")
}

// awaitHost runs change, and waits until the host has logged in anew.
func (s *site) awaitHost(change func()) {
	s.t.Helper()
	before := s.hostLogins()
	change()
	testkit.Eventually(s.t, "the host to connect", func() bool {
		var view struct{ Connected bool }
		if s.hostLogins() > before {
			s.decode(&view, "hosts", "show", "lab")
		}
		return view.Connected
	})
}

func (s *site) terminal(args ...string) *testkit.Terminal {
	return testkit.StartInTerminal(s.t, s.command(args...), 100, 30)
}

// shell opens a terminal, and returns at its prompt.
func (s *site) shell() *testkit.Terminal {
	s.t.Helper()
	term := s.terminal("open", "lab")
	term.Expect(`\$ `)
	return term
}

func (s *site) expectExit(term *testkit.Terminal, code int) {
	s.t.Helper()
	if got := term.ExitCode(); got != code {
		s.t.Fatalf("bothy ended with %d, not %d", got, code)
	}
}
