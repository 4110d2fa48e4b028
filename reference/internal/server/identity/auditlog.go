package identity

import (
	"errors"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"bothy.example/terminal/reference/internal/server/audit"
	"bothy.example/terminal/reference/internal/server/httpx"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
)

// listAudit serves the chain to owners, newest first unless order is asc (AUD-7).
func (s *Service) listAudit(w http.ResponseWriter, r *http.Request, _ Caller) error {
	filter, err := auditFilter(r)
	if err != nil {
		return err
	}
	var page httpx.Page
	if page.Limit, err = httpx.Limit(r); err != nil {
		return err
	}
	entries, err := s.audit.List(r.Context(), filter, page.Fetch())
	if err == nil && r.URL.Query().Get("names") == "true" {
		err = s.addNames(r.Context(), entries)
	}
	if err == nil && r.URL.Query().Get("results") == "true" {
		err = s.audit.AddResults(r.Context(), entries)
	}
	return httpx.ReplyPage(w, page, entries, err, func(e api.AuditEntry) string { return strconv.FormatInt(e.Seq, 10) })
}

func auditFilter(r *http.Request) (audit.Filter, error) {
	f := audit.Filter{NewestFirst: true}
	var errs []error
	read := func(name string, parse func(string) bool) {
		if text := r.URL.Query().Get(name); text != "" && !parse(text) {
			errs = append(errs, httpx.Invalid("/"+name, protocol.FieldInvalid))
		}
	}
	id := func(to *protocol.ID) func(string) bool {
		return func(text string) bool { return to.UnmarshalText([]byte(text)) == nil && !to.IsZero() }
	}
	moment := func(to *time.Time) func(string) bool {
		return func(text string) bool { return to.UnmarshalText([]byte(text)) == nil }
	}
	read("actor_id", id(&f.Actor))
	read("target_id", id(&f.Target))
	read("host_id", id(&f.Host))
	read("session_id", id(&f.Session))
	read("person_id", id(&f.Person))
	read("device_id", id(&f.Device))
	read("result", func(text string) bool {
		f.Results = strings.SplitN(text, ",", len(audit.Results))
		return !slices.ContainsFunc(f.Results, func(result string) bool { return !slices.Contains(audit.Results, result) })
	})
	read("since", moment(&f.Since))
	read("until", moment(&f.Until))
	read("action", func(text string) bool { f.Action = text; return httpx.CheckText("", text, maxName) == nil })
	read("outcome", func(text string) bool { f.Outcome = text; return text == api.AuditAllowed || text == api.AuditDenied })
	read("order", func(text string) bool { f.NewestFirst = text == "desc"; return text == "asc" || text == "desc" })
	read("cursor", func(text string) bool { f.Cursor, _ = strconv.ParseInt(text, 10, 64); return f.Cursor > 0 })
	return f, errors.Join(errs...)
}
