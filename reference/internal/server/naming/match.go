package naming

import (
	"context"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"bothy.example/terminal/reference/internal/names"
	"bothy.example/terminal/reference/internal/server/httpx"
	"bothy.example/terminal/reference/internal/server/store"
	"bothy.example/terminal/reference/protocol"
)

const (
	maxMatches = 50
	maxTyped   = 400 // characters: the longest name, decomposed
)

// Find returns the rows that have one of these names.
func (s Scope) Find(ctx context.Context, q store.Querier, typed ...string) (ids []protocol.ID, err error) {
	keys := map[string]bool{}
	for _, text := range typed {
		key := names.Key(text)
		keys[key] = key != ""
	}
	err = s.each(ctx, q, func(id protocol.ID, name string) {
		if keys[names.Key(name)] {
			ids = append(ids, id)
		}
	})
	return ids, err
}

// In returns the SQL condition that the column id is one of these.
func In(ids []protocol.ID) string {
	list := []string{"NULL"} // a list cannot be empty
	for _, id := range ids {
		list = append(list, "'"+id.String()+"'")
	}
	return "id IN (" + strings.Join(list, ", ") + ")"
}

// Match returns the SQL condition for a list's parameter match (API-18). It
// holds only IDs and their ends, and never other text of the request.
func (s Scope) Match(r *http.Request, q store.Querier) (string, error) {
	condition, err := MatchID(r)
	typed := r.URL.Query()["match"]
	if err != nil || len(typed) == 0 {
		return condition, err
	}
	named, err := s.Find(r.Context(), q, typed...)
	return "(" + condition + " OR " + In(named) + ")", err
}

// MatchID is Match for things that have no name.
func MatchID(r *http.Request) (string, error) {
	typed := r.URL.Query()["match"]
	if len(typed) == 0 {
		return "TRUE", nil
	}
	if len(typed) > maxMatches {
		return "", httpx.Explain(httpx.Invalid("/match", "too_long"), "it may be given at most "+strconv.Itoa(maxMatches)+" times")
	}
	var whole []protocol.ID
	var ends []string
	for _, text := range typed {
		if err := httpx.CheckText("/match", text, maxTyped); err != nil {
			return "", err
		}
		end, ok := names.End(text)
		if id, err := protocol.ParseID(end); err == nil {
			whole = append(whole, id)
		} else if ok {
			ends = append(ends, "id LIKE '%"+end+"'")
		}
	}
	return "(" + strings.Join(slices.Insert(ends, 0, In(whole)), " OR ") + ")", nil
}
