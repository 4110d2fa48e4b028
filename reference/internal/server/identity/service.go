// Package identity knows who is calling: people and their groups, devices,
// logins, passkeys and step-ups, and the tokens of agents and apps.
package identity

import (
	"github.com/go-webauthn/webauthn/webauthn"

	"bothy.example/terminal/reference/internal/server/audit"
	"bothy.example/terminal/reference/internal/server/bus"
	"bothy.example/terminal/reference/internal/server/config"
	"bothy.example/terminal/reference/internal/server/httpx"
	"bothy.example/terminal/reference/internal/server/keys"
	"bothy.example/terminal/reference/internal/server/store"
)

// A Service serves the identity routes, and authenticates those of other packages.
type Service struct {
	// PerPerson is the rate limit that routes and streams share, by a person's, login's or token's ID.
	PerPerson  *httpx.Limiter
	perAddress *httpx.Limiter

	cfg      config.Config
	db       *store.DB
	bus      *bus.Bus
	audit    *audit.Log
	keys     *keys.Ring
	webauthn *webauthn.WebAuthn // nil if the public URL cannot have passkeys
	changes  signal             // of approvals
}

// New returns the service. It serves nothing before Register.
func New(cfg config.Config, db *store.DB, notes *bus.Bus, log *audit.Log, ring *keys.Ring) *Service {
	s := &Service{
		PerPerson:  httpx.NewLimiter(cfg.Limits.PerPerson),
		perAddress: httpx.NewLimiter(cfg.Limits.PerAddress),
		cfg:        cfg, db: db, bus: notes, audit: log, keys: ring,
		webauthn: newRelyingParty(cfg),
	}
	notes.Subscribe(bus.ApprovalDecided, func(bus.Note) { s.changes.raise() })
	notes.Subscribe(bus.Resync, func(bus.Note) { s.changes.raise() })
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
		rt.Handle(route, s.public(h))
	}
	rt.Handle("POST /auth/refresh", s.refresh)
	rt.Handle("GET /me", s.Authed(s.me))
	for route, h := range map[string]Handler{
		"POST /auth/logout":              s.logout,
		"POST /auth/step-up/challenge":   s.stepUpChallenge,
		"POST /auth/step-up/device-key":  With(httpx.Body, s.stepUpByDeviceKey),
		"POST /auth/step-up/passkey":     With(httpx.Body, s.stepUpByPasskey),
		"POST /approvals":                With(httpx.Body, s.askForStepUp),
		"GET /approvals/{id}":            s.getApproval,
		"POST /approvals/{id}/wait":      s.waitForStepUp,
		"POST /approvals/{id}/challenge": s.approvalChallenge,
		"POST /approvals/{id}/approve":   With(httpx.Body, s.approve),
		"POST /approvals/{id}/deny":      s.deny,
		"GET /users":                     With(httpx.Paging, s.listUsers),
		"GET /users/{id}":                s.getUser,
		"GET /passkeys":                  s.listPasskeys,
		"POST /passkeys/challenge":       s.passkeyChallenge,
		"POST /passkeys":                 With(httpx.Body, s.addPasskey),
		"POST /passkeys/{id}/revoke":     With(httpx.ID, s.revokePasskey),
		"GET /groups":                    s.ownersRead("group.list", With(httpx.Paging, s.listGroups)),
		"GET /groups/{id}":               s.ownersRead("group.list", With(httpx.ID, s.getGroup)),
		"GET /invitations":               s.ownersRead("invitation.list", s.listInvitations),
		"GET /tokens":                    s.ownersRead("token.list", With(httpx.Paging, s.listTokens)),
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
		rt.Handle(route, s.authedPerLogin(h))
	}
	for route, h := range map[string]Handler{ // each goes through OwnerChange
		"POST /users":                           With(httpx.Body, s.createUser),
		"PATCH /users/{id}":                     With(httpx.ID, s.updateUser),
		"POST /groups":                          With(httpx.Body, s.createGroup),
		"PATCH /groups/{id}":                    With(httpx.Body, s.renameGroup),
		"DELETE /groups/{id}":                   s.deleteGroup,
		"PUT /groups/{id}/members/{user_id}":    s.addMember,
		"DELETE /groups/{id}/members/{user_id}": s.removeMember,
		"POST /invitations":                     With(httpx.Body, s.createInvitation),
		"POST /invitations/{id}/revoke":         With(httpx.ID, s.revokeInvitation),
		"POST /tokens":                          With(httpx.Body, s.createToken),
		"POST /tokens/{id}/revoke":              With(httpx.ID, s.revokeToken),
	} {
		rt.Handle(route, s.Authed(h))
	}
}
