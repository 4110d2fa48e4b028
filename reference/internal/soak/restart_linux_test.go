package soak

import (
	"context"
	"fmt"
	"net"
	"os"
	"slices"
	"sync"
	"syscall"
	"testing"
	"time"

	"bothy.example/terminal/conformance/instance"
	"bothy.example/terminal/internal/testkit"
	"bothy.example/terminal/reference/internal/host"
	"bothy.example/terminal/reference/internal/host/asuser/ptyhelper"
	"bothy.example/terminal/reference/internal/host/config"
	"bothy.example/terminal/reference/internal/host/solo"
	"bothy.example/terminal/reference/protocol"
)

// A fleet is many of the real host service, with its real back-off, inside this process.
type fleet struct {
	mu      sync.Mutex
	arrived []time.Time // the connections that reached the server
}

func (f *fleet) dial(ctx context.Context, network, address string) (net.Conn, error) {
	conn, err := new(net.Dialer).DialContext(ctx, network, address)
	if err == nil {
		f.mu.Lock()
		defer f.mu.Unlock()
		f.arrived = append(f.arrived, time.Now())
	}
	return conn, err
}

func (f *fleet) takeArrivals() (arrived []time.Time) {
	f.mu.Lock()
	defer f.mu.Unlock()
	arrived, f.arrived = f.arrived, nil
	return arrived
}

func startFleet(t *testing.T, i *instance.Instance, hosts int) *fleet {
	dir, err := os.MkdirTemp("", "fleet") // t.TempDir is too long for a socket's path
	check(t, err)
	f, running := new(fleet), new(sync.WaitGroup)
	t.Cleanup(func() {
		running.Wait()
		os.RemoveAll(dir)
	})
	i.Owner()
	inParallel(t, hosts, func(n int) error {
		c := config.Default()
		c.StateDir, c.SessionUsers = fmt.Sprint(dir, "/", n), []string{"user"}
		_, err := addHost(t.Context(), i, nil, protocol.ID{}, func(code string) (string, error) {
			return host.Pair(t.Context(), host.PairOptions{Config: c, ServerURL: i.URL, Code: code})
		})
		running.Go(func() {
			if err := solo.Run(t.Context(), host.Options{Config: c, Dial: f.dial}); err != nil {
				t.Errorf("a host has stopped: %v", err)
			}
		})
		return err
	})
	awaitHosts(t, i, hosts)
	return f
}

// WSC-10, WSC-31: all hosts share one address, whose limit has its default.
func TestHostsReturnAfterARestart(t *testing.T) {
	begin(t)
	i, hosts := instance.Start(t, options(testkit.Postgres(t))), size(20, 1000)
	f := startFleet(t, i, hosts)
	vacuum(t, i)
	for _, signal := range size([]os.Signal{syscall.SIGTERM}, []os.Signal{syscall.SIGTERM, syscall.SIGKILL}) {
		logins := len(i.Audit("host.connect"))
		f.takeArrivals()
		i.Stop(signal)
		i.Owner().Close()
		i.Start()
		start := time.Now()
		var calls samples
		testkit.Eventually(t, "the hosts to return", func() bool {
			calls = append(calls, timed(t, 1, func(int) error {
				_, err := i.Owner().Sessions(t.Context(), nil)
				return err
			})...)
			return int(metric(t, i.Node, "bothy_host_connections")) == hosts
		})
		awaitHosts(t, i, hosts)
		took, arrived := time.Since(start), f.takeArrivals()
		if rows := len(i.Audit("host.connect")) - logins; rows != hosts {
			t.Errorf("%d hosts made %d logins and refusals", hosts, rows)
		}
		target(took <= 20*time.Second, "%d hosts are back %.1f s after a node that was %v; at most 20 s", hosts, took.Seconds(), signal)
		target(len(arrived) == hosts, "they made %d connections, at most %d in 100 ms, and a person's call took at most %.0f ms; one each",
			len(arrived), busiest(arrived, 100*time.Millisecond), calls.ms(100))
	}
}

// busiest returns the most of the sorted times that lie within one window.
func busiest(times []time.Time, window time.Duration) (most int) {
	for first, at := range times {
		end, _ := slices.BinarySearchFunc(times, at.Add(window), time.Time.Compare)
		most = max(most, end-first)
	}
	return most
}

func TestMain(m *testing.M) { ptyhelper.ReapIfAsked(); m.Run() }
