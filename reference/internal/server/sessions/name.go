package sessions

import (
	"context"
	"net/http"

	"bothy.example/terminal/reference/internal/server/audit"
	"bothy.example/terminal/reference/internal/server/authz"
	"bothy.example/terminal/reference/internal/server/httpx"
	"bothy.example/terminal/reference/internal/server/identity"
	"bothy.example/terminal/reference/internal/server/naming"
	"bothy.example/terminal/reference/internal/server/store"
	"bothy.example/terminal/reference/protocol/api"
)

const maxName = 64

// claimName gives r the name, or none for nil (LIM-11).
func (r *Session) claimName(ctx context.Context, tx *store.Tx, typed *string) (err error) {
	if typed == nil {
		r.Name = ""
		return nil
	}
	r.Name, err = naming.Among(`sessions WHERE `+live+` AND closed_at IS NULL AND user_id = $1`, r.Person).Claim(ctx, tx, r.ID, r.Name, *typed, maxName)
	return err
}

func (s *Service) rename(w http.ResponseWriter, r *http.Request, c identity.Caller, req api.SessionNameRequest) error {
	id, err := httpx.PathID(r, "id")
	if err != nil {
		return err
	}
	var session dated
	ctx, event := r.Context(), audit.Event{Action: "terminal.rename", Actor: c.Actor(), Session: id}
	err = s.Audit.Write(ctx, &event, func(tx *store.Tx) (err error) {
		if session, err = scanDated(tx.Row(ctx, selectDated+`id = $1 AND user_id = $2`, id, c.UserID)); err != nil {
			return httpx.OrNotFound(err)
		}
		if event = session.event(event.Action, event.Actor); session.State == api.SessionClosed {
			return authz.SessionClosed.Problem()
		}
		before := session.Name
		if err := session.claimName(ctx, tx, req.Name); err != nil {
			return err
		}
		event.Changed(session.Name != before)
		return s.save(ctx, tx, session.Session)
	})
	if err != nil {
		return err
	}
	return httpx.Reply(w, http.StatusOK, s.datedView(session, store.Now()), nil)
}
