package audit

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"bothy.example/terminal/reference/internal/server/store"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
)

// A Filter selects the rows that match all of its fields that are set (AUD-7).
type Filter struct {
	Action  string
	Outcome string
	Actor   protocol.ID
	Target  protocol.ID
	Host    protocol.ID
	Session protocol.ID
	Person  protocol.ID // who acted, or whom it concerns
	Device  protocol.ID // from which someone acted, or which was changed
	Results []string    // any of these
	Since   time.Time   // inclusive
	Until   time.Time   // exclusive

	NewestFirst bool
	Cursor      int64 // the Seq of the last row already read

	bounded     bool
	first, last int64 // no row outside these is of the wanted time
}

// concerns is the condition that a row has to do with the person ?, or with their devices or sessions.
const concerns = `(actor_id = ? OR target_id = ? OR detail LIKE '%"' || ? || '"%'
	OR target_id IN (SELECT id FROM devices WHERE user_id = ?) OR session_id IN (SELECT id FROM sessions WHERE user_id = ?))`

// bound turns the times into row numbers, from an index alone. Otherwise the
// last page of "since an hour ago" would read every older row.
func (l *Log) bound(ctx context.Context, f *Filter) error {
	if f.bounded || f.Since.IsZero() && f.Until.IsZero() {
		return nil
	}
	f.bounded = true
	since, until := cmp.Or(f.Since, time.Unix(0, 0)), cmp.Or(f.Until, time.UnixMicro(math.MaxInt64))
	// The sums keep the planner from walking along seq instead.
	return l.db.Row(ctx, `SELECT MIN(seq + 0), MAX(seq + 0) FROM audit WHERE at >= $1 AND at < $2`, since, until).Scan(&f.first, &f.last)
}

// List returns up to limit matching rows.
func (l *Log) List(ctx context.Context, f Filter, limit int) ([]api.AuditEntry, error) {
	if err := l.bound(ctx, &f); err != nil {
		return nil, err
	}
	terms, args := []string{"TRUE"}, []any{limit}
	where := func(isSet bool, term string, arg any) {
		if isSet {
			args = append(args, arg)
			terms = append(terms, strings.ReplaceAll(term, "?", fmt.Sprint("$", len(args))))
		}
	}
	where(f.Action != "", "action = ?", f.Action)
	where(!f.Actor.IsZero(), "actor_id = ?", f.Actor)
	where(!f.Target.IsZero(), "target_id = ?", f.Target)
	where(!f.Host.IsZero(), "host_id = ?", f.Host)
	where(!f.Session.IsZero(), "session_id = ?", f.Session)
	where(!f.Person.IsZero(), concerns, f.Person)
	where(!f.Device.IsZero(), "(device_id = ? OR target_id = ?)", f.Device)
	for _, r := range Results {
		where(len(f.Results) > 0 && !slices.Contains(f.Results, r), result+" <> ?", r)
	}
	where(!f.Since.IsZero(), "at >= ?", f.Since)
	where(!f.Until.IsZero(), "at < ?", f.Until)
	where(f.bounded, "seq >= ?", f.first)
	where(f.bounded, "seq <= ?", f.last)
	where(f.Cursor != 0 && f.NewestFirst, "seq < ?", f.Cursor)
	where(f.Cursor != 0 && !f.NewestFirst, "seq > ?", f.Cursor)
	where(f.Outcome != "" && f.Outcome != api.AuditDenied, "outcome = ?", f.Outcome)
	if f.Outcome == api.AuditDenied {
		terms = append(terms, "outcome = 'denied'") // a partial index serves only a literal
	}
	order := " ORDER BY seq"
	if f.NewestFirst {
		order += " DESC"
	}
	return store.All(ctx, l.db, scanEntry, `SELECT `+columns+` FROM audit WHERE `+strings.Join(terms, " AND ")+order+` LIMIT $1`, args...)
}

// Export calls write for every matching row.
func (l *Log) Export(ctx context.Context, f Filter, write func(api.AuditEntry) error) error {
	if err := l.bound(ctx, &f); err != nil {
		return err
	}
	for {
		entries, err := l.List(ctx, f, batch)
		if err != nil || len(entries) == 0 {
			return err
		}
		for _, e := range entries {
			if err := write(e); err != nil {
				return err
			}
			f.Cursor = e.Seq
		}
	}
}

func scanEntry(s store.Row) (api.AuditEntry, error) {
	r, err := scanRow(s)
	r.Detail = json.RawMessage(r.detail)
	return r.AuditEntry, err
}
