package modeltest

import (
	"bytes"
	"context"
	"net"
	"sync"
	"testing"
	"time"

	"bothy.example/terminal/internal/must"
	"bothy.example/terminal/internal/testkit"
	"bothy.example/terminal/reference/device"
	"bothy.example/terminal/reference/internal/host"
	"bothy.example/terminal/reference/internal/server/servertest"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
)

// A heldControl is a host's connection. If it is the control connection, its writes wait for the lock.
type heldControl struct {
	net.Conn
	held    *sync.Mutex
	control bool
}

func (c *heldControl) Write(p []byte) (int, error) {
	if c.control = c.control || bytes.HasPrefix(p, []byte("GET "+api.ControlPath)); c.control {
		c.held.Lock()
		defer c.held.Unlock()
	}
	return c.Conn.Write(p)
}

// startUnreported runs a PTY whose device has left, and holds its session.started back until report is called.
func startUnreported(t *testing.T, openTimeout time.Duration) (in *instance, id protocol.ID, report func()) {
	var held sync.Mutex
	cfg := servertest.Config(t)
	cfg.Terminal.OpenTimeout = openTimeout
	in = startInstance(t, cfg)
	runHost(t, host.Options{Config: in.hostConfig, Dial: func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := new(net.Dialer).DialContext(ctx, network, address)
		return &heldControl{Conn: conn, held: &held}, err
	}})
	in.admitAlice()
	in.awaitHost(true)
	held.Lock()
	report = sync.OnceFunc(held.Unlock)
	t.Cleanup(report)
	first := must.Get(in.alice.Open(t.Context(), in.host, device.Options{Profile: "shell", Cols: 80, Rows: 24}))
	must.Get(first.Next())
	first.Detach()
	return in, first.Session.ID, report
}

func (in *instance) attach(id protocol.ID) error {
	check(in.t, in.alice.StepUp(in.t.Context(), in.alice.StepUpKey))
	terminal, err := in.alice.Attach(in.t.Context(), id, device.Options{Cols: 80, Rows: 24})
	if err == nil {
		defer terminal.Detach()
		_, err = terminal.Next()
	}
	return err
}

// LIF-22: the host is 400 ms away.
func TestAttachWaitsForSessionStarted(t *testing.T) {
	t.Parallel()
	in, id, report := startUnreported(t, limit/12)
	time.AfterFunc(400*time.Millisecond, report)
	check(t, in.attach(id))
}

// RLY-20: session.started takes longer than an attach waits.
func secondOpenTokenHarmsNothing(t *testing.T, _ []lifecycleStep) {
	in, id, report := startUnreported(t, 16*time.Second)
	err := in.attach(id)
	if reaction, _ := device.React(err); reaction != device.ReattachLater {
		t.Fatalf("the device is to %s, after: %v", reaction, err)
	}
	report()
	testkit.Eventually(t, "the session to leave opening", func() bool { return in.session(id).State != api.SessionOpening })
	check(t, in.attach(id))
}
