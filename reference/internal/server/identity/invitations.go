package identity

import (
	"context"
	"net/http"

	"bothy.example/terminal/reference/internal/server/audit"
	"bothy.example/terminal/reference/internal/server/httpx"
	"bothy.example/terminal/reference/internal/server/store"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
)

const (
	invitationPurpose = "invitation"
	selectInvitations = `SELECT id, user_id, created_by, created_at, expires_at FROM invitations`
)

// errCodeUnusable is the one answer to every code that does not work (IDN-8).
var errCodeUnusable = unauthenticated(api.ReasonCodeUnusable, "the invitation is mistyped, used, withdrawn or expired; ask an owner for a new one")

func scanInvitation(r store.Row) (i api.Invitation, err error) {
	err = r.Scan(&i.ID, &i.UserID, &i.CreatedBy, &i.CreatedAt, &i.ExpiresAt)
	return i, err
}

func (s *Service) invite(ctx context.Context, tx *store.Tx, user, by protocol.ID) (api.Invitation, error) {
	i := api.Invitation{
		ID: protocol.NewID(), UserID: user, CreatedBy: by, CreatedAt: tx.Now, ExpiresAt: tx.Now.Add(s.cfg.Auth.InvitationTTL),
		Code: api.InvitationCode.New(),
	}
	i.URL = s.cfg.BaseURL() + "/#invite=" + i.Code // a fragment reaches no proxy's log
	_, err := tx.Exec(ctx, `INSERT INTO invitations (id, user_id, code_mac, created_by, created_at, expires_at) VALUES ($1, $2, $3, $4, $5, $6)`,
		i.ID, user, s.keys.MAC(invitationPurpose, i.Code), by, i.CreatedAt, i.ExpiresAt)
	return i, err
}

func (s *Service) findInvitation(ctx context.Context, q store.Querier, code string) (api.Invitation, error) {
	if api.InvitationCode.Check(code) != nil {
		return api.Invitation{}, errCodeUnusable
	}
	i, err := scanInvitation(q.Row(ctx, selectInvitations+` WHERE code_mac = $1 AND expires_at > $2`, s.keys.MAC(invitationPurpose, code), store.Now()))
	return i, orElse(err, errCodeUnusable)
}

// screenInvitation turns a stranger away before they can make others wait for the write lock.
func (s *Service) screenInvitation(ctx context.Context, code string) error {
	if api.InvitationCode.Check(code) != nil { // a slip, which is not worth a row
		return errCodeUnusable
	}
	_, err := s.findInvitation(ctx, s.db, code)
	return s.audit.Refused(ctx, audit.Event{Action: actionLogin}, err)
}

// redeem uses up an invitation, and names it in e.
func (s *Service) redeem(ctx context.Context, tx *store.Tx, e *audit.Event, code string) (api.Invitation, error) {
	i, err := s.findInvitation(ctx, tx, code)
	if err != nil {
		return i, err
	}
	e.Set("invitation_id", i.ID)
	return i, changeOne(ctx, tx, `DELETE FROM invitations WHERE id = $1`, i.ID)
}

func (s *Service) createInvitation(w http.ResponseWriter, r *http.Request, c Caller, req api.InvitationRequest) error {
	var i api.Invitation
	e := audit.Event{Action: "invitation.create", Target: req.UserID}
	err := s.OwnerChange(r.Context(), c, &e, func(tx *store.Tx) error {
		u, err := readUser(r.Context(), tx, req.UserID)
		if err != nil {
			return orElse(err, httpx.Invalid("/user_id", api.CodeNotFound))
		}
		if u.Disabled {
			return conflict(api.ReasonUserDisabled, "this person is disabled; enable them first")
		}
		i, err = s.invite(r.Context(), tx, u.ID, c.UserID)
		e.Set("invitation_id", i.ID)
		return err
	})
	return httpx.Reply(w, http.StatusCreated, i, err)
}

func (s *Service) listInvitations(w http.ResponseWriter, r *http.Request, c Caller) error {
	page, person, err := scope(r, c)
	if err != nil {
		return err
	}
	invitations, err := store.All(r.Context(), s.db, scanInvitation,
		selectInvitations+` WHERE id > $1 AND user_id = COALESCE($3, user_id) AND expires_at > $4 ORDER BY id LIMIT $2`,
		page.Cursor, page.Fetch(), person, store.Now())
	return httpx.ReplyPage(w, page, invitations, err, func(i api.Invitation) string { return i.ID.String() })
}

func (s *Service) revokeInvitation(w http.ResponseWriter, r *http.Request, c Caller, id protocol.ID) error {
	e := audit.Event{Action: "invitation.revoke", Detail: map[string]any{"invitation_id": id}}
	err := s.OwnerChange(r.Context(), c, &e, func(tx *store.Tx) error {
		return orElse(tx.Row(r.Context(), `DELETE FROM invitations WHERE id = $1 RETURNING user_id`, id).Scan(&e.Target), httpx.NotFound())
	})
	return httpx.NoContent(w, err)
}
