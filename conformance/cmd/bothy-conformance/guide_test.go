package main

import (
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	"bothy.example/terminal/internal/testkit"
)

func need(t *testing.T, program string) {
	t.Helper()
	if _, err := exec.LookPath(program); err != nil {
		testkit.Skip(t, program+" is not installed", "put it on the PATH")
	}
}

// snippet saves the guide's code in a language under name.
func snippet(t *testing.T, language, name, program string) string {
	t.Helper()
	need(t, program)
	guide := read(t, filepath.Join(testkit.Root(t), "conformance", "GUIDE.md"))
	return write(t, name, regexp.MustCompile("(?s)```" + language + "\n(.*?)```").FindStringSubmatch(guide)[1])
}

func TestTheGuidesDartAdapter(t *testing.T) {
	t.Parallel()
	file := snippet(t, "dart", "adapter.dart", "dart")
	expect(t, 1, []string{"device", "--run", "^vector/(prologue|cek)/", "--", "dart", file},
		"ok    vector/prologue", "does not support the op vector of the kind cek")
}

func TestTheGuidesPage(t *testing.T) {
	t.Parallel()
	site := filepath.Dir(snippet(t, "html", "index.html", "chromium"))
	development := httptest.NewServer(http.FileServer(http.Dir(site)))
	defer development.Close()
	for flag, value := range map[string]string{"--serve": site, "--proxy": development.URL} {
		expect(t, 0, []string{
			"device", "--run", "^vector/prologue/", flag, value, "--",
			"chromium", "--headless", "--no-sandbox", "--remote-debugging-port=0", "--user-data-dir=" + t.TempDir(),
			"--disable-background-networking", "--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "{origin}/",
		}, "cookie device: my client", "PASSED the selected cases")
	}
}

// The guide has an implementer begin with a copy of a client's folder.
func TestTheClientsWorkOutsideTheRepository(t *testing.T) {
	for _, c := range []struct{ folder, program, build, adapter string }{
		{"conformance/dart", "dart", "dart pub get --offline", "bin/adapter.dart"},
		{"reference/web", "node", `ln -s "$0/node_modules" . && npm run build`, "dist/adapter/stdio.js"},
	} {
		t.Run(c.program, func(t *testing.T) {
			t.Parallel()
			need(t, c.program)
			source, copied := filepath.Join(testkit.Root(t), c.folder), t.TempDir()
			if _, err := os.Stat(filepath.Join(source, "node_modules")); err != nil && c.program == "node" {
				testkit.Skip(t, "the TypeScript client's packages are not installed", "make build")
			}
			build := exec.CommandContext(t.Context(), "sh", "-c",
				`tar -C "$0" -cf - --exclude node_modules --exclude dist --exclude .dart_tool . | tar -xf - && `+c.build, source)
			build.Dir = copied
			if out, err := build.CombinedOutput(); err != nil {
				t.Fatalf("%v\n%s", err, out)
			}
			expect(t, 0, []string{"device", "--run", "^open/first$", "--", c.program, filepath.Join(copied, c.adapter)})
		})
	}
}
