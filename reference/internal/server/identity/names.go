package identity

import (
	"context"
	"net/http"
	"strings"

	"bothy.example/terminal/reference/internal/server/httpx"
	"bothy.example/terminal/reference/internal/server/naming"
	"bothy.example/terminal/reference/internal/server/store"
	"bothy.example/terminal/reference/protocol"
)

const maxName = 64

// nameKey is the column name_key, which is unique. It tells more names apart than claimName does.
func nameKey(name string) string { return strings.ToLower(name) }

// withName returns the people, or the groups that are not deleted.
func withName(table string) naming.Scope { return naming.Among(table + ` WHERE name_key IS NOT NULL`) }

// claimName returns the name to store for a person or a group. Commands take
// names as well as IDs, so a new one never looks like an ID.
func claimName(ctx context.Context, tx *store.Tx, table string, id protocol.ID, present, typed string) (string, error) {
	name, err := withName(table).Claim(ctx, tx, id, present, typed, maxName)
	if err != nil || name == present {
		return name, err
	}
	if _, err := protocol.ParseID(nameKey(name)); err == nil {
		return "", httpx.Explain(httpx.Invalid("/name", protocol.FieldInvalid), "a name must not look like an ID")
	}
	// An old name that is not normalized, such as a decomposed İ, can have this key and still be another name.
	taken, err := store.Exists(ctx, tx, `SELECT 1 FROM `+table+` WHERE name_key = $1 AND id <> $2`, nameKey(name), id)
	if taken {
		return "", naming.ErrTaken
	}
	return name, err
}

// nameFilter returns the SQL condition for the parameters match and name.
func (s *Service) nameFilter(r *http.Request, table string) (string, error) {
	condition, err := withName(table).Match(r, s.db)
	name := r.URL.Query().Get("name")
	if err != nil || name == "" {
		return condition, err
	}
	if err := httpx.CheckText("/name", name, maxName); err != nil {
		return "", err
	}
	ids, err := findByName(r.Context(), s.db, table, name)
	return condition + ` AND ` + naming.In(ids), err
}

// findByName prefers the name as it is spelled, which tells stored duplicates apart.
func findByName(ctx context.Context, q store.Querier, table, name string) ([]protocol.ID, error) {
	ids, err := store.All(ctx, q, store.Column[protocol.ID], `SELECT id FROM `+table+` WHERE name_key = $1`, nameKey(name))
	if err != nil || len(ids) > 0 {
		return ids, err
	}
	return withName(table).Find(ctx, q, name)
}
