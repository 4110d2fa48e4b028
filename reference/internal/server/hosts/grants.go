package hosts

import (
	"context"
	"net/http"
	"slices"
	"time"

	"bothy.example/terminal/reference/internal/server/audit"
	"bothy.example/terminal/reference/internal/server/bus"
	"bothy.example/terminal/reference/internal/server/httpx"
	"bothy.example/terminal/reference/internal/server/identity"
	"bothy.example/terminal/reference/internal/server/naming"
	"bothy.example/terminal/reference/internal/server/store"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
)

const selectGrants = `SELECT id, host_id, user_id, group_id, reason, granted_by, granted_at, expires_at FROM grants g WHERE `

func scanGrant(r store.Row) (g api.Grant, err error) {
	var group protocol.ID
	err = r.Scan(&g.ID, &g.TargetID, &g.SubjectID, &group, &g.Reason, &g.GrantedBy, &g.GrantedAt, &g.ExpiresAt)
	g.SubjectKind, g.TargetKind, g.Capabilities = api.SubjectUser, api.TargetHost, []string{api.CapabilityTerminal}
	if !group.IsZero() {
		g.SubjectKind, g.SubjectID = api.SubjectGroup, group
	}
	return g, err
}

func describe(event *audit.Event, g api.Grant) {
	event.Target, event.Host = g.ID, g.TargetID
	event.Detail = map[string]any{"subject_kind": g.SubjectKind, "subject_id": g.SubjectID, "expires_at": g.ExpiresAt}
}

// AUZ-18
func (s *Service) grant(w http.ResponseWriter, r *http.Request, c identity.Caller, req api.GrantRequest) error {
	if err := checkGrant(req); err != nil {
		return err
	}
	g := api.Grant{ID: protocol.NewID(), GrantRequest: req, GrantedBy: c.UserID}
	g.ExpiresAt = g.ExpiresAt.Truncate(time.Microsecond)
	ctx, event := r.Context(), &audit.Event{Action: "grant.create", Actor: c.Actor()}
	describe(event, g)
	err := s.Identity.OwnerChange(ctx, c, event, func(tx *store.Tx) error {
		g.GrantedAt = tx.Now
		changed, err := s.putGrant(ctx, tx, &g)
		if err == nil {
			describe(event, g)
			event.Changed(changed)
		}
		return err
	})
	return httpx.Reply(w, http.StatusCreated, g, err)
}

func checkGrant(g api.GrantRequest) error {
	invalid := func(pointer, why string) error {
		return httpx.Explain(httpx.Invalid(pointer, protocol.FieldInvalid), why)
	}
	switch {
	case g.SubjectKind != api.SubjectUser && g.SubjectKind != api.SubjectGroup:
		return invalid("/subject_kind", "a grant goes to a user or a group")
	case g.TargetKind != api.TargetHost:
		return invalid("/target_kind", "a grant is on a host")
	case !slices.Equal(g.Capabilities, []string{api.CapabilityTerminal}):
		return invalid("/capabilities", "the one capability is terminal")
	case !g.ExpiresAt.IsZero() && !g.ExpiresAt.After(time.Now()):
		return invalid("/expires_at", "it lies in the past")
	}
	return httpx.CheckText("/reason", g.Reason, httpx.MaxReason)
}

// putGrant stores g, unless it repeats a grant in force. Then g becomes that grant (AUZ-18).
func (s *Service) putGrant(ctx context.Context, tx *store.Tx, g *api.Grant) (changed bool, err error) {
	h, err := Load(ctx, tx, g.TargetID)
	if err != nil {
		return false, httpx.OrNotFound(err)
	}
	if h.State == api.HostRetired {
		return false, wrongState(h)
	}
	var person, group protocol.ID
	if g.SubjectKind == api.SubjectUser {
		person, err = g.SubjectID, checkPerson(ctx, tx, "/subject_id", g.SubjectID)
	} else {
		group, err = g.SubjectID, checkExists(ctx, tx, "/subject_id", `SELECT 1 FROM user_groups WHERE id = $1 AND deleted_at IS NULL`, g.SubjectID)
	}
	if err != nil {
		return false, err
	}
	held, err := store.All(ctx, tx, scanGrant, selectGrants+`host_id = $1 AND (user_id = $2 OR group_id = $3) AND `+inForce("$4")+` ORDER BY id`,
		h.ID, person, group, tx.Now)
	if err != nil {
		return false, err
	}
	if i := slices.IndexFunc(held, func(old api.Grant) bool { return old.ExpiresAt.Equal(g.ExpiresAt) }); i >= 0 {
		*g = held[i]
		return false, nil
	}
	// "For 8 hours", asked twice, comes with two different ends.
	if i := slices.IndexFunc(held, func(old api.Grant) bool {
		return old.Reason == g.Reason && !old.ExpiresAt.IsZero() && old.ExpiresAt.Before(g.ExpiresAt)
	}); i >= 0 {
		g.ID, g.GrantedBy, g.GrantedAt = held[i].ID, held[i].GrantedBy, held[i].GrantedAt
	}
	if _, err := tx.Exec(ctx, `INSERT INTO grants (id, host_id, user_id, group_id, reason, granted_by, granted_at, expires_at)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8) ON CONFLICT (id) DO UPDATE SET expires_at = $8`,
		g.ID, h.ID, person, group, g.Reason, g.GrantedBy, g.GrantedAt, g.ExpiresAt); err != nil {
		return false, err
	}
	if !g.ExpiresAt.IsZero() {
		s.Bus.Publish(tx, bus.Note{Topic: bus.GrantExpires, N: g.ExpiresAt.UnixMicro()})
	}
	return true, checkI6(ctx, tx, h)
}

// listGrants shows the grants in force: all to owners, and to others their own (AUZ-22).
func (s *Service) listGrants(w http.ResponseWriter, r *http.Request, c identity.Caller, page httpx.Page) error {
	matches, err := naming.MatchID(r)
	if err != nil {
		return err
	}
	grants, err := store.All(r.Context(), s.DB, scanGrant,
		selectGrants+matches+` AND `+inForce("$1")+` AND ($2 OR `+heldBy("$3")+`) AND id > $4 ORDER BY id LIMIT $5`,
		time.Now(), c.Owner, c.UserID, page.Cursor, page.Fetch())
	return httpx.ReplyPage(w, page, grants, err, func(g api.Grant) string { return g.ID.String() })
}

// revokeGrant may be repeated, for a client that has lost the answer.
func (s *Service) revokeGrant(w http.ResponseWriter, r *http.Request, c identity.Caller) error {
	id, reason, err := httpx.DecodeReason(r)
	if err != nil {
		return err
	}
	var g api.Grant
	ctx, event := r.Context(), &audit.Event{Action: "grant.revoke", Actor: c.Actor(), Target: id}
	err = s.Identity.OwnerChange(ctx, c, event, func(tx *store.Tx) (err error) {
		if g, err = scanGrant(tx.Row(ctx, selectGrants+`id = $1`, id)); err != nil {
			return httpx.OrNotFound(err)
		}
		describe(event, g)
		s.Audit.LogReason(tx, event, reason)
		tx.RightsChanged()
		n, err := tx.Exec(ctx, `UPDATE grants SET revoked_at = $1 WHERE id = $2 AND revoked_at IS NULL`, tx.Now, id)
		event.Changed(n > 0)
		return err
	})
	return httpx.Reply(w, http.StatusOK, g, err)
}
