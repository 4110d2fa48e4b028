//go:build compat && linux

package compat

import (
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"bothy.example/terminal/conformance/instance"
	"bothy.example/terminal/internal/testkit"
	"bothy.example/terminal/reference/protocol/api"
)

var parameter = regexp.MustCompile(`\{\w+\}`)

// A release's own tests held its router to its OpenAPI document, so the document lists its routes.
func routes(t *testing.T, b build) (all []string) {
	text, err := os.ReadFile(filepath.Join(b.dir, "spec", "openapi.yaml"))
	check(t, err)
	var document struct{ Paths map[string]map[string]any }
	check(t, yaml.Unmarshal(text, &document))
	for path, members := range document.Paths {
		for _, method := range []string{"get", "post", "put", "patch", "delete"} {
			if members[method] != nil {
				all = append(all, strings.ToUpper(method)+" "+path)
			}
		}
	}
	if len(all) == 0 {
		t.Fatal("the release's OpenAPI document has no routes")
	}
	return all
}

func TestNoRouteIsGone(t *testing.T) {
	eachRelease(t, func(t *testing.T, old build) {
		i, client := instance.Start(t, instance.Options{}), http.Client{Timeout: testkit.Patience}
		status := func(method, path string) int {
			request, err := http.NewRequest(method, i.URL+parameter.ReplaceAllString(path, "01900000-0000-7000-8000-000000000000"), nil)
			check(t, err)
			response, err := client.Do(request)
			check(t, err)
			response.Body.Close()
			return response.StatusCode
		}
		for _, route := range routes(t, old) {
			method, path, _ := strings.Cut(route, " ")
			status(method, api.Prefix+path)
		}
		// The status cannot tell, since a lost /hosts/connect would fall to /hosts/{id}. The metrics name the route that answered.
		metrics := parameter.ReplaceAllString(i.Metrics(), "{}")
		for _, route := range routes(t, old) {
			if !strings.Contains(metrics, `route="`+parameter.ReplaceAllString(route, "{}")+`"`) {
				t.Errorf("no route of today's server answered %s", route)
			}
		}
		for _, probe := range []string{"/healthz", "/readyz"} {
			if got := status(http.MethodGet, probe); got != http.StatusOK {
				t.Errorf("%s answers %d", probe, got)
			}
		}
	})
}
