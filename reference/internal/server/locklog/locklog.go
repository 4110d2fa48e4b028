// Package locklog carries the log of the lock. It refuses what hosts and devices would refuse,
// so that one mistake does not block the log. Nobody relies on its checks.
package locklog

import (
	"context"
	"errors"
	"net/http"
	"strconv"

	"bothy.example/terminal/reference/internal/server/audit"
	"bothy.example/terminal/reference/internal/server/bus"
	"bothy.example/terminal/reference/internal/server/httpx"
	"bothy.example/terminal/reference/internal/server/identity"
	"bothy.example/terminal/reference/internal/server/store"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
	"bothy.example/terminal/reference/protocol/lock"
)

// Deps are what the routes use.
type Deps struct {
	DB       *store.DB
	Bus      *bus.Bus
	Audit    *audit.Log
	Identity *identity.Service
}

type service struct {
	Deps
	reader lock.Reader
}

// Register adds the routes to router.
func Register(d Deps, router *httpx.Router) {
	s := &service{Deps: d}
	router.Handle("GET "+api.LockPath, d.Identity.ForPeople("lock.read", s.read))
	router.Handle("POST "+api.LockPath, d.Identity.ForPeople("lock.append", identity.With(httpx.Body, s.append)))
}

// After returns the statements that follow the one at seq, up to limit.
func After(ctx context.Context, q store.Querier, seq, limit int) ([]string, error) {
	return store.All(ctx, q, store.Column[string], `SELECT statement FROM lock_statements WHERE seq > $1 ORDER BY seq LIMIT $2`, int64(seq), int64(limit))
}

// Length returns the number of statements.
func Length(ctx context.Context, q store.Querier) (int, error) {
	return store.Column[int](q.Row(ctx, `SELECT COALESCE(max(seq), 0) FROM lock_statements`))
}

// LCK-20
func (s *service) read(w http.ResponseWriter, r *http.Request, _ identity.Caller) (err error) {
	var after uint64
	if query := r.URL.Query(); query.Has("after") {
		if after, err = strconv.ParseUint(query.Get("after"), 10, 31); err != nil {
			return httpx.Invalid("after", protocol.FieldInvalid)
		}
	}
	var page api.LockLog
	if page.Statements, err = After(r.Context(), s.DB, int(after), lock.MaxPage); err == nil {
		page.Seq, err = Length(r.Context(), s.DB)
	}
	return httpx.Reply(w, http.StatusOK, page, err)
}

// LCK-20
func (s *service) append(w http.ResponseWriter, r *http.Request, c identity.Caller, req api.LockAppendRequest) error {
	if len(req.Statements) == 0 || len(req.Statements) > lock.MaxPage {
		return httpx.Explain(httpx.Invalid("/statements", protocol.FieldInvalid), "give 1 to 100 statements")
	}
	if err := httpx.CheckText("/reason", req.Reason, httpx.MaxReason); err != nil {
		return err
	}
	var answer api.LockLog
	ctx, event := r.Context(), &audit.Event{Action: "lock.append"}
	err := s.Identity.OwnerChange(ctx, c, event, func(tx *store.Tx) error {
		if req.Replace {
			event.Set("replace", true)
			if _, err := tx.Exec(ctx, `DELETE FROM lock_statements`); err != nil {
				return err
			}
		}
		trust, err := s.extended(ctx, tx, req.Statements)
		if err != nil {
			return err
		}
		answer.Seq = trust.Seq()
		for i, text := range req.Statements {
			if _, err := tx.Exec(ctx, `INSERT INTO lock_statements (seq, statement) VALUES ($1, $2)`, int64(answer.Seq-len(req.Statements)+i+1), text); err != nil {
				return err
			}
		}
		event.Set("seq", answer.Seq)
		s.Audit.LogReason(tx, event, req.Reason)
		s.Bus.Publish(tx, bus.Note{Topic: bus.LockChanged})
		return nil
	})
	return httpx.Reply(w, http.StatusOK, answer, err)
}

// extended returns the trust of the stored log with these statements after it.
func (s *service) extended(ctx context.Context, tx *store.Tx, statements []string) (lock.Trust, error) {
	stored, err := After(ctx, tx, 0, lock.MaxStatements)
	if err != nil {
		return lock.Trust{}, err
	}
	trust, err := s.reader.Read(stored)
	if err != nil {
		return trust, err
	}
	switch trust, err = trust.Extend(statements...); {
	case errors.Is(err, lock.ErrPlace):
		return trust, httpx.Explain(httpx.Fail(http.StatusConflict, api.CodeConflict, api.ReasonLockMoved), "The server's log has another statement at this place.")
	case err != nil:
		return trust, httpx.Explain(httpx.Invalid("/statements", protocol.FieldInvalid), err.Error())
	}
	return trust, nil
}
