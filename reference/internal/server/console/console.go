// Package console serves the web console from files embedded in the program.
//
// The console is one page. It names its files and the API by relative URLs and
// keeps its own place in the fragment, so it works under any path.
package console

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"embed"
	"io/fs"
	"net/http"
	"slices"
	"strings"
	"sync"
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

func newFile(content []byte) file {
	return file{content, `"` + protocol.Bytes32(sha256.Sum256(content)).String() + `"`}
}

// An asset is a file in both encodings. Compressed, the script takes a third of the time on a slow link.
type asset struct {
	plain   file
	gzipped func() file
}

func newAsset(content []byte) asset {
	return asset{newFile(content), sync.OnceValue(func() file {
		var out bytes.Buffer
		w := gzip.NewWriter(&out)
		_, _ = w.Write(content) // a buffer takes everything
		_ = w.Close()
		return newFile(out.Bytes())
	})}
}

// acceptsGzip counts only gzip without a weight, which is how browsers ask.
func acceptsGzip(r *http.Request) bool {
	return slices.Contains(strings.Split(strings.ReplaceAll(r.Header.Get("Accept-Encoding"), " ", ""), ","), "gzip")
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
		a, found := site[name]
		switch {
		case !found && name == "index.html":
			http.Error(w, notBuilt, http.StatusNotFound)
		case !found || r.Method != http.MethodGet && r.Method != http.MethodHead:
			http.NotFound(w, r)
		default:
			f := a.plain
			if acceptsGzip(r) {
				f = a.gzipped()
				h.Set("Content-Encoding", "gzip")
			}
			h.Add("Vary", "Accept-Encoding")
			h.Set("ETag", f.etag)
			http.ServeContent(w, r, name, time.Time{}, bytes.NewReader(f.content))
		}
	})
}

func read(files fs.FS) map[string]asset {
	site := map[string]asset{}
	_ = fs.WalkDir(files, ".", func(name string, _ fs.DirEntry, _ error) error { // embedded files always read
		if content, err := fs.ReadFile(files, name); err == nil && !strings.HasPrefix(name, ".") {
			site[name] = newAsset(content)
		}
		return nil
	})
	return site
}
