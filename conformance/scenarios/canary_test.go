package scenarios

import (
	"bytes"
	"compress/gzip"
	"crypto/rand"
	"encoding/base32"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"

	"github.com/cucumber/godog"

	"bothy.example/terminal/conformance/instance"
	"bothy.example/terminal/internal/testkit"
	"bothy.example/terminal/reference/device"
	"bothy.example/terminal/reference/protocol/api"
)

func init() {
	register(openingSteps, "TM-T06")
	register(canarySteps, "TM-T06")
}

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

// search names an encoding in which text holds the canary, in either case. Base32 and
// base64 work in blocks, so it tries 15 bytes of the canary from each possible boundary.
func search(text, canary string) (encoding string, found bool) {
	text = strings.ToLower(text)
	for name, encode := range encodings {
		for offset := range 5 {
			if strings.Contains(text, strings.ToLower(encode([]byte(canary[offset:offset+15])))) {
				return name, true
			}
		}
	}
	return "", false
}

type canaries struct {
	*opening
	recorder       recorder
	typed, printed string
	searched       map[string]string
}

func canarySteps(sc *godog.ScenarioContext, w *world) {
	c := &canaries{opening: theOpening(w), typed: strings.ToLower(rand.Text()), printed: rand.Text(), searched: map[string]string{}}
	sc.Step(`^a proxy that records all traffic of the server$`, func() {
		c.recorder.server = testkit.FreeAddress(w.T)
		proxy := httptest.NewServer(&c.recorder)
		w.T.Cleanup(proxy.Close)
		part[theServer](w).options.Set("server.listen", c.recorder.server)
		part[theServer](w).options.Set("server.public_url", proxy.URL)
	})
	sc.Step(`^one canary is typed and another is printed$`, func() {
		file := filepath.Join(w.T.TempDir(), "canary")
		w.check(os.WriteFile(file, []byte(c.printed+"\n"), 0o600))
		_, err := fmt.Fprintf(c.terminal, ": %s; cat '%s'\n", c.typed, file)
		w.check(err)
		c.wantShown()
	})
	sc.Step(`^the replay shows both canaries$`, c.wantShown)
	sc.Step(`^the shell exits$`, func() {
		_, err := io.WriteString(c.terminal, "exit\n")
		w.check(err)
		c.wantEnd("process_exited")
	})
	sc.Step(`^no canary is in any of these, in any common encoding$`, c.wantNowhere)
	sc.Step(`^the search finds a canary that is planted in each of them, in each encoding$`, c.wantPlantedFound)

	sc.Step(`^a host reports a canary as the name of a profile$`, func() {
		c.host = w.instance().AddHost(instance.HostOptions{Commands: map[string][]string{c.typed: {"/bin/true"}}})
	})
	sc.Step(`^a request has the canary as the name of an unknown member$`, func() {
		c.answer = w.instance().Owner().Do(w.ctx, device.Request{Method: http.MethodPost, Path: "/groups", Body: map[string]int{c.typed: 1}}, nil)
		c.wantProblem(http.StatusBadRequest, api.CodeValidationFailed, "")
	})
	sc.Step(`^the canary is in the recorded traffic, sent by the host$`, func() {
		_, afterPairing, _ := strings.Cut(c.recorder.up.String(), `"op":"report"`)
		if _, found := search(afterPairing, c.typed); !found {
			w.T.Fatal("the recorder cannot read what a client sends on a WebSocket")
		}
	})
	sc.Step(`^the canary is in (the database dump|the server's log)$`, func(place string) {
		testkit.Eventually(w.T, "the canary in "+place, func() bool { _, found := search(c.read(place), c.typed); return found })
	})
}

func (c *canaries) wantShown() {
	c.check(c.answer)
	for _, canary := range []string{c.typed, c.printed} {
		_, err := c.readUntil(canary)
		c.check(err)
	}
}

func (c *canaries) read(place string) string {
	i := c.instance()
	switch place {
	case "the recorded traffic":
		if len(c.recorder.binaryRelays.String()) < 4*len(c.typed+c.printed) { // live and replayed, into the relay and out
			c.T.Fatal("the session did not pass the recorder")
		}
		return c.recorder.up.String() + c.recorder.down.String()
	case "the server's log":
		return i.Log.String()
	case "the host's log":
		return c.host.Log.String()
	case "the metrics":
		return i.Metrics()
	case "the server's state files":
		return c.files(i.Settings["server.state_dir"])
	case "the host's state files":
		return c.files(c.host.StateDir)
	case "the database dump":
		unzipped, err := gzip.NewReader(bytes.NewReader(i.Run("backup", "-")))
		c.check(err)
		dump, err := io.ReadAll(unzipped)
		c.check(err)
		return string(dump)
	}
	return ""
}

func (c *canaries) files(dir string) (all string) {
	c.check(filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			var content []byte
			content, err = os.ReadFile(path)
			all += string(content)
		}
		return err
	}))
	return all
}

func (c *canaries) wantNowhere(places *godog.Table) {
	for _, row := range places.Rows {
		place := row.Cells[0].Value
		if c.searched[place] = c.read(place); c.searched[place] == "" {
			c.T.Fatalf("%s: nothing to search", place)
		}
		for _, canary := range []string{c.typed, c.printed} {
			if encoding, found := search(c.searched[place], canary); found {
				c.T.Fatalf("%s: a canary, as %s", place, encoding)
			}
		}
	}
}

func (c *canaries) wantPlantedFound() {
	for place, text := range c.searched {
		text = text[:min(len(text), 256)]
		for name, encode := range encodings {
			for shift := range 5 {
				if _, found := search(text+encode([]byte("$ cat"[:shift]+c.printed+"\r\n"))+text, c.printed); !found {
					c.T.Fatalf("%s: a canary as %s, after %d bytes, was missed", place, name, shift)
				}
			}
		}
	}
}
