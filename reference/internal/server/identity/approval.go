package identity

import (
	"context"
	"encoding/base32"
	"net/http"
	"sync"
	"time"

	"bothy.example/terminal/reference/internal/server/httpx"
	"bothy.example/terminal/reference/internal/server/store"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
)

// longestWait ends a wait well before a proxy would. The device then asks again.
const longestWait = 20 * time.Second

var crockford = base32.NewEncoding("0123456789ABCDEFGHJKMNPQRSTVWXYZ")

// An approval is a native device's request that a person decides with a passkey in a browser.
type approval struct {
	api.Approval
	jkt       string
	stepUpKey *protocol.JWK
	user      protocol.ID // for a login, zero until someone approves
	login     protocol.ID // that asks for a step-up
	passkey   protocol.ID
	cek       protocol.Bytes32
}

// describe fills in what follows from the stored fields.
func (s *Service) describe(a *approval) {
	code := crockford.EncodeToString(s.challenge(a.ID, "code", protocol.ID{}).bytes())
	a.Code, a.URL, a.AddsStepUpKey = code[:4]+"-"+code[4:8], s.cfg.BaseURL()+"/#approve="+a.ID.String(), a.stepUpKey != nil
	if (a.State == api.ApprovalPending || a.State == api.ApprovalApproved) && !time.Now().Before(a.ExpiresAt) {
		a.State = api.ApprovalExpired
	}
}

func (s *Service) insertApproval(r *http.Request, tx *store.Tx, a *approval) error {
	a.ID, a.State, a.Address = protocol.NewID(), api.ApprovalPending, httpx.ClientAddr(r).String()
	a.CreatedAt, a.ExpiresAt = tx.Now, tx.Now.Add(s.cfg.Auth.ApprovalTTL)
	s.describe(a)
	return changeOne(r.Context(), tx, `
		INSERT INTO approvals (id, action, state, device_name, address, jkt, step_up_key, user_id, login_id, target_id, cek, created_at, expires_at)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13)`,
		a.ID, a.Action, a.State, a.DeviceName, a.Address, a.jkt, store.JSON(a.stepUpKey), a.user, a.login, a.TargetID, a.cek, a.CreatedAt, a.ExpiresAt)
}

// readApproval returns the approval in r's path, if it is one that mine accepts.
func (s *Service) readApproval(r *http.Request, q store.Querier, mine func(approval) bool) (a approval, err error) {
	if a.ID, err = httpx.PathID(r, "id"); err != nil {
		return a, err
	}
	if err := q.Row(r.Context(), `
		SELECT action, state, device_name, address, jkt, step_up_key, user_id, login_id, passkey_id, target_id, created_at, expires_at
		FROM approvals WHERE id = $1`, a.ID).Scan(&a.Action, &a.State, &a.DeviceName, &a.Address, &a.jkt, store.JSON(&a.stepUpKey),
		&a.user, &a.login, &a.passkey, &a.TargetID, &a.CreatedAt, &a.ExpiresAt); err != nil {
		return a, orElse(err, httpx.NotFound())
	}
	if !mine(a) {
		return approval{}, httpx.NotFound()
	}
	s.describe(&a)
	return a, nil
}

// awaitDecision returns the approval once it is no longer pending, or after longestWait.
func (s *Service) awaitDecision(r *http.Request, mine func(approval) bool) (approval, error) {
	ctx, cancel := context.WithTimeout(r.Context(), longestWait)
	defer cancel()
	for {
		changed, stopped := s.changes.next()
		a, err := s.readApproval(r, s.db, mine)
		if err != nil || a.State != api.ApprovalPending || stopped {
			return a, err
		}
		select {
		case <-changed:
		case <-time.After(time.Until(a.ExpiresAt)):
		case <-ctx.Done():
			return a, nil
		}
	}
}

// Shutdown answers the devices that wait for an approval, so that they ask another node.
func (s *Service) Shutdown() {
	s.changes.mu.Lock()
	s.changes.stopped = true
	s.changes.mu.Unlock()
	s.changes.raise()
}

// A signal wakes all who wait for it.
type signal struct {
	mu      sync.Mutex
	raised  chan struct{}
	stopped bool
}

func (s *signal) next() (raised <-chan struct{}, stopped bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.raised == nil {
		s.raised = make(chan struct{})
	}
	return s.raised, s.stopped
}

func (s *signal) raise() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.raised != nil {
		close(s.raised)
		s.raised = nil
	}
}
