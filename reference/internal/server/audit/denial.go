package audit

import (
	"context"
	"maps"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"bothy.example/terminal/reference/internal/server/store"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
)

// SummaryInterval is how often Summarize should run.
const SummaryInterval = 10 * time.Minute

// Deny records a refusal in a transaction of its own, so never call it inside
// one (AUD-2). The refusal stands even if it cannot be recorded.
func (l *Log) Deny(ctx context.Context, e Event, code, reason string) {
	e.Detail = maps.Clone(e.Detail)
	delete(e.Detail, "renamed") // whatever was done has been rolled back (AUD-9)
	if store.Rehearses(ctx) {   // a preview that is refused leaves its row all the same
		ctx = store.Rehearse(ctx, nil)
		e.Set("preview", true)
	}
	e.Set("code", code)
	e.Set("reason", reason)
	if !l.runs.absorb(e) && l.recordDenials(context.WithoutCancel(ctx), e, 1) { // hanging up must not hide a denial
		l.runs.recorded(e)
	}
}

// recordDenials writes e as the row of n denials, or else leaves them to audit.overflow.
func (l *Log) recordDenials(ctx context.Context, e Event, n int64) bool {
	if l.denials.take(e.Actor.ID) {
		err := l.db.Write(ctx, func(tx *store.Tx) error { return l.append(ctx, tx, e, api.AuditDenied) })
		if err == nil {
			return true
		}
		l.log.Error("could not record a denial", "action", e.Action, "error", err)
	}
	l.denials.miss(n)
	return false
}

// Summarize records how many denials got no row of their own (AUD-6, AUD-8).
func (l *Log) Summarize(ctx context.Context) error { return l.summarize(ctx, false) }

// Flush is a node's last Summarize. It leaves no repeats for later.
func (l *Log) Flush(ctx context.Context) error { return l.summarize(ctx, true) }

func (l *Log) summarize(ctx context.Context, last bool) error {
	for _, r := range l.runs.take(last) {
		r.event.Detail = maps.Clone(r.event.Detail)
		r.event.Set("repeats", r.repeats)
		l.recordDenials(ctx, r.event, r.repeats)
	}
	missed := l.denials.takeMissed()
	if missed == 0 {
		return nil
	}
	e := Event{Action: "audit.overflow", Actor: System, Detail: map[string]any{"denials": missed}}
	err := l.db.Write(ctx, func(tx *store.Tx) error { return l.append(ctx, tx, e, api.AuditDenied) })
	if err != nil {
		l.denials.miss(missed)
	}
	return err
}

// A budget bounds the denials that get a row. One actor can use a tenth of it,
// and all who were not identified count as one, so nobody hides another's.
type budget struct {
	mu      sync.Mutex
	total   *rate.Limiter
	byActor map[protocol.ID]*rate.Limiter // bounded by the people, tokens and hosts that exist
	missed  int64
}

func newBudget(perDay int) *budget {
	return &budget{total: daily(perDay), byActor: map[protocol.ID]*rate.Limiter{}}
}

func daily(n int) *rate.Limiter {
	return rate.NewLimiter(rate.Every(24*time.Hour/time.Duration(n)), n)
}

func (b *budget) take(actor protocol.ID) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.byActor[actor] == nil {
		b.byActor[actor] = daily(max(b.total.Burst()/10, 1))
	}
	return b.byActor[actor].Allow() && b.total.Allow()
}

func (b *budget) miss(n int64) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.missed += n
}

func (b *budget) takeMissed() (n int64) {
	b.mu.Lock()
	defer b.mu.Unlock()
	n, b.missed = b.missed, 0
	return n
}
