//go:build compat && linux

package compat

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"bothy.example/terminal/conformance/instance"
	"bothy.example/terminal/conformance/sandbox"
	"bothy.example/terminal/internal/testkit"
)

// sessionUser is the owner's account on the host.
const sessionUser = "ann"

// A machine runs the host of a site.
type machine interface {
	// pair returns the new fingerprint.
	pair(code string) string
	start()
	restart()
	// upgrade has another build take over the running host and its state.
	upgrade(build)
	// stored returns the text of a file in the state directory.
	stored(name string) string
	// whoami is a shell command that prints the session user.
	whoami() string
}

// newMachine returns the real bothy-host, or without root the same service in its adapter.
func newMachine(t *testing.T, b build, serverURL string) machine {
	if os.Geteuid() != 0 {
		t.Run("real accounts", func(t *testing.T) { sandbox.Need(t) }) // which names what is skipped
		m := &soloMachine{instance.NewHost(t, instance.HostOptions{SessionUsers: []string{sessionUser}}), t, serverURL}
		m.use(b)
		return m
	}
	m := &isolatedMachine{&sandbox.Host{Machine: sandbox.New(t), Log: new(testkit.Buffer)}, t}
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("the host's log:\n%s", m.Log)
		}
	})
	m.Gateway = m.Reach(serverURL)
	m.install(b)
	m.Sh(`bothy-host session-user add "$1"`, sessionUser)
	m.Configure([]string{sessionUser}, "")
	return m
}

type isolatedMachine struct {
	*sandbox.Host
	t *testing.T
}

func (m *isolatedMachine) install(b build) (said string) {
	m.Put(b.binary(m.t, host), sandbox.Installer)
	return m.Sh(sandbox.Installer + " install --yes")
}

func (m *isolatedMachine) pair(code string) string   { return m.Pair(code) }
func (m *isolatedMachine) start()                    { m.Supervise() }
func (m *isolatedMachine) restart()                  { m.Restart() }
func (m *isolatedMachine) stored(name string) string { return m.Read(sandbox.StateDir + "/" + name) }
func (m *isolatedMachine) whoami() string            { return "id -un" }

// upgrade follows the manual: install restarts the host.
func (m *isolatedMachine) upgrade(b build) {
	const shown = "bothy-host fingerprint; bothy-host session-user list --json"
	before := m.Sh(shown)
	if said := m.install(b); !strings.Contains(said, "ends all sessions") { // SUR-10
		m.t.Errorf("install said:\n%s", said)
	}
	testkit.Eventually(m.t, "the service to run from the new file", func() bool {
		_, code := m.Try(`cmp "$1" "/proc/$(pgrep -of 'bothy-host [r]un')/exe"`, sandbox.Installer)
		return code == 0
	})
	expectShown(m.t, before, m.Sh(shown))
}

type soloMachine struct {
	*instance.Host
	t         *testing.T
	serverURL string
}

func (m *soloMachine) use(b build) {
	m.Options.Wrap = func(cmd *exec.Cmd) { cmd.Path = b.binary(m.t, adapter) }
}

func (m *soloMachine) pair(code string) string {
	m.Pair(m.serverURL, code)
	return m.Fingerprint
}

func (m *soloMachine) start()         { m.Run() }
func (m *soloMachine) restart()       { m.Stop(); m.Run() }
func (m *soloMachine) whoami() string { return "echo $BOTHY_SESSION_USER" }

func (m *soloMachine) stored(name string) string {
	text, err := os.ReadFile(m.StateDir + "/" + name)
	check(m.t, err)
	return string(text)
}

func (m *soloMachine) upgrade(b build) {
	m.Stop()
	m.Kill()
	m.use(b)
	m.Run()
}
