package sandbox

import (
	_ "embed"
	"net"
	"os"
	"path/filepath"
	"testing"

	"bothy.example/terminal/internal/testkit"
)

const (
	// Agent is where [Machine.InstallAgent] puts the stand-in for the coding agent.
	Agent = "/opt/agent/claude"
	// Starts gets a line "USER ran PROGRAM ARGS" from the agent, and "USER ran a shell" from each login shell on a PTY.
	Starts = "/var/log/starts"
)

//go:embed agent.sh
var agentScript string

// InstallAgent adds the stand-in, and has it and all shells note their starts.
// It knows auth status, auth login, auth login --keyring, auth logout and mcp add. With
// no argument it runs the hooks that it finds, and prints its folder and its environment.
func (m *Machine) InstallAgent() {
	m.t.Helper()
	m.Write(Agent, agentScript, 0o755)
	m.Write(Starts, "", 0o666)
	m.Write("/etc/profile.d/sandbox.sh", `PATH=$PATH:/opt/agent; if [ -t 0 ]; then echo "$USER ran a shell" >>`+Starts+"; fi\n", 0o644)
}

// RealAgent returns the coding agent that .ci/tools installs, or skips t. Run it in a machine alone,
// where it has a scratch home and no way out: put it at [Agent].
func RealAgent(t testing.TB) string {
	t.Helper()
	path := filepath.Join(testkit.Root(t), ".tools", "agent", "claude")
	if _, err := os.Stat(path); err != nil {
		testkit.Skip(t, "the real coding agent is not installed", ".ci/tools")
	}
	return path
}

// Listen listens on the machine's own loopback, for a mock that its programs are to reach.
func (m *Machine) Listen() net.Listener {
	m.t.Helper()
	listener, err := listenInside(m.pid)
	check(m.t, err)
	m.t.Cleanup(func() { listener.Close() })
	return listener
}
