// Package console serves the web console from files embedded in the program.
//
// The console is one page. It names its files and the API by relative URLs and
// keeps its own place in the fragment, so it works under any path.
package console

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"io/fs"
	"net/http"
	"strings"
	"time"

	"bothy.example/terminal/reference/internal/server/config"
	"bothy.example/terminal/reference/protocol"
)

//go:embed all:dist
var embedded embed.FS

const notBuilt = "This bothy-server was built without the web console. To get it, install Node.js and build with make.\n" +
	"The API and the bothy command work as usual."

// Built reports whether the program holds the console.
func Built() bool {
	_, err := fs.Stat(embedded, "dist/index.html")
	return err == nil
}

// Handler serves the embedded console.
func Handler(cfg config.Config) http.Handler {
	files, _ := fs.Sub(embedded, "dist") // fails only on a malformed name
	return serve(cfg, files)
}

type file struct {
	content []byte
	etag    string
}

func serve(cfg config.Config, files fs.FS) http.Handler {
	site := read(files)
	// Older browsers do not count a WebSocket to the page's own host as 'self'.
	policy := "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; font-src 'self'; manifest-src 'self'; " +
		"connect-src 'self' ws" + strings.TrimPrefix(cfg.Origin(), "http") + "; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; " +
		"require-trusted-types-for 'script'; trusted-types 'none'"
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		h := w.Header()
		h.Set("Content-Security-Policy", policy)
		h.Set("Cross-Origin-Opener-Policy", "same-origin")
		h.Set("Referrer-Policy", "same-origin") // under no-referrer, a browser may send "Origin: null"
		h.Set("Cache-Control", "no-cache")
		if cfg.Secure() {
			h.Set("Strict-Transport-Security", "max-age=31536000")
		}
		name := strings.TrimPrefix(r.URL.Path, "/")
		if name == "" {
			name = "index.html"
		}
		f, found := site[name]
		switch {
		case !found && name == "index.html":
			http.Error(w, notBuilt, http.StatusNotFound)
		case !found || r.Method != http.MethodGet && r.Method != http.MethodHead:
			http.NotFound(w, r)
		default:
			h.Set("ETag", f.etag)
			http.ServeContent(w, r, name, time.Time{}, bytes.NewReader(f.content))
		}
	})
}

func read(files fs.FS) map[string]file {
	site := map[string]file{}
	_ = fs.WalkDir(files, ".", func(name string, _ fs.DirEntry, _ error) error { // embedded files always read
		if content, err := fs.ReadFile(files, name); err == nil && !strings.HasPrefix(name, ".") {
			site[name] = file{content, `"` + protocol.Bytes32(sha256.Sum256(content)).String() + `"`}
		}
		return nil
	})
	return site
}
