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
	"bothy.example/terminal/reference/internal/server/control"
	"bothy.example/terminal/reference/internal/server/hosts"
	"bothy.example/terminal/reference/internal/server/httpx"
	"bothy.example/terminal/reference/internal/server/identity"
	"bothy.example/terminal/reference/internal/server/keys"
	"bothy.example/terminal/reference/internal/server/node"
	"bothy.example/terminal/reference/internal/server/sessions"
	"bothy.example/terminal/reference/internal/server/store"
)

// A Server is one node.
type Server struct {
	cfg      config.Config
	log      *slog.Logger
	db       *store.DB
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
	if err := makeStateDir(cfg); err != nil {
		return nil, err
	}
	db, err := store.Open(ctx, storeOptions(cfg, log))
	if err != nil {
		return nil, err
	}
	s := &Server{cfg: cfg, log: log, db: db, metrics: newRegistry()}
	if err := s.assemble(ctx); err != nil {
		db.Close()
		return nil, err
	}
	return s, nil
}

// assemble starts nothing. The operator's commands need the sessions too, which a change of rights may end.
func (s *Server) assemble(ctx context.Context) (err error) {
	if s.keys, err = keys.Open(ctx, s.db, s.cfg.SecretFile()); err != nil {
		return err
	}
	s.router = httpx.NewRouter(s.log, s.metrics)
	s.audit = audit.New(s.db, s.keys.Secret, s.cfg.Limits.AuditDenials, s.log)
	s.identity = identity.New(s.cfg, s.db, s.audit, s.keys)
	s.identity.Register(s.router)
	s.node = node.New(node.Parts{Config: s.cfg, DB: s.db, Audit: s.audit, Keys: s.keys, Identity: s.identity, Metrics: s.metrics, Log: s.log})
	hosts := hosts.New(s.node, s.router)
	s.sessions = sessions.New(s.node, hosts, s.router)
	s.control = control.New(s.node, hosts, s.sessions, s.router)
	return nil
}

// Close releases the database. Call it after Serve has returned.
func (s *Server) Close() error { return s.db.Close() }

// Metrics returns what /metrics would show.
func (s *Server) Metrics() prometheus.Gatherer { return s.metrics }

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
