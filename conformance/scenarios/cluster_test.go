package scenarios

import (
	"crypto/tls"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"syscall"

	"bothy.example/terminal/conformance/instance"
	"bothy.example/terminal/internal/testkit"
	"bothy.example/terminal/reference/device"
)

func init() { register(clusterSteps, "TM-T15") }

// A cluster is two nodes behind nginx.
type cluster struct {
	*opening
	dir, address string
	nodes        []*instance.Node
	nginx        *testkit.Process
	log          testkit.Buffer
}

func clusterSteps(sc stepper, w *world) {
	c := part[cluster](w)
	c.opening = theOpening(w)
	sc.Step(`^two nodes behind nginx$`, c.startNodes)
	sc.Step(`^nginx sends devices to the first node and hosts to the (first|second)$`, func(node string) {
		c.routeHostsTo(c.nodes[map[string]int{"first": 0, "second": 1}[node]])
	})
	sc.Step(`^(\w+) opens, detaches and attaches until each node has relayed a session$`, c.useBoth)
	sc.Step(`^the device is told (\d+)$`, func(code int) error { return cutOffWith(c.answer, code, "") })
	sc.Step(`^no node has counted a side without a counterpart$`, func() { c.wantLone("0 0 0 0") })
	sc.Step(`^the first node has counted (\d+) lone devices, and the second (\d+) lone hosts$`, func(devices, hosts string) {
		c.wantLone(devices + " 0 0 " + hosts)
	})
	sc.Step(`^the node that relays the session gets (SIGTERM|SIGKILL)$`, func(signal string) {
		c.relayingNode().Stop(map[string]os.Signal{"SIGTERM": syscall.SIGTERM, "SIGKILL": syscall.SIGKILL}[signal])
	})
	sc.Step(`^(\w+) attaches without a step-up, as soon as the host is back$`, func(name string) {
		client := neverSteppingUp(w.instance().Person(name))
		testkit.Eventually(w.T, "the host to be back", func() bool { return c.hostConnections() == 1 && w.instance().View(c.host).Connected })
		c.attach(client)
	})
}

func (c *cluster) startNodes() {
	if _, err := exec.LookPath("nginx"); err != nil {
		testkit.Skip(c.T, "nginx is not on the PATH", "apt-get install nginx")
	}
	c.dir, c.address = c.T.TempDir(), testkit.FreeAddress(c.T)
	options, roots := &part[theServer](c.world).options, c.certify()
	options.Set("server.public_url", "https://"+c.address)
	options.Set("server.trusted_proxies", "127.0.0.1/32")
	options.Device = device.Config{TLS: &tls.Config{RootCAs: roots}}
	c.nodes = []*instance.Node{c.instance().Node, c.instance().AddNode()}
	c.startProxy("")
}

// routeHostsTo sends the data connections of hosts to a node, and all else to the first.
func (c *cluster) routeHostsTo(n *instance.Node) {
	logins := len(c.audited("host.connect", "allowed"))
	c.nginx.Stop(syscall.SIGTERM)
	c.startProxy(fmt.Sprintf("map $uri $node { ~/hosts/sessions/ %s; default %s; }\n", n.Settings["server.listen"], c.nodes[0].Settings["server.listen"]),
		"proxy_pass http://bothy", "proxy_pass http://$node")
	testkit.Eventually(c.T, "the host to log in again", func() bool { return len(c.audited("host.connect", "allowed")) > logins })
	c.instance().AwaitConnected(c.host, true)
}

func (c *cluster) metric(n *instance.Node, series string) int {
	match := regexp.MustCompile(`(?m)^` + regexp.QuoteMeta(series) + ` (\d+)$`).FindStringSubmatch(n.Metrics())
	if match == nil {
		c.T.Fatalf("there is no metric %s", series)
	}
	value, _ := strconv.Atoi(match[1])
	return value
}

// relayingNode returns the node that has the one session, and moves it to the end of c.nodes.
func (c *cluster) relayingNode() *instance.Node {
	if c.metric(c.nodes[0], "bothy_relay_sessions") == 1 {
		c.nodes[0], c.nodes[1] = c.nodes[1], c.nodes[0]
	}
	return c.nodes[1]
}

func (c *cluster) hostConnections() int { return c.metric(c.nodes[0], "bothy_host_connections") }

func (c *cluster) useBoth(name string) {
	const relayed = `bothy_relay_bytes_total{from="host"}`
	// A session lands on either node, so 30 on the same one are no chance.
	for n := 0; n < 4 || c.metric(c.nodes[0], relayed) == 0 || c.metric(c.nodes[1], relayed) == 0; n++ {
		if n == 30 {
			c.T.Fatal("one node relays everything")
		}
		c.open(name)
		c.wantShell(name)
		c.detach()
		c.attach(c.instance().Person(name).Client)
		c.wantSameShell()
		c.check(c.terminal.CloseSession())
		c.wantEnd("client_closed")
	}
}

// wantLone takes the counts of devices and hosts on the first node, then on the second.
func (c *cluster) wantLone(want string) {
	testkit.Eventually(c.T, "the counts of lone sides to be "+want, func() bool {
		var counts []any
		for _, n := range c.nodes {
			for _, side := range []string{"device", "host"} {
				counts = append(counts, c.metric(n, `bothy_relay_no_counterpart_total{side="`+side+`"}`))
			}
		}
		return fmt.Sprint(counts...) == want
	})
}
