package e2e

import (
	"context"
	"log/slog"
	"net"
	"strings"
	"testing"
	"time"

	"bothy.example/terminal/internal/testkit"
	"bothy.example/terminal/reference/internal/demo"
	"bothy.example/terminal/reference/internal/host"
	"bothy.example/terminal/reference/internal/server/config"
)

func TestIdleSessionOutlastsAProxysLimit(t *testing.T) {
	t.Parallel()
	var proxy string
	term := start(t, "printf ready; exec cat", demo.Options{Server: func(c *config.Config) {
		route := testkit.Route{To: c.Server.Listen, IdleLimit: 2 * time.Second}
		proxy = new(testkit.Network).Listen(t, func(func() string) testkit.Route { return route })
		c.Server.PublicURL = "http://" + proxy
		c.Terminal.HostHeartbeatInterval, c.Terminal.HostHeartbeatMissLimit = 100*time.Millisecond, 100
	}}).open()
	term.until("ready")
	go func() {
		for range 3 { // connections that say nothing are cut, one after another
			if silent, err := net.Dial("tcp", proxy); err == nil {
				_, _ = silent.Read(make([]byte, 1))
				silent.Close()
			}
		}
		_, _ = term.Write([]byte("k"))
	}()
	term.until("k")
}

func withClock(skew time.Duration, o *host.Options) {
	o.Now = func() time.Time { return time.Now().Add(skew) }
}

func TestSmallClockSkewDoesNoHarm(t *testing.T) {
	t.Parallel()
	for _, skew := range []time.Duration{5 * time.Second, -5 * time.Second} {
		start(t, "exit 4", demo.Options{Host: func(o *host.Options) { withClock(skew, o) }}).open().outputUntilExit(4, 0)
	}
}

func TestLargeClockSkewIsNamed(t *testing.T) {
	t.Parallel()
	for skew, want := range map[time.Duration]string{10 * time.Minute: "s ahead of the server's", -10 * time.Minute: "s behind the server's"} {
		ctx, cancel := context.WithCancel(t.Context())
		var log testkit.Buffer
		failed := make(chan bool, 1)
		go func() {
			d, err := demo.Start(ctx, demo.Options{Host: func(o *host.Options) {
				withClock(skew, o)
				o.Log = slog.New(slog.NewTextHandler(&log, nil))
			}})
			if err == nil {
				d.Close()
			}
			failed <- err != nil
		}()
		testkit.Eventually(t, "the host's complaint", func() bool { return strings.Contains(log.String(), "no control connection") })
		if cancel(); !<-failed || !strings.Contains(log.String(), "this machine's clock is") || !strings.Contains(log.String(), want) {
			t.Errorf("%v off, the host logs:\n%s", skew, log.String())
		}
	}
}
