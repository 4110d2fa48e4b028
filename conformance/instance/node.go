package instance

import (
	"io"
	"net/http"
	"os"
	"testing"

	"bothy.example/terminal/internal/testkit"
)

// A Node is one bothy-server process.
type Node struct {
	Options
	// Log holds what every run of the node has printed.
	Log testkit.Buffer

	t       testing.TB
	process *testkit.Process
}

// Start starts the node, or starts it again, and returns when it is ready.
func (n *Node) Start() {
	n.t.Helper()
	n.process = testkit.Start(n.t, n.Command("run"), &n.Log)
	testkit.Eventually(n.t, "the server to be ready", func() bool {
		if n.process.Exited() {
			n.t.Fatalf("the server has stopped:\n%s", &n.Log)
		}
		status, _ := n.get("/readyz")
		return status == http.StatusOK
	})
}

// Stop sends the node a signal, and waits for its end.
func (n *Node) Stop(signal os.Signal) { n.process.Stop(signal) }

// Metrics returns the node's metrics page.
func (n *Node) Metrics() string {
	n.t.Helper()
	status, page := n.get("/metrics")
	if status != http.StatusOK {
		n.t.Fatalf("/metrics: status %d", status)
	}
	return page
}

// get asks the metrics listener, which speaks plain HTTP whatever the node's TLS.
func (n *Node) get(path string) (status int, body string) {
	client := http.Client{Timeout: testkit.Patience, Transport: &http.Transport{DialContext: n.Device.Dial, DisableKeepAlives: true}}
	response, err := client.Get("http://" + n.Settings["server.metrics_listen"] + path)
	if err != nil {
		return 0, ""
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body)
	return response.StatusCode, string(text)
}
