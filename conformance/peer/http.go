package peer

import (
	"encoding/json"
	"io"
	"mime"
	"net/http"
	"regexp"

	"bothy.example/terminal/internal/must"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
)

// An Answer is the reply to an HTTP request.
type Answer struct {
	Status int
	Header http.Header
	// Body is sent as JSON, unless it is a string.
	Body any
}

// Problem returns an error answer. The reason may be empty.
func Problem(status int, code, reason string) *Answer {
	return &Answer{status, http.Header{"Content-Type": {"application/problem+json"}}, api.Problem{
		Type: api.Prefix + "/problems/" + code, Title: http.StatusText(status), Status: status,
		Code: code, Reason: reason, CorrelationID: protocol.NewID().String(),
	}}
}

func (a *Answer) send(s *Script, w http.ResponseWriter) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Cache-Control", "no-store")
	for name, values := range a.Header {
		w.Header()[name] = values
	}
	body, raw := a.Body.(string)
	if !raw {
		body = string(must.Get(protocol.EncodeJSON(a.Body)))
	}
	s.Note("http → %d %s", a.Status, body)
	w.WriteHeader(a.Status)
	_, _ = io.WriteString(w, body)
}

// serve runs a handler as part of the script. A request that fails the script gets a 400.
func serve(s *Script, mux *http.ServeMux, w http.ResponseWriter, r *http.Request) {
	answered := false
	_ = s.Run(func() {
		if _, pattern := mux.Handler(r); pattern == "" {
			s.Note("http ← %s %s, which is no route", r.Method, r.URL)
			Problem(http.StatusNotFound, api.CodeNotFound, "").send(s, w)
		} else {
			mux.ServeHTTP(w, r)
		}
		answered = true
	})
	if !answered && r.Header.Get("Upgrade") == "" {
		Problem(http.StatusBadRequest, api.CodeMalformedRequest, "").send(s, w)
	}
}

func readBody(s *Script, r *http.Request) []byte {
	body, _ := io.ReadAll(io.LimitReader(r.Body, protocol.MaxJSON+1)) // a short body fails to decode
	s.Note("http ← %s %s %s", r.Method, r.URL, body)
	return body
}

func decodeBody(s *Script, requirement string, r *http.Request, body []byte, v any) {
	if kind, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); kind != "application/json" {
		s.Fail(requirement, "Content-Type: application/json", "%q", r.Header.Get("Content-Type"))
	}
	if err := protocol.DecodeJSON(body, v); err != nil {
		s.Abort(&Failure{
			Requirement: requirement, Expected: "a body of the right shape",
			Actual: err.Error() + ", in " + Clip(string(body), wireWidth), Hint: EncodingHint(string(body)),
		})
	}
}

var (
	padded     = regexp.MustCompile(`[\w+/-]{8}={1,2}("|\.|$)`)
	plain64    = regexp.MustCompile(`"[A-Za-z0-9+/]{43}"`)
	hex32      = regexp.MustCompile(`"[0-9a-f]{64}"`)
	nullMember = regexp.MustCompile(`:\s*null\b`)
	plusSlash  = regexp.MustCompile(`[+/]`)
)

// EncodingHint looks for the classic ways to spoil a JSON text or a JWS.
func EncodingHint(text string) string {
	switch {
	case padded.MatchString(text):
		return "the base64 is padded; base64url has no '='"
	case plusSlash.MatchString(plain64.FindString(text)), !json.Valid([]byte(text)) && plusSlash.MatchString(text):
		return "the base64 uses '+' and '/'; base64url uses '-' and '_'"
	case hex32.MatchString(text):
		return "32 bytes are written in hex; the wire takes base64url"
	case nullMember.MatchString(text):
		return "a member is null; leave it out instead"
	}
	return ""
}

// object returns the JSON of v as a map, for a script to edit.
func object(v any) (members map[string]any) {
	must.Get(0, json.Unmarshal(must.Get(protocol.EncodeJSON(v)), &members))
	return members
}
