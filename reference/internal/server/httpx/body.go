package httpx

import (
	"errors"
	"io"
	"mime"
	"net/http"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
)

// Nearly every body is small. Only a few larger ones are read at a time, which
// caps the memory that slow senders can hold.
const smallBody = 16 << 10

var largeBodies = make(chan struct{}, 32)

// Decode reads a body that has exactly the shape of the struct v points to (API-5).
func Decode(r *http.Request, v any) error {
	if kind, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); kind != "application/json" {
		return malformed("the body must have the Content-Type application/json")
	}
	body, err := readBody(r.Body)
	if err != nil {
		return err
	}
	err = protocol.DecodeJSON(body, v)
	if field, ok := errors.AsType[*protocol.FieldError](err); ok && field.Code != protocol.FieldMalformed {
		return Invalid(field.Pointer, field.Code)
	} else if err != nil {
		return malformed("the body is not one JSON object in UTF-8, at most 32 deep and without duplicate members")
	}
	return nil
}

// Body is Decode into a new T.
func Body[T any](r *http.Request) (body T, err error) {
	err = Decode(r, &body)
	return body, err
}

func readBody(r io.Reader) ([]byte, error) {
	body, err := io.ReadAll(io.LimitReader(r, smallBody))
	if err == nil && len(body) == smallBody {
		select {
		case largeBodies <- struct{}{}:
			defer func() { <-largeBodies }()
		default:
			return nil, Explain(Fail(http.StatusServiceUnavailable, api.CodeUnavailable, ""), "the server is reading too many large requests")
		}
		var rest []byte
		rest, err = io.ReadAll(io.LimitReader(r, protocol.MaxJSON-smallBody+1))
		body = append(body, rest...)
	}
	if err != nil {
		return nil, malformed("the body did not arrive in full")
	}
	if len(body) > protocol.MaxJSON { // API-6
		return nil, tooLarge()
	}
	return body, nil
}

// Reply answers with v as JSON, unless the work that made v has failed with err.
func Reply(w http.ResponseWriter, status int, v any, err error) error {
	if err != nil {
		return err
	}
	return write(w, status, "application/json", v)
}

// NoContent answers a change that has nothing to report, unless it has failed with err.
func NoContent(w http.ResponseWriter, err error) error {
	if err == nil {
		w.WriteHeader(http.StatusNoContent)
	}
	return err
}

func write(w http.ResponseWriter, status int, contentType string, v any) error {
	body, err := protocol.EncodeJSON(v)
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", contentType)
	w.Header().Set("Content-Length", strconv.Itoa(len(body)+1))
	w.WriteHeader(status)
	_, _ = w.Write(append(body, '\n')) // nobody is left to tell
	return nil
}

// PathID returns the ID in a route's wildcard. What is no ID names nothing (API-9).
func PathID(r *http.Request, name string) (protocol.ID, error) {
	id, err := protocol.ParseID(r.PathValue(name))
	if err != nil {
		return id, NotFound()
	}
	return id, nil
}

// ID returns the ID in the wildcard {id}.
func ID(r *http.Request) (protocol.ID, error) { return PathID(r, "id") }

// QueryID returns the ID in a query parameter, or the zero ID if there is none.
func QueryID(r *http.Request, name string) (protocol.ID, error) {
	text := r.URL.Query().Get(name)
	id, err := protocol.ParseID(text)
	if text != "" && (err != nil || id.IsZero()) {
		return id, Invalid("/"+name, protocol.FieldInvalid)
	}
	return id, nil
}

// MaxReason bounds the reason that people give for a change.
const MaxReason = 500

// DecodeReason reads a request that has an ID in its path and a reason for a body.
func DecodeReason(r *http.Request) (id protocol.ID, reason string, err error) {
	if id, err = PathID(r, "id"); err != nil {
		return id, "", err
	}
	var req api.ReasonRequest
	if err := Decode(r, &req); err != nil {
		return id, "", err
	}
	return id, req.Reason, CheckText("/reason", req.Reason, MaxReason)
}

// CheckText refuses people's text that is blank, longer than limit characters,
// or able to break or reorder the line in which it is shown (API-7).
func CheckText(pointer, text string, limit int) error {
	switch {
	case strings.TrimSpace(text) == "":
		return Explain(Invalid(pointer, protocol.FieldRequired), "it must not be empty")
	case utf8.RuneCountInString(text) > limit:
		return Explain(Invalid(pointer, "too_long"), "it must be at most "+strconv.Itoa(limit)+" characters")
	case !utf8.ValidString(text) || strings.ContainsFunc(text, func(r rune) bool {
		return unicode.In(r, unicode.Cc, unicode.Zl, unicode.Zp, unicode.Bidi_Control)
	}):
		return Explain(Invalid(pointer, protocol.FieldInvalid), "it must be one line without control characters")
	}
	return nil
}
