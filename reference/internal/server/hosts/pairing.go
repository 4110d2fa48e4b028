package hosts

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"bothy.example/terminal/reference/internal/server/audit"
	"bothy.example/terminal/reference/internal/server/httpx"
	"bothy.example/terminal/reference/internal/server/identity"
	"bothy.example/terminal/reference/internal/server/store"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
	"bothy.example/terminal/reference/protocol/message"
)

const (
	opRekey    = "pairing_code"
	macPurpose = "pairing code"
)

// errCode is the one answer to every unusable code (LIF-3).
var errCode = &api.Problem{Status: http.StatusUnauthorized, Code: api.CodeUnauthenticated,
	Detail: "The pairing code is wrong, used or expired.", Hint: "Ask an owner for a new one."}

func (s *Service) create(w http.ResponseWriter, r *http.Request, c identity.Caller, req api.CreateHostRequest) error {
	if err := errors.Join(httpx.CheckText("/name", req.Name, maxName), httpx.CheckText("/reason", req.Reason, httpx.MaxReason)); err != nil {
		return err
	}
	var code api.PairingCode
	h := &Host{ID: protocol.NewID(), Life: Created(), Version: 1, LLM: protocol.LLMNone}
	ctx, event := r.Context(), &audit.Event{Action: "host.manage", Actor: c.Actor(), Host: h.ID, Detail: map[string]any{"op": "create"}}
	err := s.Identity.OwnerChange(ctx, c, event, func(tx *store.Tx) (err error) {
		if h.Name, err = notRetired.Claim(ctx, tx, h.ID, "", req.Name, maxName); err != nil {
			return err
		}
		if err := (edit{h, s, ctx, tx, event}).assignTo(req.AssignedUserID); err != nil {
			return err
		}
		s.Audit.LogReason(tx, event, req.Reason)
		h.CreatedAt, code = tx.Now, s.newCode(h, tx.Now)
		return h.Save(ctx, tx)
	})
	return httpx.Reply(w, http.StatusCreated, code, err)
}

func (s *Service) rekey(w http.ResponseWriter, r *http.Request, c identity.Caller, req api.ReasonRequest) error {
	var code api.PairingCode
	_, err := s.manage(r, c, opRekey, req.Reason, func(e edit) error {
		err := e.step(Rekeyed)
		code = s.newCode(e.Host, e.tx.Now)
		return err
	})
	return httpx.Reply(w, http.StatusCreated, code, err)
}

func (s *Service) newCode(h *Host, now time.Time) api.PairingCode {
	code := protocol.PairingCode.New() // LIF-2
	h.codeMAC, h.codeExpiresAt = new(s.Keys.MAC(macPurpose, code)), now.Add(s.Config.Terminal.PairingCodeTTL)
	return api.PairingCode{HostID: h.ID, PairingCode: code, ExpiresAt: h.codeExpiresAt}
}

func (s *Service) pair(w http.ResponseWriter, r *http.Request) error {
	if wait, ok := s.failures.Peek(httpx.ClientAddr(r)); !ok {
		return httpx.RateLimited(wait)
	}
	h, err := s.redeem(r)
	if err != nil {
		s.failures.Allow(httpx.ClientAddr(r))
		return err
	}
	return httpx.Reply(w, http.StatusCreated, api.Paired{HostID: h.ID, KeyFingerprint: h.Fingerprint(), InstanceID: s.Keys.Instance}, nil)
}

