package identity

import (
	"context"
	"net/http"

	"bothy.example/terminal/reference/internal/server/audit"
	"bothy.example/terminal/reference/internal/server/httpx"
	"bothy.example/terminal/reference/internal/server/naming"
	"bothy.example/terminal/reference/internal/server/store"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
)

const (
	maxPasskeys    = 20 // for each person
	selectPasskeys = `SELECT id, user_id, name, created_at, last_used_at FROM passkeys`
)

func scanPasskey(r store.Row) (p api.Passkey, err error) {
	err = r.Scan(&p.ID, &p.UserID, &p.Name, &p.CreatedAt, &p.LastUsedAt)
	return p, err
}

// passkeysOf returns a person's passkeys, or everyone's for the zero ID.
func passkeysOf(person protocol.ID) naming.Scope {
	return naming.Among(`passkeys WHERE user_id = COALESCE($1, user_id)`, person)
}

func (s *Service) listPasskeys(w http.ResponseWriter, r *http.Request, c Caller) error {
	page, person, err := scope(r, c)
	if err != nil {
		return err
	}
	matches, err := passkeysOf(person).Match(r, s.db)
	if err != nil {
		return err
	}
	passkeys, err := store.All(r.Context(), s.db, scanPasskey,
		selectPasskeys+` WHERE id > $1 AND user_id = COALESCE($3, user_id) AND `+matches+` ORDER BY id LIMIT $2`, page.Cursor, page.Fetch(), person)
	return httpx.ReplyPage(w, page, passkeys, err, func(p api.Passkey) string { return p.ID.String() })
}

// mayAddPasskey keeps a stolen cookie or a device's key from becoming a passkey (IDN-24).
func (s *Service) mayAddPasskey(ctx context.Context, q store.Querier, c Caller) error {
	if !c.Console {
		return forbidden(api.ReasonDeviceKind, "passkeys are added in the console")
	}
	return s.requireRecentStepUp(ctx, q, c)
}

func (s *Service) passkeyChallenge(w http.ResponseWriter, r *http.Request, c Caller) error {
	if err := s.mayAddPasskey(r.Context(), s.db, c); err != nil { // before an authenticator makes one in vain
		return err
	}
	answer, err := s.registrationChallenge(r.Context(), c.UserID, s.challenge(protocol.NewID(), forNewPasskey, c.LoginID))
	return httpx.Reply(w, http.StatusOK, answer, err)
}

func (s *Service) addPasskey(w http.ResponseWriter, r *http.Request, c Caller, req api.AddPasskeyRequest) error {
	var added api.Passkey
	ctx, e := r.Context(), audit.Event{Action: "passkey.add"}
	err := s.change(ctx, &c, &e, func(tx *store.Tx) (err error) {
		if err := s.mayAddPasskey(ctx, tx, c); err != nil {
			return err
		}
		added, err = s.register(ctx, tx, c.UserID, s.challenge(req.ChallengeID, forNewPasskey, c.LoginID), req)
		e.Target = added.ID
		return err
	})
	return httpx.Reply(w, http.StatusCreated, added, err)
}

func (s *Service) register(ctx context.Context, tx *store.Tx, user protocol.ID, ch challenge, req api.AddPasskeyRequest) (p api.Passkey, err error) {
	if err := httpx.CheckText("/passkey_name", req.PasskeyName, maxName); err != nil {
		return p, err
	}
	h, err := readHolder(ctx, tx, user)
	if err != nil {
		return p, err
	}
	credential, err := s.verifyRegistration(ctx, tx, h, ch, req.Credential)
	if err != nil {
		return p, err
	}
	p = api.Passkey{ID: protocol.NewID(), UserID: user, CreatedAt: tx.Now}
	if p.Name, err = passkeysOf(user).Fit(ctx, tx, p.ID, req.PasskeyName, maxName); err != nil {
		return api.Passkey{}, err
	}
	n, err := tx.Exec(ctx, `
		INSERT INTO passkeys (id, user_id, name, credential_id, credential, created_at) VALUES ($1, $2, $3, $4, $5, $6)
		ON CONFLICT DO NOTHING`, p.ID, user, p.Name, protocol.EncodeBase64(credential.ID), store.JSON(credential), tx.Now)
	if err == nil && n == 0 {
		return api.Passkey{}, conflict("", "this passkey is registered already")
	}
	return p, err
}

// revokePasskey also ends what the passkey let in or approved, except the
// login that asks: whoever found it may have used it already (IDN-24).
func (s *Service) revokePasskey(w http.ResponseWriter, r *http.Request, c Caller, id protocol.ID) error {
	ctx, e := r.Context(), &audit.Event{Action: "passkey.revoke", Target: id}
	err := s.change(ctx, &c, e, func(tx *store.Tx) error {
		if err := s.requireRecentStepUp(ctx, tx, c); err != nil {
			return err
		}
		holder, err := store.Column[protocol.ID](tx.Row(ctx, `DELETE FROM passkeys WHERE id = $1 AND (user_id = $2 OR $3) RETURNING user_id`, id, c.UserID, c.Owner))
		if err != nil {
			return orElse(err, httpx.NotFound())
		}
		e.Set("user_id", holder) // the passkey's row is gone, and cannot tell
		if _, err := tx.Exec(ctx, `UPDATE approvals SET state = 'denied' WHERE passkey_id = $1 AND state = 'approved'`, id); err != nil {
			return err
		}
		// Any step-up of the holder's consoles may be this passkey's. The login that asks can still add another.
		if _, err := tx.Exec(ctx, `
			UPDATE logins SET step_up_spent = TRUE, step_up_at = CASE WHEN id = $2 THEN step_up_at END
			WHERE ended_at IS NULL AND device_id IN (SELECT id FROM devices WHERE user_id = $1 AND kind = 'console')`, holder, c.LoginID); err != nil {
			return err
		}
		_, err = endLogins(ctx, tx, protocol.ReasonSessionRevoked, `passkey_id = $3 AND id <> $4`, id, c.LoginID)
		return err
	})
	return httpx.NoContent(w, err)
}
