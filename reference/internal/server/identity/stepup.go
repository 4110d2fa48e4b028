package identity

import (
	"context"
	"errors"
	"net/http"

	"bothy.example/terminal/reference/internal/server/audit"
	"bothy.example/terminal/reference/internal/server/httpx"
	"bothy.example/terminal/reference/internal/server/store"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
	"bothy.example/terminal/reference/protocol/token"
)

// An Intent is the opening or attach for which a step-up is wanted.
type Intent struct {
	Action api.Action  // api.ActionOpen or api.ActionAttach
	Target protocol.ID // the host, or the session
	CEK    protocol.Bytes32
}

// A StepUp is what a login has to show for an Intent.
type StepUp struct {
	Fresh bool // recent enough, and unspent

	login    protocol.ID
	approval protocol.ID // if it was given in a browser, for this Intent alone
}

// StepUp looks for a step-up that c can spend on intent. It changes nothing.
func (s *Service) StepUp(ctx context.Context, tx *store.Tx, c Caller, intent Intent) (StepUp, error) {
	up, since := StepUp{login: c.LoginID}, tx.Now.Add(-s.cfg.Terminal.StepUpMaxAge)
	err := tx.Row(ctx, `
		SELECT id FROM approvals
		WHERE login_id = $1 AND action = $2 AND target_id = $3 AND cek = $4 AND state = 'approved' AND decided_at > $5`,
		c.LoginID, intent.Action, intent.Target, intent.CEK, since).Scan(&up.approval) // IDN-18
	if up.Fresh = err == nil; !errors.Is(err, store.ErrNotFound) {
		return up, err
	}
	up.Fresh, err = store.Exists(ctx, tx, `SELECT 1 FROM logins WHERE id = $1 AND step_up_at > $2 AND NOT step_up_spent`, c.LoginID, since)
	return up, err
}

// SpendStepUp uses up what StepUp found in the same transaction.
func (s *Service) SpendStepUp(ctx context.Context, tx *store.Tx, up StepUp) (err error) {
	if up.approval.IsZero() {
		_, err = tx.Exec(ctx, `UPDATE logins SET step_up_spent = TRUE WHERE id = $1`, up.login)
	} else {
		_, err = tx.Exec(ctx, `UPDATE approvals SET state = 'used' WHERE id = $1`, up.approval)
	}
	return err
}

// requireRecentStepUp accepts a spent step-up too (IDN-15).
func (s *Service) requireRecentStepUp(ctx context.Context, q store.Querier, c Caller) error {
	if store.Rehearsed(q) { // LIM-13
		return nil
	}
	recent, err := store.Exists(ctx, q, `
		SELECT 1 FROM logins WHERE id = $1 AND step_up_at > $2
		UNION ALL SELECT 1 FROM approvals WHERE login_id = $1 AND action = 'manage' AND state = 'approved' AND decided_at > $2`,
		c.LoginID, store.Now().Add(-s.cfg.Auth.OwnerStepUpMaxAge))
	if err == nil && !recent {
		return c.StepUpRequired()
	}
	return err
}

func (s *Service) stepUpChallenge(w http.ResponseWriter, r *http.Request, c Caller) error {
	ch := s.challenge(protocol.NewID(), forStepUp, c.LoginID)
	options, err := s.assertionOptions(r.Context(), c.UserID, ch)
	if err != nil && !errors.Is(err, errNoPasskey) {
		return err
	}
	return httpx.Reply(w, http.StatusOK, api.StepUpChallenge{ChallengeID: ch.id, Challenge: ch.value, ExpiresAt: ch.expires, PasskeyOptions: options}, nil)
}

func (s *Service) stepUpByDeviceKey(w http.ResponseWriter, r *http.Request, c Caller, req api.DeviceKeyStepUpRequest) error {
	return s.stepUp(w, r, c, "device_key", func(tx *store.Tx) error {
		if c.Console { // IDN-13
			return c.StepUpRequired()
		}
		var key *protocol.JWK
		if err := tx.Row(r.Context(), `SELECT step_up_key FROM devices WHERE id = $1`, c.DeviceID).Scan(store.JSON(&key)); err != nil {
			return err
		}
		if key == nil {
			return forbidden(api.ReasonNoStepUpKey, "this device has no step-up key; ask for an approval in the browser")
		}
		ch := s.challenge(req.ChallengeID, forStepUp, c.LoginID)
		switch err := token.VerifyStepUp(req.Signature, *key, c.LoginID, ch.value, tx.Now, s.cfg.Auth.ClockLeeway); { // IDN-12
		case errors.Is(err, token.ErrClock):
			return unauthenticated(api.ReasonClockSkew, clockSkew)
		case err != nil:
			return unauthenticated(api.ReasonSignatureInvalid, "this is not the step-up key's answer to that challenge")
		}
		return ch.spend(r.Context(), tx)
	})
}

func (s *Service) stepUpByPasskey(w http.ResponseWriter, r *http.Request, c Caller, req api.PasskeyStepUpRequest) error {
	return s.stepUp(w, r, c, "passkey", func(tx *store.Tx) error {
		if _, err := s.assert(r.Context(), tx, c.UserID, s.challenge(req.ChallengeID, forStepUp, c.LoginID), req.Credential); err != nil {
			return err
		}
		return s.extend(r.Context(), tx, c) // so that a console's login outlives the session it opens now
	})
}

// stepUp replaces the login's step-up once verify has passed: they do not add up.
func (s *Service) stepUp(w http.ResponseWriter, r *http.Request, c Caller, method string, verify func(*store.Tx) error) error {
	var answer api.StepUp
	e := audit.Event{Action: "login.step_up", Target: c.LoginID, Detail: map[string]any{"method": method}}
	err := s.change(r.Context(), &c, &e, func(tx *store.Tx) error {
		if err := verify(tx); err != nil {
			return err
		}
		answer = api.StepUp{StepUpAt: tx.Now, ValidUntil: tx.Now.Add(s.cfg.Terminal.StepUpMaxAge)}
		return changeOne(r.Context(), tx, `UPDATE logins SET step_up_at = $1, step_up_spent = FALSE WHERE id = $2`, tx.Now, c.LoginID)
	})
	return httpx.Reply(w, http.StatusOK, answer, err)
}
