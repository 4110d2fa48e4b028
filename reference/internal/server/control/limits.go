package control

import (
	"context"
	"time"

	"bothy.example/terminal/reference/internal/server/hosts"
	"bothy.example/terminal/reference/internal/server/store"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
	"bothy.example/terminal/reference/protocol/message"
)

// LIM-4
func (c *connection) sendLimits(h *hosts.Host) error {
	own := h.Limits.InForce(c.s.Terminal)
	limits := message.Limits{IdleTimeoutMS: own.IdleTimeoutMS, DetachGraceMS: own.DetachGraceMS, OutputCounts: own.OutputCounts}
	if limits == c.limits || !c.extensions.Has(protocol.ExtLimits) {
		return nil
	}
	c.limits = limits
	return c.send(limits)
}

// activity leaves the writing to the next sweep, so that it delays no heartbeat, and a host cannot flood the database (LIM-7).
func (c *connection) activity(m *message.Activity) error {
	if len(m.Sessions) > message.MaxActivity {
		return invalid("/sessions")
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, a := range m.Sessions {
		if _, held := c.held[a.SessionID]; held {
			c.active[a.SessionID] = c.heardAt.Add(-api.Millis(a.IdleMS))
		}
	}
	return nil
}

func (c *connection) saveActivity(ctx context.Context) error {
	c.mu.Lock()
	active := c.active
	c.active = map[protocol.ID]time.Time{}
	c.mu.Unlock()
	if len(active) == 0 {
		return nil
	}
	return c.s.DB.Write(ctx, func(tx *store.Tx) error {
		for id, at := range active {
			if _, err := tx.Exec(ctx, `UPDATE sessions SET active_at = $1 WHERE id = $2 AND host_id = $3`, at, id, c.host); err != nil {
				return err
			}
		}
		return nil
	})
}
