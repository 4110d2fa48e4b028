// Package naming keeps new names unique, and finds things by what people type.
//
// It compares names in Go and not by a stored key. So duplicates from before the
// rule need no conversion, and no key goes stale with a new version of Unicode.
// The write lock makes a check and the write that follows it one step.
package naming

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"unicode/utf8"

	"bothy.example/terminal/reference/internal/names"
	"bothy.example/terminal/reference/internal/server/httpx"
	"bothy.example/terminal/reference/internal/server/store"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
)

// A Scope is a set of rows among which a name stands for one.
type Scope struct {
	from string
	args []any
}

// Among returns the rows of a table that has an id and a name. A WHERE clause may follow the table.
func Among(from string, args ...any) Scope { return Scope{from, args} }

func (s Scope) each(ctx context.Context, q store.Querier, visit func(id protocol.ID, name string)) error {
	return q.Each(ctx, func(r store.Row) error {
		var id protocol.ID
		var name string
		err := r.Scan(&id, &name)
		visit(id, name)
		return err
	}, `SELECT id, name FROM `+s.from, s.args...)
}

// taken returns the keys of the names of all rows but one.
func (s Scope) taken(ctx context.Context, tx *store.Tx, except protocol.ID) (map[string]bool, error) {
	keys := map[string]bool{}
	return keys, s.each(ctx, tx, func(id protocol.ID, name string) {
		if id != except {
			keys[names.Key(name)] = true
		}
	})
}

// ErrTaken refuses a name that another row has.
var ErrTaken = httpx.Explain(httpx.Fail(http.StatusConflict, api.CodeConflict, api.ReasonNameTaken),
	"that name is taken, or one that differs only in case, spacing or invisible characters")

// Check returns the normal form of a body's member name (API-7, API-17).
func Check(typed string, limit int) (string, error) {
	if err := httpx.CheckText("/name", typed, limit); err != nil {
		return "", err
	}
	name, err := names.Normalize(typed)
	if err != nil {
		return "", httpx.Explain(httpx.Invalid("/name", protocol.FieldInvalid),
			"it must have a visible character, and none that is unassigned, for private use or out of its place")
	}
	return name, httpx.CheckText("/name", name, limit) // it may have grown
}

// Claim returns the name to store for the row id, whose present name is empty
// if it is new. A row may always keep the name that it has (API-17).
func (s Scope) Claim(ctx context.Context, tx *store.Tx, id protocol.ID, present, typed string, limit int) (string, error) {
	if present != "" && typed == present {
		return present, nil
	}
	name, err := Check(typed, limit)
	if err != nil || name == present {
		return name, err
	}
	taken, err := s.taken(ctx, tx, id)
	if err == nil && taken[names.Key(name)] {
		return "", ErrTaken
	}
	return name, err
}

// Fit is Claim for a name that a program has chosen, where a refusal would
// lock a person out. A name that is taken gets a number (IDN-25).
func (s Scope) Fit(ctx context.Context, tx *store.Tx, id protocol.ID, wanted string, limit int) (string, error) {
	taken, err := s.taken(ctx, tx, id)
	if err != nil {
		return "", err
	}
	if wanted = names.Salvage(wanted); wanted == "" {
		wanted = "unnamed"
	}
	name := shorten(wanted, limit)
	for n := 2; taken[names.Key(name)]; n++ {
		number := fmt.Sprintf(" (%d)", n)
		name = shorten(wanted, limit-len(number)) + number
	}
	return name, nil
}

func shorten(name string, limit int) string {
	if utf8.RuneCountInString(name) <= limit {
		return name
	}
	return strings.TrimSpace(string([]rune(name)[:limit]))
}
