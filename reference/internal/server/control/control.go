// Package control serves the hosts' control connections. What it tells a host
// follows from the rows of that host and its sessions, whichever node changed
// them, so a note only has to say where to look.
package control

import (
	"context"
	"maps"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"bothy.example/terminal/reference/internal/server/hosts"
	"bothy.example/terminal/reference/internal/server/httpx"
	"bothy.example/terminal/reference/internal/server/node"
	"bothy.example/terminal/reference/internal/server/relay"
	"bothy.example/terminal/reference/internal/server/sessions"
	"bothy.example/terminal/reference/internal/server/store"
	"bothy.example/terminal/reference/protocol"
)

const probeHost = "probe.host"

// Service holds this node's control connections.
type Service struct {
	*node.Node
	hosts      *hosts.Service
	sessions   *sessions.Service
	duplicates prometheus.Counter

	mu     sync.Mutex
	byHost map[protocol.ID]*connection
}

// New adds the control channel to router.
func New(n *node.Node, h *hosts.Service, ss *sessions.Service, router *httpx.Router) *Service {
	s := &Service{Node: n, hosts: h, sessions: ss, byHost: map[protocol.ID]*connection{}}
	s.duplicates = promauto.With(n.Metrics).NewCounter(prometheus.CounterOpts{
		Name: "bothy_host_duplicates_total", Help: "Hosts disabled because their keys were in use twice."})
	promauto.With(n.Metrics).NewGaugeFunc(prometheus.GaugeOpts{Name: "bothy_host_connections", Help: "Control connections on this node."},
		func() float64 { return float64(len(s.all())) })
	n.Metrics.MustRegister(offlineCollector{s})
	n.DB.Subscribe(s.onNote)
	n.AnswerProbes(probeHost, func(question store.Note) *relay.Conn {
		if c := s.get(question.Host); c != nil {
			return c.socket
		}
		return nil
	})
	router.Handle("GET /hosts/connect", func(w http.ResponseWriter, r *http.Request) error {
		return n.Socket(w, r, func(socket *relay.Conn) { n.Dismiss(socket, s.serve(r, socket)) })
	})
	return s
}

// RLY-19
func (s *Service) onNote(note store.Note) {
	switch note.Kind {
	case node.HostChanged, node.SessionChanged:
		if c := s.get(note.Host); c != nil {
			c.lookAt(note.Session)
		}
	case store.Resync:
		s.resync()
	}
}

func (s *Service) resync() {
	for _, c := range s.all() {
		c.lookAt(everything)
	}
}

// Run makes up for lost notes, keeps last_seen_at, and names the hosts of stopped nodes, until ctx ends.
func (s *Service) Run(ctx context.Context) {
	ticker := time.NewTicker(s.Config.Terminal.SweepInterval)
	defer ticker.Stop()
	var stranded map[protocol.ID]bool
	for {
		select {
		case <-ctx.Done():
			return
		case now := <-ticker.C:
			s.resync()
			stranded = s.logStranded(ctx, stranded)
			if _, err := s.DB.Exec(ctx, `UPDATE hosts SET last_seen_at = $1 WHERE node_id = $2`, now, s.ID); ctx.Err() == nil {
				s.Warn("record which hosts are connected", err)
			}
		}
	}
}

func (s *Service) get(host protocol.ID) *connection {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.byHost[host]
}

func (s *Service) all() []*connection {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Collect(maps.Values(s.byHost))
}

// add makes c its host's connection on this node, and closes the one before (WSC-28).
func (s *Service) add(c *connection) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if older := s.byHost[c.host]; older != nil && older != c {
		s.Dismiss(older.socket, errSuperseded)
	}
	s.byHost[c.host] = c
}

func (s *Service) remove(c *connection) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.byHost[c.host] == c {
		delete(s.byHost, c.host)
	}
}
