package soak

import (
	"crypto/rand"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"testing"

	"bothy.example/terminal/conformance/instance"
	"bothy.example/terminal/conformance/sandbox"
	"bothy.example/terminal/internal/testkit"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
)

// A cluster is two nodes on PostgreSQL behind a switchboard, and two hosts.
//
// The host "isolated" is bothy-host with real accounts and helpers. It backs off
// for up to 20 s, so its control connection is spared. The host "single" is the
// same service as one user, with a short back-off, and is spared nothing.
type cluster struct {
	*instance.Instance
	t        *testing.T
	board    testkit.Network
	second   *instance.Node // the one that dies
	isolated *sandbox.Host
	single   *exec.Cmd
	mark     string // begins the title of each session's processes
	alice    *instance.Person
	hosts    map[string]protocol.ID
	grants   map[string]api.Grant // alice's, by host
	logs     []*testkit.Buffer
}

func newCluster(t *testing.T) *cluster {
	sandbox.Need(t, "perl")
	door, steadyDoor := testkit.FreeAddress(t), testkit.FreeAddress(t)
	o := options(testkit.Postgres(t))
	o.Set("server.public_url", "http://"+door)
	o.Set("database.max_connections", "4")
	o.Set("limits.per_host", "1000000")
	o.Set("limits.per_address", "1000000")
	o.Set("terminal.max_sessions_per_person", "1000") // an opening whose answer was lost counts until its deadline
	o.Set("terminal.max_sessions_per_host", "1000")
	o.Set("terminal.sweep_interval", "1s")
	o.Set("terminal.host_duplicate_probe_timeout", "200ms")
	c := &cluster{Instance: instance.Start(t, o), t: t, mark: "soak-" + rand.Text(), hosts: map[string]protocol.ID{}, grants: map[string]api.Grant{}}
	c.second = c.AddNode()
	nodes := [2]string{c.Settings["server.listen"], c.second.Settings["server.listen"]}
	c.board.Serve(t, testkit.Listen(t, door), switchboard(nodes, false))
	c.board.Serve(t, testkit.Listen(t, steadyDoor), switchboard(nodes, true))
	c.alice = c.Person("alice")
	c.addSingle()
	c.addIsolated("http://" + steadyDoor)
	for name := range c.hosts {
		c.admit(name)
	}
	awaitHosts(t, c.Instance, len(c.hosts))
	c.logs = append(c.logs, &c.Log, &c.second.Log)
	return c
}

func (c *cluster) addSingle() {
	h := c.AddHost(instance.HostOptions{
		Commands: map[string][]string{"numbering": {"/usr/bin/perl", "-e", numbering, c.mark, "single"}},
		Assignee: c.alice, Assign: map[*instance.Person]string{c.alice: "alice", c.Owner(): "bob"},
		Wrap: func(cmd *exec.Cmd) { c.single = cmd },
	})
	c.hosts["single"], c.logs = h.ID, append(c.logs, &h.Log)
}

func (c *cluster) addIsolated(server string) {
	h := sandbox.NewHost(c.t, server, "alice", "bob")
	h.Configure([]string{"alice", "bob"}, fmt.Sprintf("[[host_service.profiles]]\nname = 'numbering'\nkind = 'command'\n"+
		"command = ['/usr/bin/perl', '-e', %q, %q, 'isolated']", numbering, c.mark))
	id, err := addHost(c.t.Context(), c.Instance, map[protocol.ID]string{c.alice.ID: "alice", c.Owner().ID: "bob"}, c.alice.ID,
		func(code string) (string, error) { return h.Pair(code), nil })
	check(c.t, err)
	h.Supervise()
	c.hosts["isolated"], c.isolated, c.logs = id, h, append(c.logs, h.Log)
}

// insist repeats a call, which may meet a connection that a fault has broken.
func (c *cluster) insist(what string, call func() error) {
	c.t.Helper()
	var err error
	defer func() {
		if err != nil {
			c.t.Logf("the last error: %v", err)
		}
	}()
	testkit.Eventually(c.t, what, func() bool { err = call(); return err == nil })
}

func (c *cluster) admit(host string) {
	c.insist("a grant", func() (err error) {
		c.grants[host], err = grant(c.t.Context(), c.Instance, c.alice.ID, c.hosts[host])
		return err
	})
}

// holdings counts what would grow if sessions left something behind.
func (c *cluster) holdings() map[string]int {
	c.board.Cut(apiLine)
	single, err := os.ReadDir(fmt.Sprint("/proc/", c.single.Process.Pid, "/fd"))
	check(c.t, err)
	isolated, err := strconv.Atoi(c.isolated.Sh(`ls "/proc/$(pgrep -of '^\S*bothy-host run')/fd" | wc -l`))
	check(c.t, err)
	held := map[string]int{"files of the single host": len(single), "files of the isolated host": isolated}
	for name, n := range map[string]*instance.Node{"node 1": c.Node, "node 2": c.second} {
		held["goroutines of "+name] = int(metric(c.t, n, "go_goroutines"))
		held["files of "+name] = int(metric(c.t, n, "process_open_fds"))
	}
	return held
}
