// Package servertest runs the real server inside a test, and checks all its
// HTTP traffic against openapi.yaml.
package servertest

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"sync"
	"testing"

	"bothy.example/terminal/internal/must"
	"bothy.example/terminal/internal/testkit"
	"bothy.example/terminal/reference/internal/server"
	"bothy.example/terminal/reference/internal/server/config"
	"bothy.example/terminal/reference/internal/server/store"
	"bothy.example/terminal/spec/openapi"
)

// A Server is one running node. It stops with the test.
type Server struct {
	*server.Server
	Config config.Config
	URL    string // the public one, at which a proxy checks the traffic
	Direct string // the node's own address, like "127.0.0.1:41234"
	Stop   func()

	succeeded sync.Map // of routes
}

// Each runs test in parallel with a Config for each kind of database.
func Each(t *testing.T, test func(*testing.T, config.Config)) {
	t.Helper()
	t.Parallel()
	t.Run("sqlite", func(t *testing.T) { t.Parallel(); test(t, Config(t)) })
	t.Run("postgres", func(t *testing.T) { t.Parallel(); test(t, PostgresConfig(t)) })
}

// EachStarted is Each on a running node, with a device of its owner "ann".
func EachStarted(t *testing.T, test func(t *testing.T, s *Server, ann *Device)) {
	t.Helper()
	Each(t, func(t *testing.T, cfg config.Config) {
		s := Start(t, cfg)
		test(t, s, s.Owner(t, "ann"))
	})
}

// Config returns the settings of a new instance on SQLite, with rate limits that no test reaches.
func Config(t testing.TB) config.Config {
	cfg := config.Default()
	cfg.Server.StateDir, cfg.Server.PublicURL, cfg.Database.MaxConnections = t.TempDir(), "", 4
	cfg.Limits.PerPerson, cfg.Limits.PerHost, cfg.Limits.PerAddress = 1e6, 1e6, 1e6
	return cfg
}

// PostgresConfig is Config on PostgreSQL.
func PostgresConfig(t testing.TB) config.Config {
	cfg := Config(t)
	cfg.Database.URL = testkit.Postgres(t)
	return cfg
}

// Start runs a node. A public URL that is empty or only a path gets the proxy's origin.
// So Start with another node's Config gives a second node, which is reached at Direct.
func Start(t testing.TB, cfg config.Config) *Server {
	t.Helper()
	return StartAt(t, cfg, testkit.FreeAddress(t))
}

// Restart stops s, and starts a node in its place.
func (s *Server) Restart(t testing.TB, cfg config.Config) *Server {
	t.Helper()
	s.Stop()
	return StartAt(t, cfg, s.Direct)
}

// StartAt is Start on a given address.
func StartAt(t testing.TB, cfg config.Config, address string) *Server {
	t.Helper()
	return Run(t, cfg, testkit.Listen(t, address), Log(t))
}

// Run is Start on a given listener, with a given log.
func Run(t testing.TB, cfg config.Config, listener net.Listener, log *slog.Logger) *Server {
	t.Helper()
	s := &Server{Direct: listener.Addr().String()}
	if cfg.Server.PublicURL == "" || cfg.Server.PublicURL[0] == '/' {
		proxy := httptest.NewServer(openapi.Proxy(&url.URL{Scheme: "http", Host: s.Direct}, func(route string, status int, err error) {
			if err != nil {
				t.Error(err)
			} else if status < 400 {
				s.succeeded.Store(route, true)
			}
		}))
		t.Cleanup(proxy.Close)
		cfg.Server.PublicURL = fmt.Sprintf("http://localhost:%d%s", proxy.Listener.Addr().(*net.TCPAddr).Port, cfg.Server.PublicURL)
	}
	s.Config, s.URL = cfg, cfg.BaseURL()
	var err error
	s.Server, err = server.New(t.Context(), cfg, log)
	OK(t, err)
	ctx, cancel := context.WithCancel(context.Background())
	served := make(chan error, 1)
	go func() { served <- s.Serve(ctx, listener) }()
	s.Stop = sync.OnceFunc(func() {
		cancel()
		if err := <-served; err != nil {
			t.Errorf("the server failed: %v", err)
		}
		s.Close()
	})
	t.Cleanup(s.Stop)
	return s
}

// Succeeded reports whether the proxy has seen a route, like "GET /me", succeed.
func (s *Server) Succeeded(route string) bool {
	_, seen := s.succeeded.Load(route)
	return seen
}

// DB opens the node's database a second time.
func (s *Server) DB(t testing.TB) *store.DB {
	db := must.Get(store.Open(t.Context(), store.Options{URL: s.Config.Database.URL, File: s.Config.SQLiteFile(), Log: Log(t)}))
	t.Cleanup(func() { db.Close() })
	return db
}

// Log writes to the test's output.
func Log(t testing.TB) *slog.Logger { return slog.New(slog.NewTextHandler(t.Output(), nil)) }

// Loopback is server.trusted_proxies for a test that plays the proxy.
var Loopback = []netip.Prefix{netip.MustParsePrefix("127.0.0.1/32")}
