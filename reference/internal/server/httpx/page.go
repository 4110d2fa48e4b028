package httpx

import (
	"encoding/json"
	"net/http"
	"strconv"

	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
)

const (
	defaultLimit = 100
	maxLimit     = 1000
	maxItemBytes = protocol.MaxJSON - 1024 // the rest is for the cursor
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

// ReplyPage answers with up to p.Fetch items, of which cursor gives the keys, unless reading them has failed with err.
// A page ends early where it would grow past what a client reads.
func ReplyPage[T any](w http.ResponseWriter, p Page, items []T, err error, cursor func(T) string) error {
	if err != nil {
		return err
	}
	page, size := api.Page[json.RawMessage]{}, 0
	for i, item := range items {
		text, err := protocol.EncodeJSON(item)
		if err != nil {
			return err
		}
		if size += len(text) + 1; i == p.Limit || i > 0 && size > maxItemBytes {
			page.NextCursor = cursor(items[i-1])
			break
		}
		page.Items = append(page.Items, text)
	}
	return Reply(w, http.StatusOK, page, nil)
}
