//go:build linux

package packages_test

import (
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"bothy.example/terminal/conformance/chromium"
	"bothy.example/terminal/internal/testkit"
)

const command = "echo $((6 * 7))-ok; exit 7"

// A project is a folder outside the checkout.
type project struct {
	t   *testing.T
	dir string
}

func newProject(t *testing.T, program string) project {
	t.Helper()
	t.Parallel()
	if _, err := exec.LookPath(program); err != nil {
		testkit.Skip(t, program+" is not installed", "put it on the PATH")
	}
	return project{t, t.TempDir()}
}

func (p project) path(name string) string { return filepath.Join(p.dir, name) }

func (p project) command(words ...string) *exec.Cmd {
	cmd := exec.CommandContext(p.t.Context(), words[0], words[1:]...)
	cmd.Dir = p.dir
	return cmd
}

func (p project) run(words ...string) {
	p.t.Helper()
	if out, err := p.command(words...).CombinedOutput(); err != nil {
		p.t.Fatalf("%s: %v\n%s", words, err, out)
	}
}

func (p project) write(name, text string) {
	p.t.Helper()
	testkit.Check(p.t, os.WriteFile(p.path(name), []byte(text), 0o600))
}

func read(t *testing.T, path ...string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(path...))
	testkit.Check(t, err)
	return string(text)
}

func expectLicence(t *testing.T, folder string) {
	t.Helper()
	if read(t, folder, "LICENSE") != read(t, testkit.Root(t), "LICENSE") {
		t.Error("the package's LICENSE is not that of the repository")
	}
}

// demo returns what bothy demo has printed by the time it serves.
func demo(t *testing.T, flags ...string) string {
	t.Helper()
	var log testkit.Buffer
	cmd := exec.Command(testkit.Binary(t, "reference/cmd/bothy"), append([]string{"demo"}, flags...)...)
	cmd.Env = append(os.Environ(), "HOME="+t.TempDir(), "TMPDIR="+t.TempDir(), "SHELL=/bin/sh")
	process := testkit.Start(t, cmd, &log)
	testkit.Eventually(t, "the demo to serve", func() bool { return process.Exited() || strings.Contains(log.String(), "serving") })
	return log.String()
}

// expectShell runs an example that takes the file of bothy demo --serve.
func (p project) expectShell(example ...string) {
	p.t.Helper()
	demo(p.t, "--serve", p.path("demo.json"))
	cmd := p.command(append(example, "demo.json")...)
	cmd.Stdin = strings.NewReader(command + "\n")
	if out, err := cmd.CombinedOutput(); cmd.ProcessState.ExitCode() != 7 || !strings.Contains(string(out), "42-ok") {
		p.t.Fatalf("%s: %v\n%s", example, err, out)
	}
}

// expectPage serves an example page from a development server, and follows the manual of bothy demo --proxy.
func (p project) expectPage(folder string) (tab *chromium.Tab, page string) {
	p.t.Helper()
	chromium.Need(p.t)
	development := httptest.NewServer(http.FileServer(http.Dir(p.path(folder))))
	p.t.Cleanup(development.Close)
	log := demo(p.t, "--proxy", development.URL)
	links := regexp.MustCompile(`(?s)works once: (\S+).*your page[^:]*: (\S+)`).FindStringSubmatch(log)
	if links == nil {
		p.t.Fatalf("the demo printed no links:\n%s", log)
	}
	tab, page = chromium.Open(p.t, links[2]), links[2]
	tab.See("Log in to the console first.")
	tab.Go(links[1])
	tab.Press("Create a passkey")
	tab.See("Sessions")
	tab.Go(page)
	useShell(tab)
	return tab, page
}

func useShell(tab *chromium.Tab) {
	tab.See("The link is up.")
	tab.Fill("Command", command)
	tab.Do(`await page.keyboard.press("Enter")`)
	tab.See("42-ok", "The shell has ended with 7.")
}
