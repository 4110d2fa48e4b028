package sessions

import (
	"context"
	"strconv"
	"time"

	"bothy.example/terminal/reference/internal/server/audit"
	"bothy.example/terminal/reference/internal/server/store"
	"bothy.example/terminal/reference/protocol/api"
)

// count adds to r the bytes that this node has relayed for it and not recorded (RLY-7).
func (ls *links) count(tx *store.Tx, r *Session) {
	if l := ls.get(r.ID); l != nil {
		l.count(tx, r)
	}
}

func (l *link) count(tx *store.Tx, r *Session) (some bool) {
	l.counting.Add(1)
	in, out := l.pipe.Take()
	r.BytesIn, r.BytesOut = r.BytesIn+in, r.BytesOut+out
	tx.OnRollback(func() {
		l.pipe.PutBack(in, out)
		l.counting.Add(-1)
	})
	tx.AfterCommit(func() {
		l.s.links.fromDevices.Add(float64(in))
		l.s.links.fromHosts.Add(float64(out))
		l.counting.Add(-1)
	})
	return in+out > 0
}

// uncounted reports whether l may have bytes that no committed row holds.
func (l *link) uncounted() bool {
	counting := l.counting.Load() > 0
	in, out := l.pipe.Counted()
	return counting || in+out > 0 || l.counting.Load() > 0
}

// flush records l's bytes, and then e if there is one.
func (l *link) flush(ctx context.Context, tx *store.Tx, e Event) error {
	r, err := Load(ctx, tx, l.id)
	if err != nil {
		return err
	}
	if l.count(tx, r) {
		if r.State == api.SessionActive && r.Generation == l.generation { // for the deadline that other nodes show
			r.InputAt = l.pipe.LastInput().Truncate(time.Microsecond)
		}
		if err := l.s.updateCounts(ctx, tx, r); err != nil {
			return err
		}
	}
	if e.Kind == 0 {
		return nil
	}
	changed, err := l.s.Apply(ctx, tx, r, e, audit.System)
	if changed && e.Kind == Refused && r.State != api.SessionClosed { // no terminal.terminate tells of this refusal (AUD-11)
		tx.AfterCommit(func() {
			l.s.Audit.Deny(ctx, r.event("terminal.stream", audit.Host(r.Host)), strconv.Itoa(int(e.Detail.Code())), string(e.Detail))
		})
	}
	return err
}

// updateCounts corrects the audit of a session that was closed on another node,
// or before its last output.
func (s *Service) updateCounts(ctx context.Context, tx *store.Tx, r *Session) error {
	_, err := tx.Exec(ctx, `UPDATE sessions SET bytes_in = $1, bytes_out = $2, input_at = $3 WHERE id = $4`, r.BytesIn, r.BytesOut, r.InputAt, r.ID)
	if err != nil || r.State != api.SessionClosed {
		return err
	}
	event := r.event("terminal.recount", audit.System)
	event.Detail = map[string]any{"bytes_in": r.BytesIn, "bytes_out": r.BytesOut}
	return s.Audit.Append(ctx, tx, event)
}
