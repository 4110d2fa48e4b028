package scenarios

import (
	"bytes"
	"compress/gzip"
	"encoding/base32"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cucumber/godog"

	"bothy.example/terminal/internal/testkit"
)

func init() { register(searchSteps, "TM-T06", "TM-T25") }

func eachByte(format string) func([]byte) string {
	return func(b []byte) (text string) {
		for _, c := range b {
			text += fmt.Sprintf(format, c)
		}
		return text
	}
}

var encodings = map[string]func([]byte) string{
	"plain": eachByte("%c"), "UTF-16": eachByte("%c\x00"), "percent": eachByte("%%%02x"), "JSON escapes": eachByte(`\u%04x`),
	"Go bytes": eachByte("%d "), "JSON bytes": eachByte("%d,"), "spaced hex": eachByte("%02x "), "hex": hex.EncodeToString,
	"base32": base32.StdEncoding.EncodeToString, "base64": base64.StdEncoding.EncodeToString, "base64url": base64.URLEncoding.EncodeToString,
}

// search names an encoding in which text holds a canary, in either case, or none. Base32 and
// base64 work in blocks, so it tries 15 bytes of the canary from each possible boundary.
func search(text string, canaries ...string) (encoding string) {
	text = strings.ToLower(text)
	for _, canary := range canaries {
		for name, encode := range encodings {
			for offset := range 5 {
				if strings.Contains(text, strings.ToLower(encode([]byte(canary[offset:offset+15])))) {
					return name
				}
			}
		}
	}
	return ""
}

// A canarySearch has secret texts, and the places that they might have reached.
type canarySearch struct {
	canaries []string
	places   map[string]func() string
}

func theCanaries(w *world) *canarySearch {
	c := part[canarySearch](w)
	if c.places == nil {
		c.places = map[string]func() string{
			"the server's log":         func() string { return w.instance().Log.String() },
			"the metrics":              func() string { return w.instance().Metrics() },
			"the server's state files": func() string { return w.filesIn(w.instance().Settings["server.state_dir"]) },
			"the database dump":        w.databaseDump,
		}
	}
	return c
}

func searchSteps(sc stepper, w *world) {
	c, searched := theCanaries(w), []string(nil)
	sc.Step(`^no canary is in any of these, in any common encoding$`, func(places *godog.Table) {
		for _, row := range places.Rows {
			place := row.Cells[0].Value
			text := c.places[place]()
			if text == "" {
				w.T.Fatalf("%s: nothing to search", place)
			}
			w.check(equal(search(text, c.canaries...), "", "the encoding of a canary in "+place))
			searched = append(searched, text[:min(len(text), 256)])
		}
	})
	sc.Step(`^the search finds a canary that is planted in a piece of each, in each encoding$`, func() {
		for name, encode := range encodings {
			for shift := range 5 {
				planted := encode([]byte("$ cat"[:shift] + c.canaries[0] + "\r\n"))
				if slices.ContainsFunc(searched, func(text string) bool { return search(text+planted+text, c.canaries[0]) == "" }) {
					w.T.Fatalf("a canary as %s, after %d bytes, was missed", name, shift)
				}
			}
		}
	})
	sc.Step(`^the canary is in (.+)$`, func(place string) {
		testkit.Eventually(w.T, "the canary in "+place, func() bool { return search(c.places[place](), c.canaries...) != "" })
	})
}

func (w *world) databaseDump() string {
	unzipped, err := gzip.NewReader(bytes.NewReader(w.instance().Run("backup", "-")))
	w.check(err)
	dump, err := io.ReadAll(unzipped)
	w.check(err)
	return string(dump)
}

func (w *world) filesIn(dir string) (all string) {
	w.check(filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			var content []byte
			content, err = os.ReadFile(path)
			all += string(content)
		}
		return err
	}))
	return all
}
