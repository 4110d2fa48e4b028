// Package server wires the parts of bothy-server together. A Server can run
// inside another program, as it does in the demo.
package server

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"sync/atomic"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"golang.org/x/sync/singleflight"

	"bothy.example/terminal/internal/version"
	"bothy.example/terminal/reference/internal/server/audit"
	"bothy.example/terminal/reference/internal/server/bus"
	"bothy.example/terminal/reference/internal/server/config"
	"bothy.example/terminal/reference/internal/server/control"
	"bothy.example/terminal/reference/internal/server/hosts"
	"bothy.example/terminal/reference/internal/server/httpx"
	"bothy.example/terminal/reference/internal/server/identity"
	"bothy.example/terminal/reference/internal/server/keys"
	"bothy.example/terminal/reference/internal/server/locklog"
	"bothy.example/terminal/reference/internal/server/node"
	"bothy.example/terminal/reference/internal/server/sessions"
	"bothy.example/terminal/reference/internal/server/store"
)

// A Server is one node.
type Server struct {
	// Beside, if it is set before Serve, gets the requests outside the path of the public URL. Only the demo sets it.
	Beside http.Handler

	cfg      config.Config
	log      *slog.Logger
	db       *store.DB
	bus      *bus.Bus
	keys     *keys.Ring
	audit    *audit.Log
	identity *identity.Service
	node     *node.Node
	sessions *sessions.Service
	control  *control.Service
	router   *httpx.Router
	metrics  *prometheus.Registry
	draining atomic.Bool
	pings    singleflight.Group
}

// New opens the database and the master secret, and creates both on first use.
func New(ctx context.Context, cfg config.Config, log *slog.Logger) (*Server, error) {
	if err := cfg.Validate(); err != nil {
		return nil, err
	}
	s, err := connect(ctx, cfg, log)
	if err != nil {
		return nil, err
	}
	if s.keys, err = keys.Open(ctx, s.db, cfg.SecretFile()); err != nil {
		s.Close()
		return nil, err
	}
	// This starts nothing. The operator's commands need the sessions too, which a change of rights may end.
	s.metrics = newRegistry()
	s.router = httpx.NewRouter(log, s.metrics)
	s.audit = audit.New(s.db, s.keys.Secret, cfg.Limits.AuditDenials, log)
	s.identity = identity.New(cfg, s.db, s.bus, s.audit, s.keys)
	s.identity.Register(s.router)
	s.node = node.New(cfg, s.db, s.bus, log)
	hosts := hosts.New(hosts.Deps{Config: cfg, DB: s.db, Bus: s.bus, Audit: s.audit, Keys: s.keys, Identity: s.identity}, s.router)
	s.sessions = sessions.New(sessions.Deps{Terminal: cfg.Terminal, DB: s.db, Bus: s.bus, Audit: s.audit, Keys: s.keys,
		Identity: s.identity, Node: s.node, Hosts: hosts}, s.router, s.metrics)
	s.control = control.New(control.Deps{Terminal: cfg.Terminal, DB: s.db, Bus: s.bus, Audit: s.audit, Keys: s.keys,
		Node: s.node, Hosts: hosts, Sessions: s.sessions, Log: log}, s.router, s.metrics)
	locklog.Register(locklog.Deps{DB: s.db, Bus: s.bus, Audit: s.audit, Identity: s.identity}, s.router)
	s.db.OnRightsChange, hosts.OnLimitsChange = s.sessions.Revoke, s.sessions.FollowLimits
	return s, nil
}

// connect opens the bus first, since that finds a pooler which would break a migration's lock.
func connect(ctx context.Context, cfg config.Config, log *slog.Logger) (s *Server, err error) {
	s = &Server{cfg: cfg, log: log}
	if cfg.Database.URL == "" || cfg.Server.MasterSecretFile == "" { // or nothing would be kept there
		if err := os.MkdirAll(cfg.Server.StateDir, 0o700); err != nil {
			return nil, fmt.Errorf("server.state_dir: %w", err)
		}
	}
	if s.bus, err = bus.Open(ctx, storeOptions(cfg, log)); err != nil {
		return nil, err
	}
	if s.db, err = store.Open(ctx, storeOptions(cfg, log)); err != nil {
		s.bus.Close()
	}
	return s, err
}

// Close releases the database. Call it after Serve has returned.
func (s *Server) Close() error {
	s.bus.Close()
	return s.db.Close()
}

// Metrics returns what /metrics would show.
func (s *Server) Metrics() prometheus.Gatherer { return s.metrics }

// Routes lists the routes under /api/v1, each like "GET /hosts/{id}".
func (s *Server) Routes() []string { return s.router.Routes() }

func storeOptions(cfg config.Config, log *slog.Logger) store.Options {
	return store.Options{URL: cfg.Database.URL, File: cfg.SQLiteFile(), MaxConnections: cfg.Database.MaxConnections, Log: log}
}

func newRegistry() *prometheus.Registry {
	r := prometheus.NewRegistry()
	r.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	promauto.With(r).NewGauge(prometheus.GaugeOpts{
		Name: "bothy_build_info", Help: "Always 1, with the version as a label.", ConstLabels: prometheus.Labels{"version": version.Version},
	}).Set(1)
	return r
}
