package sessions

import (
	"context"
	"slices"
	"sync"
	"time"

	"bothy.example/terminal/reference/internal/server/audit"
	"bothy.example/terminal/reference/internal/server/store"
	"bothy.example/terminal/reference/protocol"
)

// countBatch bounds how long the recording of byte counts holds the write lock.
const countBatch = 100

// Run keeps the time limits until ctx ends. An alarm keeps them to the moment;
// the sweep makes up for whatever was missed: a lost note, a dead node, an outage.
func (s *Service) Run(ctx context.Context) {
	ticker := time.NewTicker(s.Config.Terminal.SweepInterval)
	defer ticker.Stop()
	var reviewed time.Time // grants that expired before this have been dealt with
	for full := true; ; {
		s.alarm.clear()
		started := time.Now()
		if err := s.keepTime(ctx, full, reviewed, started); err == nil {
			reviewed = started
		} else if ctx.Err() == nil {
			s.Warn("sweep the sessions", err)
		}
		select {
		case <-ctx.Done():
			return
		case <-s.alarm.timer.C:
			full = false
		case <-ticker.C:
			full = true
		case <-s.sweepc:
			full = true
		}
	}
}

// SweepSoon asks for a sweep out of turn.
func (s *Service) SweepSoon() {
	select {
	case s.sweepc <- struct{}{}:
	default:
	}
}

func (s *Service) keepTime(ctx context.Context, full bool, reviewed, now time.Time) error {
	expiry, _, err := s.nextDue(ctx, reviewed)
	switch {
	case err != nil:
	case full || !expiry.IsZero() && !expiry.After(now):
		err = s.sweep(ctx)
	default:
		err = s.DB.Write(ctx, func(tx *store.Tx) error { return s.tick(ctx, tx) })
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

func (s *Service) tick(ctx context.Context, tx *store.Tx) error {
	due, err := store.All(ctx, tx, scanSession, selectSessions+live+` AND due_at <= $1`, tx.Now)
	if err != nil {
		return err
	}
	for _, r := range due {
		changed, err := s.Apply(ctx, tx, r, Event{Kind: Tick}, audit.System)
		if err == nil && !changed { // the limit has been raised since due_at was written
			err = s.save(ctx, tx, r)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// LIF-18
func (s *Service) sweep(ctx context.Context) error {
	here := s.links.all()
	var rows map[protocol.ID]*Session
	err := s.DB.Write(ctx, func(tx *store.Tx) (err error) {
		rows, err = s.review(ctx, tx)
		return err
	})
	if err != nil {
		return err
	}
	for _, l := range here {
		if r := rows[l.id]; r != nil {
			l.follow(r)
		} else {
			l.refresh()
		}
	}
	return s.recordCounts(ctx, slices.DeleteFunc(here, func(l *link) bool { return !l.uncounted() || l.ending.Load() }))
}

func (s *Service) recordCounts(ctx context.Context, links []*link) error {
	for batch := range slices.Chunk(links, countBatch) {
		err := s.DB.Write(ctx, func(tx *store.Tx) error {
			for _, l := range batch {
				if err := l.settle(ctx, tx, Event{}); err != nil {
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
		if err := l.settle(ctx, tx, l.stamp(Event{Kind: Parted})); err != nil {
			return err
		}
	}
	return nil
}

// An alarm rings at the earliest time that it was set to.
type alarm struct {
	mu    sync.Mutex
	at    time.Time
	timer *time.Timer
}

func newAlarm() *alarm {
	a := &alarm{timer: time.NewTimer(time.Hour)}
	a.clear()
	return a
}

func (a *alarm) set(at time.Time) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if !at.IsZero() && (a.at.IsZero() || at.Before(a.at)) {
		a.at = at
		a.timer.Reset(time.Until(at))
	}
}

func (a *alarm) clear() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.at = time.Time{}
	a.timer.Stop()
}
