package node

import (
	"errors"
	"net/http"
	"strings"

	"bothy.example/terminal/reference/internal/server/audit"
	"bothy.example/terminal/reference/internal/server/authz"
	"bothy.example/terminal/reference/internal/server/httpx"
	"bothy.example/terminal/reference/internal/server/identity"
	"bothy.example/terminal/reference/internal/server/store"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
)

// ForPeople guards a route. An agent or app is refused before anything else is
// looked at, and the denial is recorded under action (AUZ-1, AUZ-2).
func (n *Node) ForPeople(action string, h identity.Handler) httpx.Handler {
	return n.Identity.Authed(func(w http.ResponseWriter, r *http.Request, c identity.Caller) error {
		if c.Person() {
			return h(w, r, c)
		}
		event := audit.Event{Action: action, Actor: c.Actor()}
		switch id, _ := httpx.PathID(r, "id"); {
		case strings.Contains(r.Pattern, "/hosts/{id}"):
			event.Host = id
		case strings.Contains(r.Pattern, "/sessions/{id}"):
			event.Session = id
		default:
			event.Target = id
		}
		return n.Audit.Refused(r.Context(), event, authz.SubjectKind.Problem())
	})
}

// NotFound turns a missing row into the problem that the audit counts as a denial.
func NotFound(err error) error {
	if errors.Is(err, store.ErrNotFound) {
		return httpx.NotFound()
	}
	return err
}

// MaxReason bounds the reason that people give for a change.
const MaxReason = 500

// DecodeReason reads a request that has an ID in its path and a reason for a body.
func DecodeReason(r *http.Request) (id protocol.ID, reason string, err error) {
	if id, err = httpx.PathID(r, "id"); err != nil {
		return id, "", err
	}
	var req api.ReasonRequest
	if err := httpx.Decode(r, &req); err != nil {
		return id, "", err
	}
	return id, req.Reason, httpx.CheckText("/reason", req.Reason, MaxReason)
}

// LogReason keeps the reason for a change in the log, if tx commits. The audit holds no free text.
func (n *Node) LogReason(tx *store.Tx, e *audit.Event, reason string) {
	tx.AfterCommit(func() {
		about := []any{"by", e.Actor.ID, "host", e.Host, "reason", reason}
		if op, ok := e.Detail["op"]; ok {
			about = append(about, "op", op)
		}
		if !e.Session.IsZero() {
			about = append(about, "session", e.Session)
		}
		n.Log.Info(e.Action, about...)
	})
}
