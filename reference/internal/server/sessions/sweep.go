package sessions

import (
	"context"
	"slices"
	"time"

	"bothy.example/terminal/reference/internal/server/audit"
	"bothy.example/terminal/reference/internal/server/store"
	"bothy.example/terminal/reference/protocol"
)

const batchSize = 50

// Run keeps the time limits until ctx ends. An alarm keeps them to the moment;
// the sweep makes up for whatever was missed: a lost note, a dead node, an outage.
func (s *Service) Run(ctx context.Context) {
	ticker := time.NewTicker(s.Terminal.SweepInterval)
	defer ticker.Stop()
	var reviewed time.Time // grants that expired before this have been dealt with
	for full := true; ; {
		s.alarm.clear()
		started := time.Now()
		if err := s.enforceLimits(ctx, full, reviewed, started); err == nil {
			reviewed = started
		} else if ctx.Err() == nil {
			s.Node.LogFailure("sweep the sessions", err)
		}
		select {
		case <-ctx.Done():
			return
		case <-s.alarm.timer.C:
			full = false
		case <-ticker.C:
			full = true
		case <-s.sweepNow:
			full = true
		}
	}
}

// SweepSoon asks for a sweep out of turn.
func (s *Service) SweepSoon() {
	select {
	case s.sweepNow <- struct{}{}:
	default:
	}
}

func (s *Service) enforceLimits(ctx context.Context, full bool, reviewed, now time.Time) error {
	expiry, _, err := s.nextDue(ctx, reviewed)
	switch {
	case err != nil:
	case full || !expiry.IsZero() && !expiry.After(now):
		err = s.sweep(ctx)
	default:
		err = s.tick(ctx, now)
	}
	if err != nil {
		return err
	}
	expiry, limit, err := s.nextDue(ctx, now)
	s.alarm.set(expiry)
	s.alarm.set(limit)
	return err
}

// nextDue returns the first expiry of a grant after a time, and the first limit of a session.
func (s *Service) nextDue(ctx context.Context, after time.Time) (expiry, limit time.Time, err error) {
	err = s.DB.Row(ctx, `SELECT (SELECT min(expires_at) FROM grants WHERE revoked_at IS NULL AND expires_at > $1),
		(SELECT min(due_at) FROM sessions WHERE `+live+`)`, after).Scan(&expiry, &limit)
	return expiry, limit, err
}

// tick attends to the sessions whose limit has come.
func (s *Service) tick(ctx context.Context, now time.Time) error {
	due, err := store.All(ctx, s.DB, store.Column[protocol.ID], `SELECT id FROM sessions WHERE `+live+` AND due_at <= $1`, now)
	if err != nil {
		return err
	}
	return inBatches(ctx, s.DB, due, func(tx *store.Tx, id protocol.ID) error {
		r, changed, err := s.step(ctx, tx, id, Event{Kind: Tick}, audit.System)
		if err != nil || changed {
			return err
		}
		// The limit may have been raised since due_at was written.
		_, err = tx.Exec(ctx, `UPDATE sessions SET due_at = $1 WHERE id = $2`, r.Due(s.limitsOf(r)), id)
		return err
	})
}

// sweep looks without the write lock, and again with it at what seems due (LIF-18).
func (s *Service) sweep(ctx context.Context) error {
	here := s.links.all()
	all, err := review(ctx, s.DB, time.Now(), "")
	if err != nil {
		return err
	}
	var due []protocol.ID
	rows := make(map[protocol.ID]*Session, len(all))
	for _, r := range all {
		if rows[r.ID] = r.Session; s.Changes(r.Session, r.verdict()) {
			due = append(due, r.ID)
		}
	}
	for _, l := range here {
		if r := rows[l.id]; r != nil {
			l.follow(r)
		} else {
			l.refresh()
		}
	}
	if err := inBatches(ctx, s.DB, due, func(tx *store.Tx, id protocol.ID) error { return s.reviewOne(ctx, tx, id) }); err != nil {
		return err
	}
	busy := slices.DeleteFunc(here, func(l *link) bool { return !l.uncounted() || l.ending.Load() })
	return inBatches(ctx, s.DB, busy, func(tx *store.Tx, l *link) error { return l.flush(ctx, tx, Event{}) })
}

func (s *Service) reviewOne(ctx context.Context, tx *store.Tx, id protocol.ID) error {
	found, err := review(ctx, tx, tx.Now, ` AND id = $2`, id)
	if err == nil && len(found) == 1 {
		_, err = s.Apply(ctx, tx, found[0].Session, found[0].verdict(), audit.System)
	}
	return err
}

// inBatches keeps a backlog, as after an outage, from holding the write lock for long.
func inBatches[T any](ctx context.Context, db *store.DB, items []T, change func(*store.Tx, T) error) error {
	for batch := range slices.Chunk(items, batchSize) {
		err := db.Write(ctx, func(tx *store.Tx) error {
			for _, item := range batch {
				if err := change(tx, item); err != nil {
					return err
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// Detach records that this node's streams have gone, in one transaction (RLY-13).
func (s *Service) Detach(ctx context.Context, tx *store.Tx) error {
	for _, l := range s.links.all() {
		if err := l.flush(ctx, tx, l.ownEvent(Event{Kind: Parted})); err != nil {
			return err
		}
	}
	return nil
}
