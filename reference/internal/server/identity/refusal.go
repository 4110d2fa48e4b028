package identity

import (
	"context"
	"errors"
	"net/http"

	"bothy.example/terminal/reference/internal/server/httpx"
	"bothy.example/terminal/reference/internal/server/store"
	"bothy.example/terminal/reference/protocol/api"
)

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

// requireBelow refuses a change once the query, a count, has reached limit.
func requireBelow(ctx context.Context, q store.Querier, limit int, detail, query string, args ...any) error {
	n, err := store.Column[int](q.Row(ctx, query, args...))
	if err == nil && n >= limit {
		return conflict(api.ReasonLimitReached, detail)
	}
	return err
}
