package identity

import (
	"context"
	"net/http"
	"time"

	"bothy.example/terminal/reference/internal/server/audit"
	"bothy.example/terminal/reference/internal/server/httpx"
	"bothy.example/terminal/reference/internal/server/store"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
)

const selectUsers = `SELECT id, name, is_owner, disabled_at IS NOT NULL, created_at FROM users`

func scanUser(r store.Row) (u api.User, err error) {
	err = r.Scan(&u.ID, &u.Name, &u.Owner, &u.Disabled, &u.CreatedAt)
	return u, err
}

func readUser(ctx context.Context, q store.Querier, id protocol.ID) (api.User, error) {
	return scanUser(q.Row(ctx, selectUsers+` WHERE id = $1`, id))
}

func (s *Service) me(w http.ResponseWriter, r *http.Request, c Caller) error {
	me := api.Me{Kind: c.Kind, InstanceID: s.keys.Instance, DeviceID: c.DeviceID, LoginID: c.LoginID, TokenID: c.TokenID}
	if c.Person() {
		u, err := readUser(r.Context(), s.db, c.UserID)
		if err != nil {
			return err
		}
		t := s.cfg.Terminal
		me.User, me.Limits = &u, &api.Limits{
			IdleTimeoutMS: t.IdleTimeout.Milliseconds(), MaxSessionDurationMS: t.MaxSessionDuration.Milliseconds(),
			DetachGraceMS: t.DetachGrace.Milliseconds(), FingerprintConfirmChars: t.FingerprintConfirmChars,
		}
	}
	return httpx.Reply(w, http.StatusOK, me, nil)
}

func (s *Service) listUsers(w http.ResponseWriter, r *http.Request, c Caller, page httpx.Page) error {
	named, err := s.nameFilter(r, "users")
	if err != nil {
		return err
	}
	users, err := store.All(r.Context(), s.db, scanUser,
		selectUsers+` WHERE id > $1 AND (id = $3 OR $4) AND `+named+` ORDER BY id LIMIT $2`,
		page.Cursor, page.Fetch(), c.UserID, c.Owner) // IDN-19
	return httpx.ReplyPage(w, page, users, err, func(u api.User) string { return u.ID.String() })
}

func (s *Service) getUser(w http.ResponseWriter, r *http.Request, c Caller) error {
	id, err := httpx.PathID(r, "id")
	if err != nil || !c.Owner && id != c.UserID { // IDN-19
		return httpx.NotFound()
	}
	u, err := readUser(r.Context(), s.db, id)
	return httpx.Reply(w, http.StatusOK, u, err)
}

func (s *Service) createUser(w http.ResponseWriter, r *http.Request, c Caller, req api.CreateUserRequest) error {
	var u api.User
	e := audit.Event{Action: "user.create", Detail: map[string]any{"owner": req.Owner}}
	err := s.OwnerChange(r.Context(), c, &e, func(tx *store.Tx) (err error) {
		u, err = insertUser(r.Context(), tx, req)
		e.Target = u.ID
		return err
	})
	return httpx.Reply(w, http.StatusCreated, u, err)
}

func insertUser(ctx context.Context, tx *store.Tx, req api.CreateUserRequest) (u api.User, err error) {
	u = api.User{ID: protocol.NewID(), Owner: req.Owner, CreatedAt: tx.Now}
	if u.Name, err = claimName(ctx, tx, "users", u.ID, "", req.Name); err != nil {
		return api.User{}, err
	}
	_, err = tx.Exec(ctx, `INSERT INTO users (id, name, name_key, is_owner, created_at) VALUES ($1, $2, $3, $4, $5)`,
		u.ID, u.Name, nameKey(u.Name), u.Owner, u.CreatedAt)
	return u, err
}

func (s *Service) updateUser(w http.ResponseWriter, r *http.Request, c Caller, id protocol.ID) error {
	var req api.UpdateUserRequest
	if err := httpx.Decode(r, &req); err != nil {
		return err
	}
	var u api.User
	e := audit.Event{Action: "user.update", Target: id, Detail: map[string]any{"owner": req.Owner, "disabled": req.Disabled}}
	err := s.OwnerChange(r.Context(), c, &e, func(tx *store.Tx) (err error) {
		if u, err = readUser(r.Context(), tx, id); err != nil {
			return orElse(err, httpx.NotFound())
		}
		before := u
		if req.Name != nil {
			if u.Name, err = claimName(r.Context(), tx, "users", id, u.Name, *req.Name); err != nil {
				return err
			}
		}
		e.Detail = map[string]any{"renamed": u.Name != before.Name}
		setFlag(&e, "owner", &u.Owner, req.Owner)
		setFlag(&e, "disabled", &u.Disabled, req.Disabled)
		e.Changed(u != before)
		return saveUser(r.Context(), tx, u)
	})
	return httpx.Reply(w, http.StatusOK, u, err)
}

// setFlag gives a flag the wanted value, if any, and records that in e if it is a change (AUD-9).
func setFlag(e *audit.Event, name string, flag, wanted *bool) {
	if wanted != nil && *wanted != *flag {
		*flag = *wanted
		e.Set(name, *flag)
	}
}

func saveUser(ctx context.Context, tx *store.Tx, u api.User) error {
	var disabledAt time.Time
	if u.Disabled {
		disabledAt = tx.Now
	}
	tx.RightsChanged()
	if err := changeOne(ctx, tx, `UPDATE users SET name = $1, name_key = $2, is_owner = $3, disabled_at = $4 WHERE id = $5`,
		u.Name, nameKey(u.Name), u.Owner, disabledAt, u.ID); err != nil {
		return err
	}
	if remains, err := store.Exists(ctx, tx, `SELECT 1 FROM users WHERE is_owner AND disabled_at IS NULL`); err != nil {
		return err
	} else if !remains { // IDN-16
		return conflict(api.ReasonLastOwner, "this is the last owner; make another person an owner first")
	}
	return withdraw(ctx, tx, u)
}

// withdraw ends what u may no longer hold. An invitation or token that a former
// owner made could otherwise let them back in (IDN-23).
func withdraw(ctx context.Context, tx *store.Tx, u api.User) error {
	if u.Owner && !u.Disabled {
		return nil
	}
	if _, err := tx.Exec(ctx, `DELETE FROM invitations WHERE created_by = $1 OR user_id = $1 AND $2`, u.ID, u.Disabled); err != nil {
		return err
	}
	if _, err := tx.Exec(ctx, `UPDATE api_tokens SET revoked_at = $1 WHERE created_by = $2 AND revoked_at IS NULL`, tx.Now, u.ID); err != nil || !u.Disabled {
		return err
	}
	return logOutEverywhere(ctx, tx, u.ID, protocol.ReasonUserDisabled)
}

// logOutEverywhere ends a person's logins, and those approved but not yet fetched.
func logOutEverywhere(ctx context.Context, tx *store.Tx, user protocol.ID, reason protocol.CloseReason) error {
	if _, err := tx.Exec(ctx, `UPDATE approvals SET state = 'denied' WHERE user_id = $1 AND state IN ('pending', 'approved')`, user); err != nil {
		return err
	}
	_, err := endLogins(ctx, tx, reason, `user_id = $3`, user)
	return err
}
