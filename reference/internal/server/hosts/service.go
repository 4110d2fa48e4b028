package hosts

import (
	"context"
	"net/http"
	"strings"

	"bothy.example/terminal/reference/internal/server/audit"
	"bothy.example/terminal/reference/internal/server/authz"
	"bothy.example/terminal/reference/internal/server/bus"
	"bothy.example/terminal/reference/internal/server/config"
	"bothy.example/terminal/reference/internal/server/httpx"
	"bothy.example/terminal/reference/internal/server/identity"
	"bothy.example/terminal/reference/internal/server/keys"
	"bothy.example/terminal/reference/internal/server/naming"
	"bothy.example/terminal/reference/internal/server/store"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
)

const maxName = 100

// notRetired are the hosts that hold their names (API-17).
var notRetired = naming.Among(`hosts WHERE state <> $1`, api.HostRetired)

// Deps are what a Service uses.
type Deps struct {
	Config   config.Config
	DB       *store.DB
	Bus      *bus.Bus
	Audit    *audit.Log
	Keys     *keys.Ring
	Identity *identity.Service
}

// Service serves the routes of hosts and grants, and logs hosts in.
type Service struct {
	Deps
	// OnLimitsChange applies the limits that tx has saved for a host to its sessions.
	OnLimitsChange func(ctx context.Context, tx *store.Tx, host protocol.ID) error

	failures *httpx.Limiter // of pairings and logins, by address
	perHost  *httpx.Limiter
}

// New adds the routes to router.
func New(d Deps, router *httpx.Router) *Service {
	s := &Service{Deps: d, failures: httpx.NewLimiter(d.Config.Limits.PerAddress), perHost: httpx.NewLimiter(d.Config.Limits.PerHost)}
	router.Handle("POST /hosts/pair", s.pair)
	router.Handle("POST /hosts", s.Identity.ForPeople("host.manage", identity.With(httpx.Body, s.create)))
	router.Handle("GET /hosts", s.Identity.ForPeople("host.read", identity.With(httpx.Paging, s.list)))
	router.Handle("GET /hosts/{id}", s.Identity.ForPeople("host.read", identity.With(httpx.ID, s.get)))
	router.Handle("PATCH /hosts/{id}", s.Identity.ForPeople("host.manage", identity.With(httpx.Body, s.update)))
	router.Handle("POST /hosts/{id}/pairing-code", s.Identity.ForPeople("host.manage", identity.With(httpx.Body, s.rekey)))
	router.Handle("POST /hosts/{id}/confirm", s.Identity.ForPeople("host.manage", identity.With(httpx.Body, s.confirm)))
	router.Handle("PUT /hosts/{id}/llm-credentials", s.Identity.ForPeople("host.manage", identity.With(httpx.Body, s.declare)))
	router.Handle("POST /hosts/{id}/state", s.Identity.ForPeople("host.manage", identity.With(httpx.Body, s.setState)))
	router.Handle("GET /hosts/{id}/free-accounts", s.Identity.ForPeople("host.read", identity.With(httpx.ID, s.freeAccounts)))
	router.Handle("GET /hosts/{id}/limits", s.Identity.ForPeople("host.read", identity.With(httpx.ID, s.getLimits)))
	router.Handle("PUT /hosts/{id}/limits", s.Identity.ForPeople("host.manage", identity.With(httpx.Body, s.setLimits)))
	router.Handle("POST /grants", s.Identity.ForPeople("grant.create", identity.With(httpx.Body, s.grant)))
	router.Handle("GET /grants", s.Identity.ForPeople("grant.read", identity.With(httpx.Paging, s.listGrants)))
	router.Handle("POST /grants/{id}/revoke", s.Identity.ForPeople("grant.revoke", s.revokeGrant))
	return s
}

// An edit is an owner's change of one host.
type edit struct {
	*Host
	s     *Service
	ctx   context.Context
	tx    *store.Tx
	event *audit.Event
}

// manage runs change on the host that the path names, and saves it.
func (s *Service) manage(r *http.Request, c identity.Caller, op, reason string, change func(edit) error) (*Host, error) {
	id, err := httpx.PathID(r, "id")
	if err != nil {
		return nil, err
	}
	if err := httpx.CheckText("/reason", reason, httpx.MaxReason); err != nil {
		return nil, err
	}
	var h *Host
	ctx, event := r.Context(), &audit.Event{Action: "host.manage", Actor: c.Actor(), Host: id, Detail: map[string]any{"op": op}}
	err = s.Identity.OwnerChange(ctx, c, event, func(tx *store.Tx) (err error) {
		if h, err = Load(ctx, tx, id); err != nil {
			return httpx.OrNotFound(err)
		}
		if err := checkVersion(r, h, op != opRekey); err != nil {
			return err
		}
		if h.State == api.HostRetired { // LIF-1
			return wrongState(h)
		}
		h.Version++
		s.Audit.LogReason(tx, event, reason)
		if err := change(edit{h, s, ctx, tx, event}); err != nil {
			return err
		}
		return h.Save(ctx, tx)
	})
	return h, err
}

func checkVersion(r *http.Request, h *Host, required bool) error {
	switch match := strings.TrimSpace(r.Header.Get("If-Match")); {
	case match == "" && required:
		return httpx.Explain(httpx.Fail(http.StatusPreconditionRequired, api.CodePreconditionRequired, ""),
			"send the host's version, in quotes, as If-Match")
	case match != "" && match != h.etag():
		return httpx.Explain(httpx.Fail(http.StatusPreconditionFailed, api.CodeVersionConflict, ""),
			"If-Match is not the host's version, "+h.etag()+"; read the host again")
	}
	return nil
}

func (e edit) step(event Event) error {
	if !e.s.Apply(e.tx, e.Host, event) {
		return wrongState(e.Host)
	}
	e.event.Set("state", e.State)
	return nil
}

func wrongState(h *Host) error {
	p := httpx.Explain(httpx.Fail(http.StatusConflict, api.CodeInvalidStateTransition, ""), "this is not possible while the host is "+string(h.State))
	if h.DisabledReason == DisabledDuplicate {
		p.Hint = "Its keys were in use twice. Make a new pairing code and pair it again."
	}
	return p
}

// checkI6 runs last in every change of grants or of the declaration (AUZ-16).
func checkI6(ctx context.Context, tx *store.Tx, h *Host) error {
	subjects, err := store.All(ctx, tx, func(r store.Row) (s authz.Subject, err error) {
		err = r.Scan(&s.Group, &s.ID)
		return s, err
	}, `SELECT g.user_id IS NULL, COALESCE(g.user_id, g.group_id) FROM grants g WHERE g.host_id = $1 AND `+inForce("$2"), h.ID, tx.Now)
	if err != nil || authz.I6(h.LLM, h.Holder, subjects) {
		return err
	}
	p := httpx.Explain(httpx.Fail(http.StatusConflict, api.CodeI6Violation, ""),
		"A host with a personal LLM login may carry one grant only, to the holder of that login in person.")
	p.Hint = "Revoke the other grants, or declare other llm_credentials."
	return p
}

// checkPerson refuses a member that names nobody who could use a host.
func checkPerson(ctx context.Context, tx *store.Tx, pointer string, id protocol.ID) error {
	return checkExists(ctx, tx, pointer, `SELECT 1 FROM users WHERE id = $1 AND disabled_at IS NULL`, id)
}

func checkExists(ctx context.Context, tx *store.Tx, pointer, query string, id protocol.ID) error {
	exists, err := store.Exists(ctx, tx, query, id)
	if err == nil && !exists {
		return httpx.Invalid(pointer, "not_found")
	}
	return err
}
