// Package server wires the parts of bothy-server together. A Server can run
// inside another program, as it does in the demo.
package server

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"sync/atomic"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"golang.org/x/sync/singleflight"

	"bothy.example/terminal/internal/version"
	"bothy.example/terminal/reference/internal/server/audit"
	"bothy.example/terminal/reference/internal/server/config"
	"bothy.example/terminal/reference/internal/server/httpx"
	"bothy.example/terminal/reference/internal/server/identity"
	"bothy.example/terminal/reference/internal/server/keys"
	"bothy.example/terminal/reference/internal/server/store"
)

// base is what every part of the server is built on.
type base struct {
	cfg      config.Config
	log      *slog.Logger
	db       *store.DB
	keys     *keys.Ring
	audit    *audit.Log
	identity *identity.Service
	router   *httpx.Router
	metrics  prometheus.Registerer
}

// A terminal serves hosts, grants and sessions. The operator's commands make
// one too, for its hook on changes of rights, and never run it.
type terminal interface {
	// Run does the background work until ctx ends.
	Run(ctx context.Context)
	// Shutdown closes every WebSocket with 4013.
	Shutdown(ctx context.Context)
}

// A Server is one node.
type Server struct {
	base
	terminal terminal
	registry *prometheus.Registry
	draining atomic.Bool
	pings    singleflight.Group
}

// New opens the database and the master secret, and creates both on first use.
func New(ctx context.Context, cfg config.Config, log *slog.Logger) (*Server, error) {
	if err := cfg.Validate(); err != nil {
		return nil, err
	}
	if err := makeStateDir(cfg); err != nil {
		return nil, err
	}
	db, err := store.Open(ctx, storeOptions(cfg, log))
	if err != nil {
		return nil, err
	}
	s := &Server{base: base{cfg: cfg, log: log, db: db}, registry: newRegistry()}
	if err := s.assemble(ctx); err != nil {
		db.Close()
		return nil, err
	}
	return s, nil
}

func (s *Server) assemble(ctx context.Context) (err error) {
	if s.keys, err = keys.Open(ctx, s.db, s.cfg.SecretFile()); err != nil {
		return err
	}
	s.metrics = s.registry
	s.router = httpx.NewRouter(s.log, s.metrics)
	s.audit = audit.New(s.db, s.keys.Secret, s.cfg.Limits.AuditDenials, s.log)
	s.identity = identity.New(s.cfg, s.db, s.audit, s.keys)
	s.identity.Register(s.router)
	s.terminal, err = newTerminal(&s.base)
	return err
}

// Close releases the database. Call it after Serve has returned.
func (s *Server) Close() error { return s.db.Close() }

// Metrics returns what /metrics would show.
func (s *Server) Metrics() prometheus.Gatherer { return s.registry }

// Routes lists the routes under /api/v1, each like "GET /hosts/{id}".
func (s *Server) Routes() []string { return s.router.Routes() }

func makeStateDir(cfg config.Config) error {
	if cfg.Database.URL != "" && cfg.Server.MasterSecretFile != "" { // nothing would be kept there
		return nil
	}
	if err := os.MkdirAll(cfg.Server.StateDir, 0o700); err != nil {
		return fmt.Errorf("server.state_dir: %w", err)
	}
	return nil
}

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
