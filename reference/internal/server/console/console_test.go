package console

import (
	"net/http/httptest"
	"strings"
	"testing"
	"testing/fstest"

	"bothy.example/terminal/reference/internal/server/config"
)

func TestServe(t *testing.T) {
	site := serve(config.Default(), fstest.MapFS{"index.html": {Data: []byte("<p>page")}, "js/app.js": {Data: []byte("1")}, ".gitignore": {}})
	get := func(path, etag string) *httptest.ResponseRecorder {
		r, w := httptest.NewRequest("GET", path, nil), httptest.NewRecorder()
		r.Header.Set("If-None-Match", etag)
		site.ServeHTTP(w, r)
		return w
	}
	for path, want := range map[string]int{"/": 200, "/js/app.js": 200, "/js/": 404, "/.gitignore": 404} {
		if w := get(path, ""); w.Code != want || !strings.HasPrefix(w.Header().Get("Content-Security-Policy"), "default-src 'none'") {
			t.Errorf("%s: got %d with %v", path, w.Code, w.Header())
		}
	}
	if w := get("/", get("/", "").Header().Get("ETag")); w.Code != 304 {
		t.Errorf("an unchanged page gave %d", w.Code)
	}
}

func TestAServerWithoutTheConsoleSaysHowToGetIt(t *testing.T) {
	w := httptest.NewRecorder()
	serve(config.Default(), fstest.MapFS{}).ServeHTTP(w, httptest.NewRequest("GET", "/", nil))
	if !strings.Contains(w.Body.String(), "build with make") {
		t.Errorf("got %q", w.Body)
	}
}
