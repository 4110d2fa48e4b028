package control

import (
	"context"
	"errors"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"bothy.example/terminal/reference/internal/server/node"
	"bothy.example/terminal/reference/internal/server/store"
	"bothy.example/terminal/reference/protocol"
)

const scrapeTimeout = 2 * time.Second

var offlineMetric = prometheus.NewDesc("bothy_host_offline", "1 for each active host that is connected to no node.", []string{"host", "name"}, nil)

// An offlineHost is an active host that is not connected.
type offlineHost struct {
	id       protocol.ID
	name     string
	stranded bool // its node has stopped, so none has seen its connection end
}

func (s *Service) offline(ctx context.Context) ([]offlineHost, error) {
	lives := node.Lives("hosts.node_id")
	return store.All(ctx, s.DB, func(r store.Row) (h offlineHost, err error) {
		err = r.Scan(&h.id, &h.name, &h.stranded)
		return h, err
	}, `SELECT id, name, node_id IS NOT NULL AND NOT `+lives+` FROM hosts WHERE state = 'active' AND NOT (reported AND `+lives+`)`)
}

// An offlineCollector reads the database, so every node gives the same answer. In an outage it gives none.
type offlineCollector struct{ s *Service }

func (offlineCollector) Describe(descs chan<- *prometheus.Desc) { descs <- offlineMetric }

func (c offlineCollector) Collect(metrics chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), scrapeTimeout)
	defer cancel()
	found, _ := c.s.offline(ctx)
	for _, h := range found {
		if m, err := prometheus.NewConstMetric(offlineMetric, prometheus.GaugeValue, 1, h.id.String(), h.name); err == nil {
			metrics <- m
		}
	}
}

// logStranded names the stranded hosts that are not in logged, and returns all of them.
func (s *Service) logStranded(ctx context.Context, logged map[protocol.ID]bool) map[protocol.ID]bool {
	found, err := s.offline(ctx)
	if err != nil {
		return logged
	}
	stranded := map[protocol.ID]bool{}
	for _, h := range found {
		if stranded[h.id] = h.stranded; h.stranded && !logged[h.id] {
			s.logOffline(h.id, h.name, "its node has stopped")
		}
	}
	return stranded
}

func (s *Service) logOffline(host protocol.ID, name, why string) {
	s.Log.Warn("a host is offline", "host", host, "name", name, "why", why)
}

// recordEnd says nothing of a connection that another has replaced, or whose host may no longer connect.
func (c *connection) recordEnd(ctx context.Context, tx *store.Tx, why error) error {
	name, err := store.Column[string](tx.Row(ctx, `UPDATE hosts SET node_id = NULL, last_seen_at = $1
		WHERE id = $2 AND connection = $3 AND node_id = $4 RETURNING name`, c.heardAt, c.host, c.number, c.s.Node.ID))
	if errors.Is(err, store.ErrNotFound) {
		return nil
	}
	tx.AfterCommit(func() { c.s.logOffline(c.host, name, why.Error()) })
	return err
}
