// Package control serves the hosts' control connections. What it tells a host
// follows from the rows of that host and its sessions, whichever node changed
// them, so a note only has to say where to look.
package control

import (
	"context"
	"log/slog"
	"net/http"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"bothy.example/terminal/reference/internal/server/audit"
	"bothy.example/terminal/reference/internal/server/bus"
	"bothy.example/terminal/reference/internal/server/config"
	"bothy.example/terminal/reference/internal/server/hosts"
	"bothy.example/terminal/reference/internal/server/httpx"
	"bothy.example/terminal/reference/internal/server/keys"
	"bothy.example/terminal/reference/internal/server/node"
	"bothy.example/terminal/reference/internal/server/relay"
	"bothy.example/terminal/reference/internal/server/sessions"
	"bothy.example/terminal/reference/internal/server/store"
	"bothy.example/terminal/reference/protocol"
)

// Deps are what a Service uses.
type Deps struct {
	Terminal config.Terminal
	DB       *store.DB
	Bus      *bus.Bus
	Audit    *audit.Log
	Keys     *keys.Ring
	Node     *node.Node
	Hosts    *hosts.Service
	Sessions *sessions.Service
	Log      *slog.Logger
}

// Service holds this node's control connections.
type Service struct {
	Deps
	duplicates prometheus.Counter
	byHost     sync.Map // protocol.ID -> *connection
}

// New adds the control channel to router.
func New(d Deps, router *httpx.Router, metrics prometheus.Registerer) *Service {
	s := &Service{Deps: d, duplicates: promauto.With(metrics).NewCounter(prometheus.CounterOpts{
		Name: "bothy_host_duplicates_total", Help: "Hosts disabled because their keys were in use twice."})}
	promauto.With(metrics).NewGaugeFunc(prometheus.GaugeOpts{Name: "bothy_host_connections", Help: "Control connections on this node."},
		func() (n float64) {
			for range s.byHost.Range {
				n++
			}
			return n
		})
	metrics.MustRegister(offlineCollector{s})
	s.Bus.Subscribe(bus.Resync, func(bus.Note) { s.resync() })
	s.Bus.Subscribe(bus.LockChanged, func(bus.Note) { s.resync() })
	s.Bus.Subscribe(bus.HostChanged, s.onChange)
	s.Bus.Subscribe(bus.SessionChanged, s.onChange)
	s.Node.AnswerProbes(bus.ProbeHost, func(question bus.Note) *relay.Conn {
		if c, ok := s.byHost.Load(question.Host); ok {
			return c.(*connection).socket
		}
		return nil
	})
	router.Handle("GET /hosts/connect", func(w http.ResponseWriter, r *http.Request) error {
		return s.Node.Socket(w, r, func(socket *relay.Conn) error { return s.serve(r, socket) })
	})
	return s
}

// RLY-19
func (s *Service) onChange(note bus.Note) {
	if c, ok := s.byHost.Load(note.Host); ok {
		c.(*connection).markDirty(note.Session)
	}
}

func (s *Service) resync() {
	for _, c := range s.byHost.Range {
		c.(*connection).markDirty(wholeHost)
	}
}

// Run makes up for lost notes, keeps last_seen_at, and names the hosts of stopped nodes, until ctx ends.
func (s *Service) Run(ctx context.Context) {
	ticker := time.NewTicker(s.Terminal.SweepInterval)
	defer ticker.Stop()
	var stranded map[protocol.ID]bool
	for {
		select {
		case <-ctx.Done():
			return
		case now := <-ticker.C:
			s.resync()
			stranded = s.logStranded(ctx, stranded)
			if _, err := s.DB.Exec(ctx, `UPDATE hosts SET last_seen_at = $1 WHERE node_id = $2`, now, s.Node.ID); ctx.Err() == nil {
				s.Node.LogFailure("record which hosts are connected", err)
			}
		}
	}
}

// add makes c its host's connection on this node, and closes the one before (WSC-28).
func (s *Service) add(c *connection) {
	if older, ok := s.byHost.Swap(c.host, c); ok && older != c {
		s.Node.Dismiss(older.(*connection).socket, errSuperseded)
	}
}
