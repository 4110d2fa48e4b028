package identity

import (
	"context"
	"net/http"
	"time"

	"bothy.example/terminal/reference/internal/server/audit"
	"bothy.example/terminal/reference/internal/server/httpx"
	"bothy.example/terminal/reference/internal/server/naming"
	"bothy.example/terminal/reference/internal/server/store"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
)

const (
	tokenPurpose = "api token"
	liveToken    = `revoked_at IS NULL AND (expires_at IS NULL OR expires_at > $1)`
)

var tokenKinds = map[string]protocol.CodeKind{api.SubjectAgent: protocol.AgentToken, api.SubjectApp: protocol.AppToken}

func liveTokens(now time.Time) naming.Scope { return naming.Among(`api_tokens WHERE `+liveToken, now) }

func (s *Service) tokenCaller(ctx context.Context, text string) (c Caller, err error) {
	if protocol.AgentToken.Check(text) != nil && protocol.AppToken.Check(text) != nil {
		return c, errNoCredential
	}
	err = s.db.Row(ctx, `SELECT id, kind FROM api_tokens WHERE `+liveToken+` AND token_mac = $2`,
		store.Now(), s.keys.MAC(tokenPurpose, text)).Scan(&c.TokenID, &c.Kind)
	return c, orElse(err, errNoCredential)
}

func (s *Service) createToken(w http.ResponseWriter, r *http.Request, c Caller, req api.APITokenRequest) error {
	t := api.APIToken{ID: protocol.NewID(), APITokenRequest: req, CreatedBy: c.UserID}
	e := audit.Event{Action: "token.create"}
	err := s.OwnerChange(r.Context(), c, &e, func(tx *store.Tx) (err error) {
		kind, known := tokenKinds[t.Kind]
		if !known {
			return httpx.Explain(httpx.Invalid("/kind", protocol.FieldInvalid), "kind is agent or app")
		}
		if !t.ExpiresAt.IsZero() && !t.ExpiresAt.After(tx.Now) {
			return httpx.Explain(httpx.Invalid("/expires_at", protocol.FieldInvalid), "it must be in the future")
		}
		// A script that replaces a token makes the new one first, so a name that is taken gets a number (API-17).
		if t.Name, err = naming.Check(t.Name, maxName); err == nil {
			t.Name, err = liveTokens(tx.Now).Fit(r.Context(), tx, t.ID, t.Name, maxName)
		}
		if err != nil {
			return err
		}
		t.Token, t.CreatedAt, e.Target = kind.New(), tx.Now, t.ID
		e.Set("kind", t.Kind)
		return changeOne(r.Context(), tx, `
			INSERT INTO api_tokens (id, kind, name, token_mac, created_by, created_at, expires_at) VALUES ($1, $2, $3, $4, $5, $6, $7)`,
			t.ID, t.Kind, t.Name, s.keys.MAC(tokenPurpose, t.Token), t.CreatedBy, t.CreatedAt, t.ExpiresAt)
	})
	return httpx.Reply(w, http.StatusCreated, t, err)
}

func (s *Service) listTokens(w http.ResponseWriter, r *http.Request, _ Caller, page httpx.Page) error {
	matches, err := liveTokens(store.Now()).Match(r, s.db)
	if err != nil {
		return err
	}
	tokens, err := store.All(r.Context(), s.db, func(r store.Row) (t api.APIToken, err error) {
		err = r.Scan(&t.ID, &t.Kind, &t.Name, &t.CreatedBy, &t.CreatedAt, &t.ExpiresAt)
		return t, err
	}, `SELECT id, kind, name, created_by, created_at, expires_at FROM api_tokens WHERE `+liveToken+` AND `+matches+` AND id > $2 ORDER BY id LIMIT $3`,
		store.Now(), page.Cursor, page.Fetch())
	return httpx.ReplyPage(w, page, tokens, err, func(t api.APIToken) string { return t.ID.String() })
}

func (s *Service) revokeToken(w http.ResponseWriter, r *http.Request, c Caller, id protocol.ID) error {
	e := &audit.Event{Action: "token.revoke", Target: id}
	err := s.OwnerChange(r.Context(), c, e, func(tx *store.Tx) error {
		live, err := store.Column[bool](tx.Row(r.Context(), `SELECT revoked_at IS NULL FROM api_tokens WHERE id = $1`, id))
		if err != nil {
			return orElse(err, httpx.NotFound())
		}
		e.Changed(live)
		return changeOne(r.Context(), tx, `UPDATE api_tokens SET revoked_at = COALESCE(revoked_at, $1) WHERE id = $2`, tx.Now, id)
	})
	return httpx.NoContent(w, err)
}
