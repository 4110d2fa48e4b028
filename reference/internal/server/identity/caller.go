package identity

import (
	"context"
	"net/http"
	"time"

	"bothy.example/terminal/reference/internal/server/audit"
	"bothy.example/terminal/reference/internal/server/httpx"
	"bothy.example/terminal/reference/internal/server/store"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
)

// A Caller is whoever a request's credential names.
type Caller struct {
	Kind    string      // api.SubjectUser, api.SubjectAgent or api.SubjectApp
	TokenID protocol.ID // of an agent or app, which has none of the fields below

	UserID   protocol.ID
	DeviceID protocol.ID
	LoginID  protocol.ID
	Owner    bool
	Console  bool

	jkt string // of a native device's DPoP key
}

// Person reports whether c is neither an agent nor an app.
func (c Caller) Person() bool { return c.Kind == api.SubjectUser }

// Actor returns c as the audit names it.
func (c Caller) Actor() audit.Actor {
	if !c.Person() {
		return audit.Actor{Kind: c.Kind, ID: c.TokenID}
	}
	return audit.Actor{Kind: c.Kind, ID: c.UserID, Device: c.DeviceID}
}

// StepUpRequired returns the refusal that makes c step up.
func (c Caller) StepUpRequired() *api.Problem {
	if c.Console {
		return refuse(http.StatusUnauthorized, api.CodeStepUpRequired, api.ReasonPasskeyRequired, "confirm with your passkey first")
	}
	return refuse(http.StatusUnauthorized, api.CodeStepUpRequired, "", "this needs a fresh step-up")
}

// ErrLoginRevoked is the one refusal that a stream tells apart.
var ErrLoginRevoked = refuse(http.StatusUnauthorized, api.CodeSessionRevoked, "", "this login has ended; log in again")

var (
	errNoCredential = unauthenticated("", "the request has no valid credential")
	errNotAPerson   = forbidden(api.ReasonSubjectKindNotAllowed, "only people may do this, never an agent or an app")
	errNotAnOwner   = forbidden(api.ReasonOwnerRequired, "only an owner may do this")
)

// caller reads the login that matches a condition on l, with $1 as its argument.
// It fails unless the login is live (IDN-5).
func caller(ctx context.Context, q store.Querier, condition string, arg any) (Caller, error) {
	c := Caller{Kind: api.SubjectUser}
	var expires time.Time
	var ended bool
	err := q.Row(ctx, `
		SELECT l.id, l.user_id, l.device_id, u.is_owner, d.kind = 'console', d.jkt, l.expires_at,
			l.ended_at IS NOT NULL OR d.revoked_at IS NOT NULL OR u.disabled_at IS NOT NULL
		FROM logins l JOIN users u ON u.id = l.user_id JOIN devices d ON d.id = l.device_id
		WHERE `+condition, arg).Scan(&c.LoginID, &c.UserID, &c.DeviceID, &c.Owner, &c.Console, &c.jkt, &expires, &ended)
	switch {
	case err != nil:
		return Caller{}, err
	case ended || !time.Now().Before(expires):
		return Caller{}, ErrLoginRevoked
	}
	return c, nil
}

// Recheck reads c's login and role again. Under the write lock, that keeps a
// request from acting on a right that was taken away since it arrived.
func (s *Service) Recheck(ctx context.Context, q store.Querier, c *Caller) error {
	if !c.Person() {
		return nil
	}
	now, err := caller(ctx, q, `l.id = $1`, c.LoginID)
	if err == nil {
		*c = now
	}
	return orElse(err, ErrLoginRevoked)
}

// OwnerChange runs change for an owner with a recent step-up, which it does not
// spend (IDN-15). It records e, as allowed or denied, with c as the actor.
func (s *Service) OwnerChange(ctx context.Context, c Caller, e *audit.Event, change func(*store.Tx) error) error {
	return s.change(ctx, &c, e, func(tx *store.Tx) error {
		if !c.Owner {
			return errNotAnOwner
		}
		if err := s.requireRecentStepUp(ctx, tx, c); err != nil {
			return err
		}
		return change(tx)
	})
}

// change runs an audited change by a person whose login is still live.
func (s *Service) change(ctx context.Context, c *Caller, e *audit.Event, change func(*store.Tx) error) error {
	e.Actor = c.Actor()
	return s.audit.Write(ctx, e, func(tx *store.Tx) error {
		if !c.Person() {
			return errNotAPerson
		}
		if err := s.Recheck(ctx, tx, c); err != nil {
			return err
		}
		return change(tx)
	})
}

// mayRevoke lets people end what is their own at once, since they may be in a
// hurry. For another person's it takes an owner's change (IDN-10).
func (s *Service) mayRevoke(ctx context.Context, tx *store.Tx, c Caller, holder protocol.ID) error {
	switch {
	case holder == c.UserID:
		return nil
	case !c.Owner:
		return httpx.NotFound()
	}
	return s.requireRecentStepUp(ctx, tx, c)
}

// peopleOnly refuses agents and apps (IDN-7).
func (s *Service) peopleOnly(h Handler) Handler {
	return func(w http.ResponseWriter, r *http.Request, c Caller) error {
		if !c.Person() {
			return s.audit.Refused(r.Context(), audit.Event{Action: "identity.access", Actor: c.Actor()}, errNotAPerson)
		}
		return h(w, r, c)
	}
}

func (s *Service) ownersRead(action string, h Handler) Handler {
	return func(w http.ResponseWriter, r *http.Request, c Caller) error {
		if !c.Owner { // IDN-19
			return s.audit.Refused(r.Context(), audit.Event{Action: action, Actor: c.Actor()}, errNotAnOwner)
		}
		return h(w, r, c)
	}
}

// scope reads the parameters of a list of things that people hold. The person is
// zero when an owner asks for everyone's; others only ever see their own (IDN-19).
func scope(r *http.Request, c Caller) (page httpx.Page, person protocol.ID, err error) {
	if person, err = httpx.QueryID(r, "user_id"); err != nil {
		return page, person, err
	}
	if !c.Owner && !person.IsZero() && person != c.UserID {
		return page, person, errNotAnOwner
	}
	if !c.Owner {
		person = c.UserID
	}
	page, err = httpx.Paging(r)
	return page, person, err
}
