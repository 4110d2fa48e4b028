package sessions

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"

	"bothy.example/terminal/reference/internal/server/audit"
	"bothy.example/terminal/reference/internal/server/httpx"
	"bothy.example/terminal/reference/internal/server/identity"
	"bothy.example/terminal/reference/internal/server/naming"
	"bothy.example/terminal/reference/internal/server/store"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
)

// loadVisible reads one of the caller's sessions, or any for an owner (AUZ-22).
func (s *Service) loadVisible(r *http.Request, c identity.Caller) (dated, error) {
	id, err := httpx.PathID(r, "id")
	if err != nil {
		return dated{}, err
	}
	session, err := scanDated(s.DB.Row(r.Context(), selectDated+`id = $1`, id))
	if err == nil && !c.Owner && session.Person != c.UserID {
		err = store.ErrNotFound
	}
	return session, httpx.OrNotFound(err)
}

func (s *Service) get(w http.ResponseWriter, r *http.Request, c identity.Caller) error {
	session, err := s.loadVisible(r, c)
	if err != nil {
		return err
	}
	return httpx.Reply(w, http.StatusOK, s.viewFor(r, session), nil)
}

func (s *Service) list(w http.ResponseWriter, r *http.Request, c identity.Caller, page httpx.Page) error {
	condition, args, err := filter(r, c, page)
	if err != nil {
		return err
	}
	views, err := store.All(r.Context(), s.DB, func(row store.Row) (api.Session, error) {
		session, err := scanDated(row)
		return s.viewFor(r, session), err
	}, selectDated+condition+` LIMIT $1`, args...)
	return httpx.ReplyPage(w, page, views, err, func(v api.Session) string { return v.ID.String() })
}

// filter names only the columns that are asked for, so that an index can serve.
func filter(r *http.Request, c identity.Caller, page httpx.Page) (condition string, args []any, err error) {
	condition, args = `id > $2`, []any{page.Fetch(), page.Cursor}
	order := r.URL.Query().Get("order")
	switch order {
	case "", "asc":
	case "desc":
		condition, args[1] = `id < $2`, cmp.Or(page.Cursor, "g") // which follows every ID
	default:
		return "", nil, httpx.Explain(httpx.Invalid("/order", protocol.FieldInvalid), "it is asc or desc")
	}
	match := func(asked bool, column string, value any) {
		if asked {
			args = append(args, value)
			condition += fmt.Sprintf(` AND %s = $%d`, column, len(args))
		}
	}
	state := api.SessionState(r.URL.Query().Get("state"))
	if !slices.Contains([]api.SessionState{"", api.SessionOpening, api.SessionActive, api.SessionDetached, api.SessionClosed}, state) {
		return "", nil, httpx.Explain(httpx.Invalid("/state", protocol.FieldInvalid), "it is opening, active, detached or closed")
	}
	matches, err := naming.MatchID(r)
	if err != nil {
		return "", nil, err
	}
	condition += ` AND ` + matches
	host, err := httpx.QueryID(r, "host_id")
	match(!c.Owner, "user_id", c.UserID)
	match(!host.IsZero(), "host_id", host)
	match(state != "", "state", state)
	return condition + ` ORDER BY id ` + order, args, err
}

// close ends one's own session without a step-up, and another's as an owner's
// change (AUZ-23). It may be repeated: the first reason stays.
func (s *Service) close(w http.ResponseWriter, r *http.Request, c identity.Caller) error {
	id, why, err := httpx.DecodeReason(r)
	if err != nil {
		return err
	}
	ctx := r.Context()
	session, err := s.loadVisible(r, c)
	if err != nil {
		return s.Audit.Refused(ctx, audit.Event{Action: "terminal.close", Actor: c.Actor(), Session: id}, err)
	}
	event := session.event("terminal.close", c.Actor())
	end := func(reason protocol.CloseReason) func(*store.Tx) error {
		event.Set("close_reason", reason)
		return func(tx *store.Tx) (err error) {
			s.Audit.LogReason(tx, &event, why)
			session.Session, _, err = s.step(ctx, tx, id, Event{Kind: Closed, Reason: reason}, event.Actor)
			return err
		}
	}
	if session.Person == c.UserID {
		err = s.Audit.Write(ctx, &event, end(protocol.ReasonClientClosed))
	} else {
		err = s.Identity.OwnerChange(ctx, c, &event, end(protocol.ReasonClosedByOwner))
	}
	if err != nil {
		return err
	}
	return httpx.Reply(w, http.StatusOK, s.view(session.Session), nil)
}
