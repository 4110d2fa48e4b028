package openapi

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestEveryReferenceResolvesAndEverySchemaIsUsed(t *testing.T) {
	d, used := load(), map[string]bool{}
	var walk func(any)
	walk = func(node any) {
		switch node := node.(type) {
		case []any:
			for _, item := range node {
				walk(item)
			}
		case map[string]any:
			for name, value := range node {
				if ref, ok := value.(string); ok && name == "$ref" {
					used[ref] = true
				} else if value == nil { // as when a comma splits unquoted text
					t.Errorf("%q has no value", name)
				}
				walk(value)
			}
		}
	}
	walk(d.root)
	for ref := range used {
		if object(d.root, strings.Split(ref, "/")[1:]...) == nil {
			t.Errorf("%s names nothing", ref)
		}
	}
	for name := range object(d.root, "components", "schemas") {
		if _, err := d.schema("#/components/schemas/" + name); err != nil || !used["#/components/schemas/"+name] {
			t.Errorf("the schema %s is unused or faulty: %v", name, err)
		}
	}
}

func TestCheckFindsDepartures(t *testing.T) {
	const (
		id      = "019b7ca9-8c88-7e55-b3a4-71c09d8e2f16"
		group   = `{"id":"` + id + `","name":"ops","member_ids":[],"created_at":"2026-01-02T03:04:05Z"}`
		problem = `{"type":"/api/v1/problems/conflict","title":"Conflict","status":409,"code":"conflict","correlation_id":"` + id + `"}`
	)
	for name, c := range map[string]struct {
		route, request string
		status         int
		answer, fault  string
	}{
		"as described":          {"POST /term/api/v1/groups", `{"name":"ops"}`, 201, group, ""},
		"a bad request refused": {"POST /api/v1/groups", `{`, 409, problem, ""},
		"a bad request taken":   {"POST /api/v1/groups", `{"name":"ops","x":1}`, 201, group, "the request"},
		"another status":        {"POST /api/v1/groups", `{"name":"ops"}`, 200, group, "no such status"},
		"a null":                {"GET /api/v1/groups/" + id, ``, 200, strings.Replace(group, "[]", "null", 1), "member_ids"},
		"a body for none":       {"DELETE /api/v1/groups/" + id, ``, 204, group, "not described"},
		"an unknown code":       {"GET /api/v1/groups", ``, 409, strings.ReplaceAll(problem, "conflict", "oops"), "code"},
		"an unknown route":      {"GET /api/v1/group", ``, 200, group, "no such operation"},
		"an unknown parameter":  {"GET /api/v1/groups?sort=name", ``, 200, `{"items":[]}`, "no parameter sort"},
		"a missing header":      {"POST /api/v1/hosts/" + id + "/state", ``, 200, ``, "If-Match"},
	} {
		method, target, _ := strings.Cut(c.route, " ")
		request := httptest.NewRequest(method, target, nil)
		request.Header.Set("Content-Type", "application/json")
		response := &http.Response{StatusCode: c.status, Header: request.Header.Clone()}
		if c.status >= 400 {
			response.Header.Set("Content-Type", "application/problem+json")
		}
		_, err := Check(Exchange{request, []byte(c.request), response, []byte(c.answer)})
		if (err == nil) != (c.fault == "") || err != nil && !strings.Contains(err.Error(), c.fault) {
			t.Errorf("%s: got %v, want a fault about %q", name, err, c.fault)
		}
	}
}
