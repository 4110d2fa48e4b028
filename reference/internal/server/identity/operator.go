package identity

import (
	"context"
	"fmt"

	"bothy.example/terminal/reference/internal/server/audit"
	"bothy.example/terminal/reference/internal/server/httpx"
	"bothy.example/terminal/reference/internal/server/store"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
)

// InviteOwner makes the named person an enabled owner, creating them if need be,
// and invites them. It is how the operator makes the first owner and recovers a
// lost one (IDN-16). With reset, all that they could log in with is revoked first.
func (s *Service) InviteOwner(ctx context.Context, name string, reset bool) (i api.Invitation, err error) {
	e := audit.Event{Action: "owner.invite", Actor: audit.Operator, Detail: map[string]any{"reset": reset}}
	err = s.audit.Write(ctx, &e, func(tx *store.Tx) error {
		u, err := findOrAddUser(ctx, tx, name)
		if err != nil {
			return err
		}
		u.Owner, u.Disabled, e.Target = true, false, u.ID
		if err := saveUser(ctx, tx, u); err != nil {
			return err
		}
		if reset {
			if err := revokeCredentials(ctx, tx, u.ID); err != nil {
				return err
			}
		}
		i, err = s.invite(ctx, tx, u.ID, protocol.ID{})
		e.Set("invitation_id", i.ID)
		return err
	})
	return i, err
}

// findOrAddUser takes a name or an ID.
func findOrAddUser(ctx context.Context, tx *store.Tx, typed string) (api.User, error) {
	if id, err := protocol.ParseID(nameKey(typed)); err == nil {
		u, err := readUser(ctx, tx, id)
		return u, orElse(err, httpx.Explain(httpx.NotFound(), "no person has this ID"))
	}
	switch ids, err := findByName(ctx, tx, "users", typed); {
	case err != nil:
		return api.User{}, err
	case len(ids) == 0:
		return insertUser(ctx, tx, api.CreateUserRequest{Name: typed})
	case len(ids) == 1:
		return readUser(ctx, tx, ids[0])
	default:
		return api.User{}, fmt.Errorf("%q names more than one person: use one of the IDs %v", typed, ids)
	}
}

func revokeCredentials(ctx context.Context, tx *store.Tx, user protocol.ID) error {
	if _, err := tx.Exec(ctx, `DELETE FROM passkeys WHERE user_id = $1`, user); err != nil {
		return err
	}
	if _, err := tx.Exec(ctx, `DELETE FROM invitations WHERE user_id = $1 OR created_by = $1`, user); err != nil {
		return err
	}
	if _, err := tx.Exec(ctx, `UPDATE api_tokens SET revoked_at = $1 WHERE created_by = $2 AND revoked_at IS NULL`, tx.Now, user); err != nil {
		return err
	}
	if _, err := tx.Exec(ctx, `UPDATE devices SET revoked_at = $1 WHERE user_id = $2 AND revoked_at IS NULL`, tx.Now, user); err != nil {
		return err
	}
	return logOutEverywhere(ctx, tx, user, protocol.ReasonDeviceRevoked)
}

// EndAllLogins ends every login and token, and withdraws every invitation and
// approval, for when it is unknown which of them can be trusted (IDN-21).
// Passkeys stay, so people can log in again.
func EndAllLogins(ctx context.Context, tx *store.Tx) error {
	for _, table := range []string{"invitations", "approvals"} {
		if _, err := tx.Exec(ctx, `DELETE FROM `+table); err != nil {
			return err
		}
	}
	if _, err := tx.Exec(ctx, `UPDATE api_tokens SET revoked_at = $1 WHERE revoked_at IS NULL`, tx.Now); err != nil {
		return err
	}
	_, err := endLogins(ctx, tx, protocol.ReasonSessionRevoked, `TRUE`)
	return err
}

// HasOwner reports whether anyone is an owner.
func (s *Service) HasOwner(ctx context.Context) (bool, error) {
	return store.Exists(ctx, s.db, `SELECT 1 FROM users WHERE is_owner`)
}
