package identity

import (
	"net/http"

	"bothy.example/terminal/reference/internal/server/audit"
	"bothy.example/terminal/reference/internal/server/bus"
	"bothy.example/terminal/reference/internal/server/httpx"
	"bothy.example/terminal/reference/internal/server/store"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
)

// decidableBy accepts a person's own requests, and a login that nobody has claimed.
func decidableBy(c Caller) func(approval) bool {
	return func(a approval) bool { return a.user == c.UserID || a.user.IsZero() }
}

func (s *Service) getApproval(w http.ResponseWriter, r *http.Request, c Caller) error {
	a, err := s.readApproval(r, s.db, decidableBy(c))
	if err != nil {
		return err
	}
	if a.Action == api.ActionLogin { // typing it shows that the person sees the device, not just a link (IDN-17)
		a.Code = ""
	}
	return httpx.Reply(w, http.StatusOK, a.Approval, nil)
}

func (s *Service) approvalChallenge(w http.ResponseWriter, r *http.Request, c Caller) error {
	a, err := s.readApproval(r, s.db, decidableBy(c))
	if err != nil {
		return err
	}
	ch := s.challenge(protocol.NewID(), forApproval, a.ID)
	options, err := s.assertionOptions(r.Context(), c.UserID, ch)
	return httpx.Reply(w, http.StatusOK, api.PasskeyChallenge{ChallengeID: ch.id, ExpiresAt: ch.expires, PasskeyOptions: options}, err)
}

func (s *Service) approve(w http.ResponseWriter, r *http.Request, c Caller, req api.ApproveRequest) error {
	return s.decide(w, r, c, "approval.approve", func(tx *store.Tx, a *approval) error {
		if a.Action == api.ActionLogin && protocol.NormalizeFingerprint(req.Code) != protocol.NormalizeFingerprint(a.Code) {
			return conflict(api.ReasonCodeMismatch, "that is not the code which the device shows")
		}
		p, err := s.assert(r.Context(), tx, c.UserID, s.challenge(req.ChallengeID, forApproval, a.ID), req.Credential)
		lifetime := s.cfg.Terminal.StepUpMaxAge
		if a.Action == api.ActionManage {
			lifetime = s.cfg.Auth.OwnerStepUpMaxAge
		}
		a.State, a.passkey, a.ExpiresAt = api.ApprovalApproved, p.ID, tx.Now.Add(lifetime)
		return err
	})
}

func (s *Service) deny(w http.ResponseWriter, r *http.Request, c Caller) error {
	return s.decide(w, r, c, "approval.deny", func(_ *store.Tx, a *approval) error {
		a.State = api.ApprovalDenied
		return nil
	})
}

// decide stores what verdict makes of a pending approval, and wakes its device.
func (s *Service) decide(w http.ResponseWriter, r *http.Request, c Caller, action string, verdict func(*store.Tx, *approval) error) error {
	e := audit.Event{Action: action}
	err := s.change(r.Context(), &c, &e, func(tx *store.Tx) error {
		a, err := s.readApproval(r, tx, decidableBy(c))
		if err != nil {
			return err
		}
		e.Target, e.Detail = a.ID, map[string]any{"action": a.Action, "login_id": a.login, "target_id": a.TargetID}
		if a.State != api.ApprovalPending {
			return refuse(http.StatusConflict, api.CodeInvalidStateTransition, "", "this request is already "+string(a.State))
		}
		if err := verdict(tx, &a); err != nil {
			return err
		}
		s.bus.Publish(tx, bus.Note{Topic: bus.ApprovalDecided})
		return changeOne(r.Context(), tx, `UPDATE approvals SET state = $1, user_id = $2, passkey_id = $3, decided_at = $4, expires_at = $5 WHERE id = $6`,
			a.State, c.UserID, a.passkey, tx.Now, a.ExpiresAt, a.ID)
	})
	return httpx.NoContent(w, err)
}
