package sandbox

import _ "embed"

const (
	// Agent is where [Machine.InstallAgent] puts the stand-in for the coding agent.
	Agent = "/opt/agent/claude"
	// Starts gets a line "USER ran PROGRAM ARGS" from the agent, and "USER ran a shell" from each login shell on a PTY.
	Starts = "/var/log/starts"
)

//go:embed agent.sh
var agentScript string

// InstallAgent adds the stand-in, and has it and all shells note their starts.
// It knows auth status, auth login, auth login --keyring and auth logout. With
// no argument it runs the hooks that it finds, and prints its folder and its environment.
func (m *Machine) InstallAgent() {
	m.t.Helper()
	m.Write(Agent, agentScript, 0o755)
	m.Write(Starts, "", 0o666)
	m.Write("/etc/profile.d/sandbox.sh", `PATH=$PATH:/opt/agent; if [ -t 0 ]; then echo "$USER ran a shell" >>`+Starts+"; fi\n", 0o644)
}
