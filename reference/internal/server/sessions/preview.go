package sessions

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"regexp"

	"bothy.example/terminal/reference/internal/server/httpx"
	"bothy.example/terminal/reference/internal/server/identity"
	"bothy.example/terminal/reference/internal/server/store"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
)

const (
	maxPreviewed   = 200
	maxPreviewPath = 200
)

// previewable are the routes that can end sessions. Each does all its work in one Write, which is what a preview rolls back.
var previewable = []string{
	"PATCH /hosts/{id}", "POST /hosts/{id}/pairing-code", "PUT /hosts/{id}/llm-credentials", "POST /hosts/{id}/state", "PUT /hosts/{id}/limits",
	"POST /grants/{id}/revoke", "PATCH /users/{id}", "DELETE /groups/{id}", "DELETE /groups/{id}/members/{user_id}",
	"POST /devices/{id}/revoke", "POST /logins/{id}/revoke", "POST /passkeys/{id}/revoke", "POST /auth/logout",
}

var previewPath = regexp.MustCompile(`^(/[a-z0-9-]+)+$`)

// preview runs the request's own handler, so its answer cannot differ from what the request would do (LIM-13).
func (s *Service) preview(w http.ResponseWriter, r *http.Request, c identity.Caller, req api.PreviewRequest) error {
	var answer api.Preview
	inner := r.WithContext(identity.Rehearse(r.Context(), c, func(tx *store.Tx, change func() error) (err error) {
		answer, err = s.endedBy(r.Context(), tx, c, change)
		return err
	}))
	inner.Method, inner.URL, inner.Body = req.Method, &url.URL{Path: api.Prefix + req.Path}, io.NopCloser(bytes.NewReader(req.Body))
	err := httpx.ErrNoRoute
	if len(req.Path) <= maxPreviewPath && previewPath.MatchString(req.Path) {
		err = s.rehearse(w, inner)
	}
	switch {
	case errors.Is(err, httpx.ErrNoRoute):
		return httpx.Explain(httpx.Invalid("/path", protocol.FieldInvalid), "this server previews no such request")
	case errors.Is(err, store.ErrRehearsed):
		return httpx.Reply(w, http.StatusOK, answer, nil)
	}
	return err
}

// endedBy makes a change, and returns the sessions that c may see whose deadline it has brought forward.
func (s *Service) endedBy(ctx context.Context, tx *store.Tx, c identity.Caller, change func() error) (api.Preview, error) {
	answer := api.Preview{Sessions: []api.Session{}}
	const visible = ` AND ($1 OR user_id = $2) ORDER BY id`
	before, err := store.All(ctx, tx, scanDated, selectDated+live+` AND closed_at IS NULL`+visible, c.Owner, c.UserID)
	if err != nil {
		return answer, err
	}
	was := make([]api.Session, len(before))
	for i, r := range before {
		was[i] = s.datedView(r, tx.Now)
	}
	if err := change(); err != nil {
		return answer, err
	}
	after := map[protocol.ID]dated{}
	err = tx.Each(ctx, func(row store.Row) error {
		r, err := scanDated(row)
		after[r.ID] = r
		return err
	}, selectDated+live+` AND closed_at IS NULL`+visible, c.Owner, c.UserID)
	if err != nil {
		return answer, err
	}
	for _, v := range was {
		r, runs := after[v.ID]
		var next *api.Deadline
		if runs {
			if next = s.deadline(r, tx.Now); !next.At.Before(v.Deadline.At) {
				continue
			}
		}
		if answer.Count++; answer.Count > maxPreviewed {
			continue
		}
		if !runs {
			closed, err := Load(ctx, tx, v.ID)
			if err != nil {
				return answer, err
			}
			next = &api.Deadline{At: tx.Now, Reason: closed.Reason, LatestReason: closed.Reason, Limits: closed.hostLimits.InForce(s.Terminal)}
		}
		v.Deadline = next
		answer.Sessions = append(answer.Sessions, v)
	}
	return answer, nil
}
