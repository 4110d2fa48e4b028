package sessions

import (
	"context"
	"net/http"
	"time"

	"bothy.example/terminal/reference/internal/server/audit"
	"bothy.example/terminal/reference/internal/server/hosts"
	"bothy.example/terminal/reference/internal/server/store"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
)

// never is an idle limit that the longest duration always comes before.
const never = 100 * 365 * 24 * time.Hour

// limitsOf returns the times that bound r, on its host (LIM-3).
func (s *Service) limitsOf(r *Session) Limits {
	t := s.Terminal
	own := r.hostLimits.InForce(t)
	limits := Limits{Open: t.OpenTimeout, Confirm: max(confirmLimit, t.OpenTimeout), Drain: drainStalls * t.RelayStallTimeout,
		Idle: api.Millis(own.IdleTimeoutMS) + t.IdleGrace, Detach: api.Millis(own.DetachGraceMS), MaxDuration: api.Millis(own.MaxSessionDurationMS)}
	if own.OutputCounts {
		limits.Idle = never
	}
	return limits
}

// FollowLimits applies the limits that tx has saved for a host to its running sessions (LIM-3).
func (s *Service) FollowLimits(ctx context.Context, tx *store.Tx, host protocol.ID) error {
	rows, err := LiveOn(ctx, tx, host)
	if err != nil {
		return err
	}
	for _, r := range rows {
		changed, err := s.Apply(ctx, tx, r, Event{Kind: Tick}, audit.System)
		if err == nil && !changed {
			err = s.save(ctx, tx, r) // which moves due_at, and tells the node with the stream
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// A dated is a session with all that its deadline depends on. A zero time is none.
type dated struct {
	*Session
	activeAt, loginEnds, grantsEnd time.Time
}

var selectDated = `SELECT ` + readColumns + `, active_at,
	(SELECT l.expires_at FROM logins l WHERE l.id = s.login_id),
	(SELECT ` + hosts.GrantsEnd("s.host_id", "s.user_id") + ` FROM users u WHERE u.id = s.user_id AND NOT u.is_owner)
	FROM sessions s WHERE `

func scanDated(row store.Row) (dated, error) {
	r := dated{Session: new(Session)}
	err := row.Scan(append(r.readFields(), &r.activeAt, &r.loginEnds, &r.grantsEnd)...)
	return r, err
}

// viewFor gives a name and a deadline only to a request that asks, since released devices refuse them (LIM-8).
func (s *Service) viewFor(req *http.Request, r dated) api.Session {
	if req.URL.Query().Get("with") != "limits" {
		return s.view(r.Session)
	}
	return s.datedView(r, store.Now())
}

func (s *Service) datedView(r dated, now time.Time) api.Session {
	v := s.view(r.Session)
	if v.Name = r.Name; r.State != api.SessionClosed {
		v.Deadline = s.deadline(r, now)
	}
	return v
}

// An end is when and why a session would end.
type end struct {
	at     time.Time
	reason protocol.CloseReason
}

func (e end) orSooner(at time.Time, reason protocol.CloseReason) end {
	if !at.IsZero() && at.Before(e.at) {
		return end{at, reason}
	}
	return e
}

func (e end) inMS(now time.Time) int64 { return max(e.at.Sub(now).Milliseconds(), 0) }

func (s *Service) deadline(r dated, now time.Time) *api.Deadline {
	own := r.hostLimits.InForce(s.Terminal)
	latest := end{r.OpenedAt.Add(api.Millis(own.MaxSessionDurationMS)), protocol.ReasonMaxDuration}.
		orSooner(r.loginEnds, protocol.ReasonSessionRevoked).orSooner(r.grantsEnd, protocol.ReasonAccessRevoked)
	active := r.InputAt
	if l := s.links.get(r.ID); l != nil && l.generation == r.Generation && r.State == api.SessionActive {
		active = l.pipe.LastInput().UTC().Truncate(time.Microsecond)
	}
	if own.OutputCounts && r.activeAt.After(active) {
		active = r.activeAt
	}
	next := latest.orSooner(active.Add(api.Millis(own.IdleTimeoutMS)), protocol.ReasonIdleTimeout)
	if r.State == api.SessionDetached {
		next = next.orSooner(r.DetachedAt.Add(api.Millis(own.DetachGraceMS)), protocol.ReasonDetachExpired)
	}
	return &api.Deadline{At: next.at, InMS: next.inMS(now), Reason: next.reason, LatestInMS: latest.inMS(now), LatestReason: latest.reason, Limits: own}
}
