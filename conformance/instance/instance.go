// Package instance gives tests a real bothy-server process, and people who are logged in to it.
package instance

import (
	"encoding/json"
	"fmt"
	"maps"
	"net"
	"os"
	"os/exec"
	"strings"
	"testing"

	"bothy.example/terminal/internal/testkit"
	"bothy.example/terminal/reference/device"
	"bothy.example/terminal/reference/protocol/api"
)

// Options describe a server. The zero value gives one on loopback with SQLite.
type Options struct {
	Settings map[string]string // by name, such as terminal.idle_timeout
	// Wrap changes each bothy-server command before it starts, as to run it in a namespace.
	Wrap func(*exec.Cmd)
	// Device holds the TLS and Dial with which devices reach the server.
	Device device.Config
}

// Set adds a setting.
func (o *Options) Set(name, value string) {
	if o.Settings == nil {
		o.Settings = map[string]string{}
	}
	o.Settings[name] = value
}

// An Instance is a running server. It is stopped when the test ends.
type Instance struct {
	*Node
	URL    string
	t      testing.TB
	people map[string]*Person
}

// Start returns when the server is ready.
func Start(t testing.TB, o Options) *Instance {
	t.Helper()
	listen := testkit.FreeAddress(t)
	_, port, _ := net.SplitHostPort(listen)
	settings := map[string]string{
		"server.listen": listen, "server.metrics_listen": testkit.FreeAddress(t), "server.log_level": "debug",
		"server.public_url": "http://localhost:" + port, // passkeys need a name
		"server.state_dir":  t.TempDir() + "/server",
	}
	maps.Copy(settings, o.Settings)
	o.Settings = settings
	i := &Instance{Node: &Node{Options: o, t: t}, URL: strings.TrimSuffix(settings["server.public_url"], "/"), t: t, people: map[string]*Person{}}
	i.Start()
	return i
}

// AddNode starts another node on the same database and master secret.
func (i *Instance) AddNode() *Node {
	n := &Node{Options: i.Options, t: i.t}
	n.Settings = maps.Clone(i.Settings)
	n.Set("server.listen", testkit.FreeAddress(i.t))
	n.Set("server.metrics_listen", testkit.FreeAddress(i.t))
	n.Start()
	return n
}

// Command returns a bothy-server command with the node's settings.
func (n *Node) Command(args ...string) *exec.Cmd {
	cmd := exec.Command(testkit.Binary(n.t, "reference/cmd/bothy-server"), append([]string{"-c", os.DevNull}, args...)...)
	cmd.Env = os.Environ()
	for name, value := range n.Settings {
		cmd.Env = append(cmd.Env, fmt.Sprintf("BOTHYD_%s=%s", strings.ToUpper(strings.ReplaceAll(name, ".", "_")), value))
	}
	if n.Wrap != nil {
		n.Wrap(cmd)
	}
	return cmd
}

// Run runs a bothy-server command that must succeed, and returns its output.
func (n *Node) Run(args ...string) []byte {
	n.t.Helper()
	var stderr strings.Builder
	cmd := n.Command(args...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		n.t.Fatalf("bothy-server %s: %v\n%s", args[0], err, &stderr)
	}
	return out
}

// InviteOwner makes an owner as the operator does.
func (i *Instance) InviteOwner(name string) (invitation api.Invitation) {
	i.t.Helper()
	testkit.Check(i.t, json.Unmarshal(i.Run("invite-owner", name, "--json"), &invitation))
	return invitation
}
