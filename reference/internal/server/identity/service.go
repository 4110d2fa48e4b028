// Package identity knows who is calling: people and their groups, devices,
// logins, passkeys and step-ups, and the tokens of agents and apps.
package identity

import (
	"context"
	"errors"
	"net/http"

	"github.com/go-webauthn/webauthn/webauthn"

	"bothy.example/terminal/reference/internal/server/audit"
	"bothy.example/terminal/reference/internal/server/config"
	"bothy.example/terminal/reference/internal/server/httpx"
	"bothy.example/terminal/reference/internal/server/keys"
	"bothy.example/terminal/reference/internal/server/store"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
)

// A Service serves the identity routes, and authenticates those of other packages.
type Service struct {
	// PerPerson and PerAddress are the rate limits that all routes share. Their
	// keys are a person's or token's ID, and httpx.ClientAddr.
	PerPerson, PerAddress *httpx.Limiter

	cfg      config.Config
	db       *store.DB
	audit    *audit.Log
	keys     *keys.Ring
	webauthn *webauthn.WebAuthn // nil if the public URL cannot have passkeys
	changes  signal             // of approvals
}

// New returns the service. It serves nothing before Register.
func New(cfg config.Config, db *store.DB, log *audit.Log, ring *keys.Ring) *Service {
	s := &Service{
		PerPerson:  httpx.NewLimiter(cfg.Limits.PerPerson),
		PerAddress: httpx.NewLimiter(cfg.Limits.PerAddress),
		cfg:        cfg, db: db, audit: log, keys: ring,
		webauthn: newRelyingParty(cfg),
	}
	db.Subscribe(func(n store.Note) {
		if n.Kind == approvalDecided || n.Kind == store.Resync {
			s.changes.raise()
		}
	})
	return s
}

// Register adds the routes.
func (s *Service) Register(rt *httpx.Router) {
	for route, h := range map[string]httpx.Handler{
		"POST /auth/enrol":                s.enrol,
		"POST /auth/login":                s.askForLogin,
		"POST /auth/login/{id}/wait":      s.waitForLogin,
		"POST /auth/invitation/challenge": s.invitationChallenge,
		"POST /auth/invitation/accept":    s.acceptInvitation,
		"POST /auth/console/challenge":    s.consoleChallenge,
		"POST /auth/console/login":        s.consoleLogin,
	} {
		rt.Handle(route, s.Public(h))
	}
	rt.Handle("POST /auth/refresh", s.refresh)
	rt.Handle("GET /me", s.Authed(s.me))
	for route, h := range map[string]Handler{
		"POST /auth/logout":              s.logout,
		"POST /auth/step-up/challenge":   s.stepUpChallenge,
		"POST /auth/step-up/device-key":  s.stepUpByDeviceKey,
		"POST /auth/step-up/passkey":     s.stepUpByPasskey,
		"POST /approvals":                s.askForStepUp,
		"GET /approvals/{id}":            s.getApproval,
		"POST /approvals/{id}/wait":      s.waitForStepUp,
		"POST /approvals/{id}/challenge": s.approvalChallenge,
		"POST /approvals/{id}/approve":   s.approve,
		"POST /approvals/{id}/deny":      s.deny,
		"GET /users":                     s.listUsers,
		"GET /users/{id}":                s.getUser,
		"GET /passkeys":                  s.listPasskeys,
		"POST /passkeys/challenge":       s.passkeyChallenge,
		"POST /passkeys":                 s.addPasskey,
		"POST /passkeys/{id}/revoke":     s.revokePasskey,
		"GET /groups":                    s.ownersRead("group.list", s.listGroups),
		"GET /groups/{id}":               s.ownersRead("group.list", s.getGroup),
		"GET /invitations":               s.ownersRead("invitation.list", s.listInvitations),
		"GET /tokens":                    s.ownersRead("token.list", s.listTokens),
		"GET /audit":                     s.ownersRead("audit.list", s.listAudit),
	} {
		rt.Handle(route, s.Authed(s.peopleOnly(h)))
	}
	for route, h := range map[string]Handler{
		"GET /devices":              s.listDevices,
		"POST /devices/{id}/revoke": s.revokeDevice,
		"GET /logins":               s.listLogins,
		"POST /logins/{id}/revoke":  s.revokeLogin,
	} {
		rt.Handle(route, s.rescue(h))
	}
	for route, h := range map[string]Handler{ // each goes through OwnerChange
		"POST /users":                           s.createUser,
		"PATCH /users/{id}":                     s.updateUser,
		"POST /groups":                          s.createGroup,
		"PATCH /groups/{id}":                    s.renameGroup,
		"DELETE /groups/{id}":                   s.deleteGroup,
		"PUT /groups/{id}/members/{user_id}":    s.addMember,
		"DELETE /groups/{id}/members/{user_id}": s.removeMember,
		"POST /invitations":                     s.createInvitation,
		"POST /invitations/{id}/revoke":         s.revokeInvitation,
		"POST /tokens":                          s.createToken,
		"POST /tokens/{id}/revoke":              s.revokeToken,
	} {
		rt.Handle(route, s.Authed(h))
	}
}

// Sweep ends the logins that have expired, and deletes what can no longer be used.
func (s *Service) Sweep(ctx context.Context) error {
	now := store.Now()
	var errs []error
	for _, table := range []string{"spent", "approvals", "invitations"} {
		// Another node's clock may be behind, and a device may still ask what became of its approval.
		_, err := s.db.Exec(ctx, `DELETE FROM `+table+` WHERE expires_at < $1`, now.Add(-s.cfg.Auth.ClockLeeway-s.cfg.Auth.OwnerStepUpMaxAge))
		errs = append(errs, err)
	}
	due, err := store.Exists(ctx, s.db, `SELECT 1 FROM logins WHERE ended_at IS NULL AND expires_at <= $1`, now)
	if due {
		err = s.db.Write(ctx, func(tx *store.Tx) error {
			n, err := endLogins(ctx, tx, protocol.ReasonSessionRevoked, `expires_at <= $1`)
			if err != nil || n == 0 {
				return err
			}
			return s.audit.Append(ctx, tx, audit.Event{Action: "login.expire", Actor: audit.System, Detail: map[string]any{"logins": n}})
		})
	}
	return errors.Join(append(errs, err)...)
}

func refuse(status int, code, reason, detail string) *api.Problem {
	return httpx.Explain(httpx.Fail(status, code, reason), detail)
}

func unauthenticated(reason, detail string) *api.Problem {
	return refuse(http.StatusUnauthorized, api.CodeUnauthenticated, reason, detail)
}

func forbidden(reason, detail string) *api.Problem {
	return refuse(http.StatusForbidden, api.CodeForbidden, reason, detail)
}

func conflict(reason, detail string) *api.Problem {
	return refuse(http.StatusConflict, api.CodeConflict, reason, detail)
}

// orElse turns a missing row into the given refusal.
func orElse(err error, refusal *api.Problem) error {
	if errors.Is(err, store.ErrNotFound) {
		return refusal
	}
	return err
}

// changeOne runs a statement that has to find its row.
func changeOne(ctx context.Context, tx *store.Tx, query string, args ...any) error {
	n, err := tx.Exec(ctx, query, args...)
	if err == nil && n == 0 {
		return httpx.NotFound()
	}
	return err
}

// below refuses a change once the query, a count, has reached limit.
func below(ctx context.Context, q store.Querier, limit int, detail, query string, args ...any) error {
	n, err := store.Column[int](q.Row(ctx, query, args...))
	if err == nil && n >= limit {
		return conflict(api.ReasonLimitReached, detail)
	}
	return err
}
