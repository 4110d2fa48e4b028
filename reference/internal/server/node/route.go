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

// DecodeReason reads a request whose body is a reason, and returns the ID in its path.
func DecodeReason(r *http.Request) (protocol.ID, error) {
	id, err := httpx.PathID(r, "id")
	if err != nil {
		return id, err
	}
	var req api.ReasonRequest
	if err := httpx.Decode(r, &req); err != nil {
		return id, err
	}
	return id, httpx.CheckText("/reason", req.Reason, MaxReason)
}
