package node

import (
	"context"
	"time"
)

// Lives is the SQL condition that the node in a column has not died.
func Lives(column string) string {
	return `EXISTS (SELECT 1 FROM nodes WHERE nodes.id = ` + column + `)`
}

func (n *Node) renewal() time.Duration { return min(n.cfg.Terminal.SweepInterval, 5*time.Second) }

func (n *Node) lease() time.Duration { return max(4*n.renewal(), 5*time.Second) }

func (n *Node) renew(ctx context.Context) error {
	_, err := n.db.Exec(ctx, `INSERT INTO nodes (id, expires_at) VALUES ($1, $2)
		ON CONFLICT (id) DO UPDATE SET expires_at = excluded.expires_at`, n.ID, time.Now().Add(n.lease()))
	if err == nil && !n.joined.Load() && n.cfg.Database.URL == "" { // an SQLite file has one node, so any other has died
		_, err = n.db.Exec(ctx, `DELETE FROM nodes WHERE id <> $1`, n.ID)
	}
	if err == nil {
		n.joined.Store(true)
	}
	return err
}

// KeepLease renews this node's lease until ctx ends, and strikes off the nodes
// whose lease has run out. Then it calls died (LIF-18).
func (n *Node) KeepLease(ctx context.Context, died func()) {
	ticker := time.NewTicker(n.renewal())
	defer ticker.Stop()
	if n.renew(ctx) == nil {
		died() // this node's predecessor may have
	}
	since, last := time.Now(), time.Now()
	for {
		select {
		case <-ctx.Done():
			return
		case <-n.ctx.Done():
			return
		case <-ticker.C:
		}
		if n.renew(ctx) != nil {
			continue
		}
		// After an outage every lease has run out. The others get time to renew.
		if time.Since(last) > n.lease()/2 {
			since = time.Now()
		}
		if last = time.Now(); last.Sub(since) < n.lease()/2 {
			continue
		}
		if dead, _ := n.db.Exec(ctx, `DELETE FROM nodes WHERE expires_at < $1`, last); dead > 0 {
			n.log.Warn("a node has stopped without shutting down; detaching its sessions", "nodes", dead)
			died()
		}
	}
}
