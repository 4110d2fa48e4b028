package identity

import (
	"net/http"

	"bothy.example/terminal/reference/internal/server/audit"
	"bothy.example/terminal/reference/internal/server/httpx"
	"bothy.example/terminal/reference/internal/server/store"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
)

// The bounds on approvals that wait for a decision.
const (
	maxPendingPerAddress = 20 // logins, which anyone may ask for
	maxPendingLogins     = 10000
	maxPendingStepUps    = 20 // for each login
)

func (s *Service) askForLogin(w http.ResponseWriter, r *http.Request) error {
	jkt, err := s.deviceKey(r)
	if err != nil {
		return err
	}
	var req api.LoginApprovalRequest
	if err := httpx.Decode(r, &req); err != nil {
		return err
	}
	if err := checkDevice(req.DeviceName, req.StepUpJWK, jkt); err != nil {
		return err
	}
	if s.webauthn == nil {
		return errNoRelyingParty
	}
	a := approval{Approval: api.Approval{Action: api.ActionLogin, DeviceName: req.DeviceName}, jkt: jkt, stepUpKey: req.StepUpJWK}
	if err := roomForLogin(r, s.db); err != nil { // so that a flood stays off the write lock
		return err
	}
	err = s.db.Write(r.Context(), func(tx *store.Tx) error {
		if err := roomForLogin(r, tx); err != nil {
			return err
		}
		return s.insertApproval(r, tx, &a)
	})
	return httpx.Reply(w, http.StatusCreated, a.Approval, err)
}

func roomForLogin(r *http.Request, q store.Querier) error {
	const (
		tooMany = "too many logins wait for approval; try again in a few minutes"
		count   = `SELECT COUNT(*) FROM approvals WHERE action = 'login' AND expires_at > $1`
	)
	if err := requireBelow(r.Context(), q, maxPendingPerAddress, tooMany, count+` AND address = $2 AND state = 'pending'`, store.Now(), httpx.ClientAddr(r)); err != nil {
		return err
	}
	return requireBelow(r.Context(), q, maxPendingLogins, tooMany, count, store.Now())
}

// waitForLogin gives the login once, and only to the key that asked for it (IDN-17).
func (s *Service) waitForLogin(w http.ResponseWriter, r *http.Request) error {
	jkt, err := s.deviceKey(r)
	if err != nil {
		return err
	}
	mine := func(a approval) bool { return a.Action == api.ActionLogin && a.jkt == jkt }
	a, err := s.awaitDecision(r, mine)
	if err != nil {
		return err
	}
	outcome := api.ApprovalOutcome{State: a.State}
	if a.State == api.ApprovalApproved {
		err = s.db.Write(r.Context(), func(tx *store.Tx) (err error) {
			if a, err = s.readApproval(r, tx, mine); err != nil {
				return err
			}
			if outcome.State = a.State; a.State == api.ApprovalApproved {
				outcome.Tokens, err = s.fulfil(r, tx, a)
			}
			return err
		})
	}
	return httpx.Reply(w, http.StatusOK, outcome, err)
}

func (s *Service) fulfil(r *http.Request, tx *store.Tx, a approval) (*api.Tokens, error) {
	ctx, e := r.Context(), audit.Event{Action: actionLogin, Detail: map[string]any{"approval_id": a.ID}}
	if err := changeOne(ctx, tx, `UPDATE approvals SET state = 'used' WHERE id = $1`, a.ID); err != nil {
		return nil, err
	}
	c, secret, err := s.admit(ctx, tx, &e, admission{user: a.user, passkey: a.passkey, deviceName: a.DeviceName, jkt: a.jkt, stepUpKey: a.stepUpKey})
	if err != nil {
		return nil, err
	}
	tokens, err := s.issueTokens(c, secret)
	if err != nil {
		return nil, err
	}
	return &tokens, s.audit.Append(ctx, tx, e)
}

func checkStepUpRequest(req api.StepUpApprovalRequest) error {
	bound := req.Action == api.ActionOpen || req.Action == api.ActionAttach
	switch {
	case !bound && req.Action != api.ActionManage:
		return httpx.Explain(httpx.Invalid("/action", protocol.FieldInvalid), "action is open, attach or manage")
	case bound == req.TargetID.IsZero():
		return httpx.Explain(httpx.Invalid("/target_id", protocol.FieldInvalid), "open and attach have a target, manage has none")
	case bound == (req.ClientEphemeralKeyHash == protocol.Bytes32{}):
		return httpx.Explain(httpx.Invalid("/client_ephemeral_key_hash", protocol.FieldInvalid), "open and attach have a key, manage has none")
	}
	return nil
}

func (s *Service) askForStepUp(w http.ResponseWriter, r *http.Request, c Caller, req api.StepUpApprovalRequest) error {
	if err := checkStepUpRequest(req); err != nil {
		return err
	}
	if c.Console {
		return forbidden(api.ReasonDeviceKind, "the console steps up with its passkey")
	}
	ctx := r.Context()
	a := approval{Approval: api.Approval{Action: req.Action, TargetID: req.TargetID}, jkt: c.jkt, user: c.UserID, login: c.LoginID, cek: req.ClientEphemeralKeyHash}
	err := s.db.Write(ctx, func(tx *store.Tx) error {
		if err := tx.Row(ctx, `SELECT name FROM devices d WHERE id = $1 AND EXISTS (SELECT 1 FROM passkeys WHERE user_id = d.user_id)`,
			c.DeviceID).Scan(&a.DeviceName); err != nil {
			return orElse(err, errNoPasskey)
		}
		if err := requireBelow(ctx, tx, maxPendingStepUps, "too many of this device's requests wait for approval",
			`SELECT COUNT(*) FROM approvals WHERE login_id = $1 AND state = 'pending' AND expires_at > $2`, c.LoginID, tx.Now); err != nil {
			return err
		}
		return s.insertApproval(r, tx, &a)
	})
	return httpx.Reply(w, http.StatusCreated, a.Approval, err)
}

func (s *Service) waitForStepUp(w http.ResponseWriter, r *http.Request, c Caller) error {
	a, err := s.awaitDecision(r, func(a approval) bool { return a.login == c.LoginID })
	return httpx.Reply(w, http.StatusOK, api.ApprovalOutcome{State: a.State}, err)
}
