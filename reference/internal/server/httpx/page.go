package httpx

import (
	"net/http"
	"strconv"

	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
)

const (
	defaultLimit = 100
	maxLimit     = 1000
)

// A Page is the part of a list that a request asks for (API-10).
type Page struct {
	// Cursor is the last ID of the page before, or empty. It sorts before every ID,
	// so a list is "WHERE id > $1 ORDER BY id LIMIT $2" with Cursor and Fetch.
	Cursor string
	Limit  int
}

// Paging reads the parameters of a list whose cursor is an ID.
func Paging(r *http.Request) (Page, error) {
	if _, err := QueryID(r, "cursor"); err != nil {
		return Page{}, err
	}
	limit, err := Limit(r)
	return Page{r.URL.Query().Get("cursor"), limit}, err
}

// Limit reads the parameter limit.
func Limit(r *http.Request) (int, error) {
	text := r.URL.Query().Get("limit")
	if text == "" {
		return defaultLimit, nil
	}
	limit, err := strconv.Atoi(text)
	if err != nil || limit < 1 || limit > maxLimit {
		return 0, Explain(Invalid("/limit", protocol.FieldInvalid), "limit is from 1 to "+strconv.Itoa(maxLimit))
	}
	return limit, nil
}

// Fetch is how many rows to read: one more shows whether a page follows.
func (p Page) Fetch() int { return p.Limit + 1 }

// ReplyPage answers with up to p.Fetch items, of which cursor gives the keys.
func ReplyPage[T any](w http.ResponseWriter, p Page, items []T, cursor func(T) string) error {
	page := api.Page[T]{Items: items}
	if len(items) > p.Limit {
		page = api.Page[T]{Items: items[:p.Limit], NextCursor: cursor(items[p.Limit-1])}
	}
	return Reply(w, http.StatusOK, page)
}
