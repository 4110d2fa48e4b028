package sessions

import (
	"cmp"
	"context"
	"time"

	"bothy.example/terminal/reference/internal/server/audit"
	"bothy.example/terminal/reference/internal/server/authz"
	"bothy.example/terminal/reference/internal/server/hosts"
	"bothy.example/terminal/reference/internal/server/node"
	"bothy.example/terminal/reference/internal/server/store"
	"bothy.example/terminal/reference/protocol"
)

// A reviewed is a live session with all that it depends on.
type reviewed struct {
	*Session
	standing  authz.Standing
	nodeLives bool
}

// A device or login that has no row counts as revoked.
var selectReviewed = `SELECT ` + readColumns + `,
	` + hosts.PersonColumns("s.host_id", "s.user_id", "$1") + `,
	(SELECT u.is_owner FROM users u WHERE u.id = s.user_id),
	(SELECT u.disabled_at IS NOT NULL FROM users u WHERE u.id = s.user_id),
	NOT EXISTS (SELECT 1 FROM devices d WHERE d.id = s.device_id AND d.revoked_at IS NULL),
	NOT EXISTS (SELECT 1 FROM logins l WHERE l.id = s.login_id AND l.ended_at IS NULL),
	(SELECT l.end_reason FROM logins l WHERE l.id = s.login_id),
	` + node.Lives("s.node_id") + `
	FROM sessions s WHERE ` + live

func scanReviewed(row store.Row) (reviewed, error) {
	r := reviewed{Session: new(Session)}
	st := &r.standing
	var loginEnded bool
	var reason protocol.CloseReason
	err := row.Scan(append(r.readFields(), &st.Person.Granted, &st.Person.SessionUser, &st.Person.Owner,
		&st.UserDisabled, &st.DeviceRevoked, &loginEnded, &reason, &r.nodeLives)...)
	st.Person.ID, st.SessionUser, st.Profile = r.Person, r.SessionUser, r.Profile
	if !reason.Valid() {
		reason = ""
	}
	if loginEnded {
		st.LoginEnded = cmp.Or(reason, protocol.ReasonSessionRevoked)
	}
	return r, err
}

// review reads the live sessions that meet a further condition, with the facts
// as they stand now. Its arguments begin at $2.
func review(ctx context.Context, q store.Querier, now time.Time, condition string, args ...any) ([]reviewed, error) {
	all, err := store.All(ctx, q, scanReviewed, selectReviewed+condition, append([]any{now}, args...)...)
	if err != nil || len(all) == 0 {
		return nil, err
	}
	inUse, args := `id IN (SELECT host_id FROM sessions WHERE `+live+`)`, []any(nil)
	if len(all) == 1 {
		inUse, args = `id = $1`, []any{all[0].Host}
	}
	found, err := hosts.Where(ctx, q, inUse, args...)
	facts := map[protocol.ID]authz.Host{}
	for _, h := range found {
		facts[h.ID] = h.Facts()
	}
	for i, r := range all {
		all[i].standing.Host = facts[r.Host]
	}
	return all, err
}

// Revoke is the one mechanism of revocation (AUZ-19). It judges every live
// session by the facts in tx, whatever has changed them.
func (s *Service) Revoke(ctx context.Context, tx *store.Tx) error {
	all, err := review(ctx, tx, tx.Now, "")
	if err != nil {
		return err
	}
	for _, r := range all {
		if e := r.verdict(); e.Kind == Closed { // the rest is the sweep's, and must not slow this down
			if _, err := s.Apply(ctx, tx, r.Session, e, audit.System); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r reviewed) verdict() Event {
	if reason := authz.Revoked(r.standing); reason != "" {
		return Event{Kind: Closed, Reason: reason}
	}
	if r.SessionGrant == Claimed && !r.nodeLives { // LIF-18
		return Event{Kind: Parted, Generation: r.Generation}
	}
	return Event{Kind: Tick}
}
