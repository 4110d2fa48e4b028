package e2e

import (
	"io"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"bothy.example/terminal/internal/testkit"
	"bothy.example/terminal/reference/device"
	"bothy.example/terminal/reference/internal/demo"
	"bothy.example/terminal/reference/internal/host"
	"bothy.example/terminal/reference/internal/server/config"
	"bothy.example/terminal/reference/protocol/api"
)

// behind puts a network in front of a server. A connection's kind is its path.
func behind(t *testing.T, network *testkit.Network, c *config.Config, adjust func(*testkit.Route)) {
	server := c.Server.Listen
	c.Server.PublicURL = "http://" + network.Listen(t, func(requestLine func() string) testkit.Route {
		_, path, _ := strings.Cut(requestLine(), " ")
		path, _, _ = strings.Cut(path, " ")
		route := testkit.Route{To: server, Kind: path}
		adjust(&route)
		return route
	})
}

func (i instance) openResuming() *device.Terminal {
	i.t.Helper()
	term, err := i.Client.OpenTerminal(i.t.Context(), i.HostID, device.TerminalOptions{
		Options:  device.Options{Profile: demo.Profile, Cols: 80, Rows: 24},
		OnStatus: func(term *device.Terminal, _ device.Status) { term.Release() },
	})
	check(i.t, err)
	return term
}

func read(t *testing.T, term *device.Terminal, n int64) {
	t.Helper()
	stop := time.AfterFunc(testkit.Patience, term.Detach).Stop
	_, err := io.CopyN(io.Discard, term, n)
	stop()
	check(t, err)
}

// WSC-16, RES-20. Neither heartbeats nor the server's timeouts come to the rescue, and another device is heard all the while.
func TestASilentControlConnectionIsReplacedWhileADeviceWaits(t *testing.T) {
	t.Parallel()
	var network testkit.Network
	var dials atomic.Int32
	i := start(t, "stty raw -echo; printf .; exec cat", demo.Options{
		Host: func(o *host.Options) { o.ProbeInterval = time.Second },
		Server: func(c *config.Config) {
			c.Terminal.HostHeartbeatInterval, c.Terminal.HostAuthTimeout = time.Minute, time.Minute
			c.Terminal.HostDuplicateProbeTimeout = 300 * time.Millisecond
			behind(t, &network, c, func(r *testkit.Route) {
				if r.Kind != api.ControlPath {
					return
				}
				switch dials.Add(1) {
				case 2, 3:
					r.BlackHole = true
				case 4: // its identify is lost
					var pieces atomic.Int32
					r.Kind, r.Watch = "half", func() {
						if pieces.Add(1) == 2 {
							network.Lose(testkit.ToServer, "half")
						}
					}
				}
			})
		},
	})
	busy, waiting := i.openResuming(), i.openResuming()
	defer busy.Detach()
	defer waiting.Detach()
	read(t, busy, 1)
	read(t, waiting, 1)
	go func() {
		for err := error(nil); err == nil; time.Sleep(20 * time.Millisecond) {
			_, err = busy.Write([]byte("k"))
		}
	}()
	network.BlackHole(api.ControlPath)
	network.Cut(api.StreamPath(waiting.Session.ID))
	_, err := waiting.Write([]byte("k"))
	check(t, err)
	if read(t, waiting, 1); dials.Load() < 5 {
		t.Errorf("the session is back after %d control connections", dials.Load())
	}
}

// WSC-20, RES-20
func TestAFailedDataDialIsRepeatedForADeviceThatResumes(t *testing.T) {
	t.Parallel()
	var network testkit.Network
	var dials, streams atomic.Int32
	i := start(t, "stty raw -echo; printf .; exec cat", demo.Options{
		Host: func(o *host.Options) { o.ProbeInterval = 500 * time.Millisecond },
		Server: func(c *config.Config) {
			behind(t, &network, c, func(r *testkit.Route) {
				if strings.Contains(r.Kind, "/hosts/sessions/") {
					if n := dials.Add(1); n == 2 || n == 3 {
						r.To, r.BlackHole = "", n == 3
					}
				} else if strings.HasSuffix(r.Kind, "/stream") {
					streams.Add(1)
				}
			})
		},
	})
	term := i.openResuming()
	defer term.Detach()
	read(t, term, 1)
	network.Cut(api.StreamPath(term.Session.ID))
	_, err := term.Write([]byte("k"))
	check(t, err)
	if read(t, term, 1); streams.Load() >= 4 {
		t.Errorf("each failed dial cost the device an attach: %d streams", streams.Load())
	}
}

// LIF-20. It counts what the whole process holds, so it runs alone.
func TestSessionsThatResumeLeaveNothingBehind(t *testing.T) {
	const sessions, printed = 6, 1 << 20
	var network testkit.Network
	i := start(t, "stty raw -echo; head -c 1048576 /dev/zero; exec head -c 1", demo.Options{Server: func(c *config.Config) {
		c.Terminal.MaxSessionsPerPerson, c.Terminal.MaxSessionsPerHost = sessions, sessions
		behind(t, &network, c, func(*testkit.Route) {})
	}})
	held := func() (goroutines int, heap uint64) {
		var m runtime.MemStats
		runtime.GC()
		runtime.GC() // the second empties the pools
		runtime.ReadMemStats(&m)
		return runtime.NumGoroutine(), m.HeapAlloc
	}
	goroutines, heap := held()
	var terminals []*device.Terminal
	for range sessions {
		term := i.openResuming()
		read(t, term, printed/2)
		network.Cut(api.StreamPath(term.Session.ID))
		read(t, term, printed/2)
		terminals = append(terminals, term)
	}
	if _, during := held(); during < heap+sessions*printed {
		t.Fatalf("the count misses the sessions: %d bytes, and %d before", during, heap)
	}
	for _, term := range terminals[:sessions/2] { // these exit, with input left over
		_, err := term.Write(make([]byte, 200_000))
		check(t, err)
		_, err = io.Copy(io.Discard, term)
		check(t, err)
	}
	check(t, i.Client.Logout(t.Context()))
	for _, term := range terminals {
		term.Detach()
	}
	i.Client.Close()
	testkit.Eventually(t, "goroutines and memory to be given back", func() bool {
		g, h := held()
		return g <= goroutines && h < heap+printed
	})
}