func (s *Service) redeem(r *http.Request) (h *Host, err error) {
	var req api.PairRequest
	if err := httpx.Decode(r, &req); err != nil {
		return nil, err
	}
	if protocol.PairingCode.Check(req.PairingCode) != nil { // LIF-3
		return nil, errCode
	}
	if err := checkPairing(req); err != nil {
		return nil, err
	}
	ctx, event := r.Context(), &audit.Event{Action: "host.pair"}
	err = s.Audit.Write(ctx, event, func(tx *store.Tx) (err error) {
		h, err = scanHost(tx.Row(ctx, selectHosts+`code_mac = $1 AND code_expires_at > $2`, s.Keys.MAC(macPurpose, req.PairingCode), tx.Now))
		if errors.Is(err, store.ErrNotFound) || err == nil && !s.Apply(tx, h, Paired) {
			return errCode
		} else if err != nil {
			return err
		}
		event.Actor, event.Host = audit.Host(h.ID), h.ID
		event.Set("key_generation", h.KeyGeneration)
		h.NoiseKey, h.AuthKey, h.Platform, h.HostVersion = req.NoisePublicKey, req.AuthPublicJWK.X, req.Platform, req.HostVersion
		h.Report = message.Report{Profiles: req.Profiles, SessionUsers: req.SessionUsers, OSVersion: req.OSVersion}
		h.Version++
		return h.Save(ctx, tx)
	})
	return h, err
}

func checkPairing(req api.PairRequest) error {
	pointer := ""
	switch {
	case !protocol.ValidNoiseKey(req.NoisePublicKey):
		pointer = "/noise_public_key"
	case !req.AuthPublicJWK.IsEd25519() || req.AuthPublicJWK.X == protocol.Bytes32{}:
		pointer = "/auth_public_jwk"
	case !slices.Contains([]string{"linux", "macos", "windows"}, req.Platform):
		pointer = "/platform"
	case !protocol.ValidVersion(req.HostVersion):
		pointer = "/host_version"
	case len(req.OSVersion) > message.MaxLabel:
		pointer = "/os_version"
	default:
		field, bad := errors.AsType[*protocol.FieldError](message.ValidateOffer(req.Profiles, req.SessionUsers))
		if !bad {
			return nil
		}
		pointer = field.Pointer
	}
	return httpx.Invalid(pointer, protocol.FieldInvalid)
}

func (s *Service) confirm(w http.ResponseWriter, r *http.Request, c identity.Caller, req api.ConfirmHostRequest) error {
	// A slip that cannot be a fingerprint's beginning costs no try.
	typed, least := protocol.NormalizeFingerprint(req.FingerprintPrefix), s.Config.Terminal.FingerprintConfirmChars
	if len(typed) < least {
		return httpx.Explain(httpx.Invalid("/fingerprint_prefix", "too_short"), fmt.Sprintf("give the first %d characters of the fingerprint", least))
	}
	var mismatch *api.Problem
	h, err := s.manage(r, c, "confirm", req.Reason, func(e edit) (err error) {
		if !strings.HasPrefix(protocol.NormalizeFingerprint(e.Fingerprint()), typed) { // LIF-5
			mismatch, err = e.mistype()
			return err
		}
		return e.confirm(req)
	})
	if err == nil && mismatch != nil { // the try had to be committed
		err = s.Audit.Refused(r.Context(), audit.Event{Action: "host.manage", Actor: c.Actor(), Host: h.ID, Detail: map[string]any{"op": "confirm"}}, mismatch)
	}
	return s.reply(w, r, c, h, err)
}

func (e edit) mistype() (*api.Problem, error) {
	p := &api.Problem{Status: http.StatusConflict, Code: api.CodeFingerprintMismatch,
		AttemptsRemaining: new(max(e.s.Config.Terminal.FingerprintMaxAttempts-e.WrongTries-1, 0)),
		Detail:            "That is not how the fingerprint of the paired keys begins.",
		Hint:              "Read it on the host itself. If it differs, another machine has used the code."}
	e.event.Set("op", "count_wrong_fingerprint")
	err := e.step(Mistyped)
	if e.State == api.HostConfirming {
		e.Version-- // nothing that an owner sees has changed, so the next try may use the same If-Match
	} else {
		p.Hint = "The keys are discarded. Make a new pairing code and pair again."
	}
	return p, err
}

func (e edit) confirm(req api.ConfirmHostRequest) error {
	if err := e.step(Confirmed); err != nil {
		return err
	}
	e.ServerHost = req.DeclaredServerHost
	e.event.Set("declared_server_host", e.ServerHost)
	if err := e.declare(req.LLMCredentials, req.CredentialHolderID); err != nil {
		return err
	}
	return e.addSessionUsers("/session_users", req.SessionUsers, true)
}
