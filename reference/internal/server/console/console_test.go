package console

import (
	"compress/gzip"
	"io"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/fstest"

	"bothy.example/terminal/internal/must"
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

func TestOnlyThoseWhoAskGetGzip(t *testing.T) {
	site := serve(config.Default(), fstest.MapFS{"index.html": {Data: []byte("<p>page")}})
	for accepted, want := range map[string]string{"": "", "br, gzip ;q=0": "", "deflate, gzip, br": "gzip"} {
		r, w := httptest.NewRequest("GET", "/", nil), httptest.NewRecorder()
		r.Header.Set("Accept-Encoding", accepted)
		site.ServeHTTP(w, r)
		h := w.Header()
		if h.Get("Content-Encoding") != want || h.Get("Vary") != "Accept-Encoding" || !strings.HasPrefix(h.Get("Content-Type"), "text/html") {
			t.Fatalf("%q: got %v", accepted, h)
		}
		var body io.Reader = w.Body
		if want == "gzip" {
			body = must.Get(gzip.NewReader(body))
		}
		if page := string(must.Get(io.ReadAll(body))); page != "<p>page" {
			t.Errorf("%q: got %q", accepted, page)
		}
	}
}

func TestAServerWithoutTheConsoleSaysHowToGetIt(t *testing.T) {
	w := httptest.NewRecorder()
	serve(config.Default(), fstest.MapFS{}).ServeHTTP(w, httptest.NewRequest("GET", "/", nil))
	if !strings.Contains(w.Body.String(), "build with make") {
		t.Errorf("got %q", w.Body)
	}
}
