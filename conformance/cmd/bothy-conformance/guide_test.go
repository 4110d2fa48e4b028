package main

import (
	"net/http"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	"bothy.example/terminal/internal/testkit"
)

// snippet saves the guide's code in a language under name.
func snippet(t *testing.T, language, name, program string) string {
	t.Helper()
	if _, err := exec.LookPath(program); err != nil {
		testkit.Skip(t, program+" is not installed", "put it on the PATH")
	}
	guide := read(t, filepath.Join(testkit.Root(t), "conformance", "GUIDE.md"))
	return write(t, name, regexp.MustCompile("(?s)```" + language + "\n(.*?)```").FindStringSubmatch(guide)[1])
}

func TestTheGuidesDartAdapter(t *testing.T) {
	t.Parallel()
	file := snippet(t, "dart", "adapter.dart", "dart")
	expect(t, 1, []string{"device", "--run", "^vector/(prologue|cek)/", "--", "dart", file},
		"ok      vector/prologue", "does not support the op vector of the kind cek")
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
