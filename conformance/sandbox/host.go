package sandbox

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"bothy.example/terminal/internal/testkit"
)

// The places of an installed host.
const (
	ConfigFile = "/etc/bothy-host/config.toml"
	StateDir   = "/var/lib/bothy-host"
	// Installer is the copy of bothy-host from which it is installed.
	Installer = "/root/bothy-host"
)

// A Host is a machine on which the real bothy-host is installed.
type Host struct {
	*Machine
	// Gateway is nil for a host that has no server.
	Gateway *Gateway
	// Outer is the sandbox around a host from NewDebian. The two share one network.
	Outer *Machine
	// Log holds the output of supervise, the service and the helpers.
	Log *testkit.Buffer
}

// NewHost installs a host with these session users. It can reach the server at
// a plain http URL on loopback, if one is given. Then: [Host.Configure] if
// need be, [Host.Pair] and [Host.Supervise].
func NewHost(t testing.TB, serverURL string, users ...string) *Host {
	t.Helper()
	h := &Host{Machine: New(t), Log: new(testkit.Buffer)}
	if serverURL != "" {
		h.Gateway = h.Reach(serverURL)
	}
	h.Put(testkit.Binary(t, "reference/cmd/bothy-host"), Installer)
	h.Sh(Installer+` install --yes; rm `+Installer+`; for user; do bothy-host session-user add "$user"; done`, users...)
	h.Configure(users, "")
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("the host's log:\n%s", h.Log)
		}
	})
	return h
}

// Configure replaces the configuration. The settings continue the table
// host_service, and may go on with tables of their own. A running host needs a restart.
func (h *Host) Configure(users []string, settings string) {
	h.t.Helper()
	list, err := json.Marshal(append([]string{}, users...))
	check(h.t, err)
	if h.Gateway != nil {
		settings = fmt.Sprintf("ca_file = %q\n%s", CAFile, settings)
	}
	h.Write(ConfigFile, fmt.Sprintf("[host_service]\nsession_users = %s\n%s\n", list, settings), 0o644)
}

var fingerprint = regexp.MustCompile(`([0-9A-Z]{4}-){12}[0-9A-Z]{4}`)

// Pair redeems a pairing code, and returns the fingerprint that the host shows.
func (h *Host) Pair(code string) string {
	h.t.Helper()
	return fingerprint.FindString(h.Sh(`echo "$2" | bothy-host pair "$1"`, h.Gateway.URL, code))
}

// Supervise starts the service manager, and returns when the helpers can be reached.
func (h *Host) Supervise() {
	h.t.Helper()
	h.Log = h.Start("sh", "-c", "exec bothy-host supervise 9</root") // with a stray descriptor, which no session may inherit
	testkit.Eventually(h.t, "supervise", func() bool { return strings.Contains(h.Log.String(), "started the service") })
}

// Restart applies the configuration, and ends all sessions.
func (h *Host) Restart() {
	h.t.Helper()
	h.Sh("bothy-host restart")
}

// A Finding is an entry of doctor --json.
type Finding struct {
	Check, Code, Account, Path, Problem, Mend string
	OK                                        bool
}

// Doctor makes a full run, and returns the entries that have a code. Passed is from the exit code.
func (h *Host) Doctor() (findings []Finding, passed bool) {
	h.t.Helper()
	output, code := h.Try("bothy-host doctor --json 2>/root/doctor.log")
	var report struct{ Findings []Finding }
	if err := json.Unmarshal([]byte(output), &report); err != nil {
		h.t.Fatalf("doctor --json: %v\n%s\n%s", err, output, h.Read("/root/doctor.log"))
	}
	for _, f := range report.Findings {
		if f.Code != "" {
			findings = append(findings, f)
		}
	}
	return findings, code == 0
}
