package servercases

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"bothy.example/terminal/conformance/peer"
	"bothy.example/terminal/internal/must"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
	"bothy.example/terminal/spec/openapi"
)

// A node is one of the first two. People and the ends of a session use near, and control connections far.
type node int

const (
	near node = iota
	far
)

func (s *server) dial(n node) func(ctx context.Context, network, address string) (net.Conn, error) {
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		if len(s.Nodes) > 0 {
			address = s.Nodes[int(n)%len(s.Nodes)]
		}
		return new(net.Dialer).DialContext(ctx, network, address)
	}
}

// A request is one call of the API. A body that is a string is sent as it is.
type request struct {
	method, path string
	header       http.Header
	body         any
}

// to returns a request for a route such as "GET /hosts/{}". Each {} takes the next ID.
func to(route string, body any, ids ...protocol.ID) request {
	for _, id := range ids {
		route = strings.Replace(route, "{}", id.String(), 1)
	}
	method, path, _ := strings.Cut(route, " ")
	return request{method, api.Prefix + path, http.Header{}, body}
}

// with returns q with a further header.
func (q request) with(name string, values ...string) request {
	q.header = q.header.Clone()
	q.header[http.CanonicalHeaderKey(name)] = values
	return q
}

func shown(v any) string {
	if text, ok := v.(string); ok {
		return text
	}
	return string(must.Get(json.Marshal(v)))
}

// An answer is what a request got.
type answer struct {
	*http.Response
	r       *run
	asked   string
	text    []byte
	problem api.Problem
}

const maxAnswer = 16 << 20

func (r *run) send(n node, q request) *answer {
	text, raw := q.body.(string)
	if !raw && q.body != nil {
		text = string(must.Get(protocol.EncodeJSON(q.body)))
	}
	out, err := http.NewRequestWithContext(r.Adapter.Context(), q.method, r.server.URL+q.path, strings.NewReader(text))
	if err != nil {
		r.Fail(r.Rule, "a url from start that can be dialled", "%v", err)
	}
	if out.Header = q.header.Clone(); q.body != nil && out.Header["Content-Type"] == nil {
		out.Header.Set("Content-Type", "application/json")
	}
	a := &answer{r: r, asked: q.method + " " + q.path}
	r.Note("http → %s %s", a.asked, text)
	defer r.took(time.Now())
	if a.Response, err = r.clients[n].Do(out); err == nil {
		a.text, err = io.ReadAll(io.LimitReader(a.Body, maxAnswer))
		a.Body.Close()
	}
	if err != nil {
		r.Fail(r.Rule, "an answer to "+a.asked, "%v", err)
	}
	r.Note("http ← %d %s", a.StatusCode, bytes.TrimSpace(a.text))
	if a.StatusCode >= http.StatusBadRequest {
		_ = json.Unmarshal(a.text, &a.problem) // what is no problem has no code, which shows
	}
	if r.strict {
		a.checkForm([]byte(text))
	}
	return a
}

func (a *answer) checkForm(sent []byte) {
	r, rule := a.r, "API-12"
	if !strings.Contains(a.Header.Get("Cache-Control"), "no-store") {
		r.Fail("API-4", "Cache-Control: no-store on the answer to "+a.asked, "%q", a.Header.Get("Cache-Control"))
	}
	var members map[string]any
	if err := protocol.DecodeOpenJSON(a.text, &struct{}{}); err != nil || json.Unmarshal(a.text, &members) != nil || hasNull(members) {
		r.Fail("API-3", "strict JSON with no null as the answer to "+a.asked, "%s", peer.Clip(string(a.text), 400))
	}
	if a.StatusCode >= http.StatusBadRequest {
		rule = "API-8"
		peer.Equal(r.Script, rule, "the problem's type", api.Prefix+"/problems/"+a.problem.Code, a.problem.Type)
		peer.Equal(r.Script, rule, "the problem's status", a.StatusCode, a.problem.Status)
		_, credential, _ := strings.Cut(a.Request.Header.Get("Authorization"), " ")
		for _, secret := range []string{credential, a.Request.Header.Get("DPoP")} {
			if secret != "" && bytes.Contains(a.text, []byte(secret)) {
				r.Fail(rule, "a problem without the request's credential", "%s", peer.Clip(string(a.text), 400))
			}
		}
	}
	if _, err := openapi.Check(openapi.Exchange{Request: a.Request, RequestBody: sent, Response: a.Response, ResponseBody: a.text}); err != nil {
		r.Fail(rule, "an answer as openapi.yaml gives it", "%v", err)
	}
}

func hasNull(value any) bool {
	switch value := value.(type) {
	case map[string]any:
		for _, member := range value {
			if hasNull(member) {
				return true
			}
		}
	case []any:
		return slices.ContainsFunc(value, hasNull)
	}
	return value == nil
}

// words are "success", or the status and code, and then the reason and the errors' pointers and codes.
func (a *answer) words() []string {
	if a.StatusCode/100 == 2 {
		return []string{"success"}
	}
	text := fmt.Sprint(a.StatusCode, " ", a.problem.Code, " ", a.problem.Reason)
	for _, e := range a.problem.Errors {
		text += " " + e.Pointer + " " + e.Code
	}
	return strings.Fields(text)
}

// matches reports whether the answer has each word of want, such as "403 forbidden". It may have more,
// and a pointer may lead further into the member.
func (a *answer) matches(want string) bool {
	for word := range strings.FieldsSeq(want) {
		if !slices.ContainsFunc(a.words(), func(got string) bool { return got == word || strings.HasPrefix(got, word+"/") }) {
			return false
		}
	}
	return true
}

// is fails unless the answer matches one of wanted.
func (a *answer) is(wanted ...string) *answer {
	if !slices.ContainsFunc(wanted, a.matches) {
		a.r.Fail(a.r.Rule, strings.Join(wanted, ", or ")+" for "+a.asked, "%d %s", a.StatusCode, peer.Clip(string(bytes.TrimSpace(a.text)), 400))
	}
	return a
}

func (a *answer) ok() *answer { return a.is("success") }

// body returns what a request that has to succeed was answered with.
func body[T any](a *answer) (v T) {
	if err := json.Unmarshal(a.ok().text, &v); err != nil {
		a.r.Fail("API-12", "an answer to "+a.asked+" as openapi.yaml gives it", "%v, in %s", err, peer.Clip(string(a.text), 400))
	}
	return v
}

// sameProblem fails unless two refusals differ in nothing but their correlation_id.
func (a *answer) sameProblem(first *answer) {
	want, got := first.problem, a.problem
	want.CorrelationID, got.CorrelationID = "", ""
	equal(a.r, "for "+a.asked+" the same problem as before", shown(want), shown(got))
}

// list follows the cursors of a list. Its path may have a query.
func list[T any](p *person, path string) (all []T) {
	seen := map[string]bool{}
	for cursor := ""; ; {
		page := body[api.Page[T]](p.call("GET "+path+cursor, nil))
		if all = append(all, page.Items...); page.NextCursor == "" {
			return all
		}
		p.r.require(!seen[page.NextCursor] && len(seen) < 1000, "a list that ends", "the cursor "+page.NextCursor)
		seen[page.NextCursor] = true
		cursor = map[bool]string{true: "&", false: "?"}[strings.Contains(path, "?")] + "cursor=" + url.QueryEscape(page.NextCursor)
	}
}
