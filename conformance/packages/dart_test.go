//go:build linux

package packages_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"bothy.example/terminal/conformance/chromium"
	"bothy.example/terminal/internal/testkit"
	"bothy.example/terminal/internal/version"
)

func TestTheDartPackage(t *testing.T) {
	p, source := newProject(t, "dart"), filepath.Join(testkit.Root(t), "conformance/dart")
	expectLicence(t, source)
	pubspec := read(t, source, "pubspec.yaml")
	if !strings.Contains(pubspec, "\nversion: "+version.Version+"\n") {
		t.Errorf("the package is not of version %s", version.Version)
	}

	// A dependency gives a project only its lib/ and its pubspec.
	testkit.Check(t, os.CopyFS(p.path("package/lib"), os.DirFS(filepath.Join(source, "lib"))))
	p.write("package/pubspec.yaml", pubspec)
	p.write("pubspec.yaml", "name: app\nenvironment: {sdk: ^3.8.0}\ndependencies:\n  bothy_terminal: {path: package}\n")
	testkit.Check(t, os.CopyFS(p.path("app"), os.DirFS(filepath.Join(source, "example"))))
	p.run("dart", "pub", "get", "--offline")
	p.expectShell("dart", "app/shell.dart")

	chromium.Need(t)
	p.run("dart", "compile", "js", "-O1", "--no-source-maps", "-o", "app/page.js", "app/page.dart")
	tab, page := p.expectPage("app")

	// DEV-22: the pin outlasts the page, and a damaged one is not taken for a missing one.
	const pin = `Object.keys(localStorage).find((name) => name.startsWith("bothy-pin "))`
	tab.Do(`await page.evaluate(() => { const name = ` + pin + `;
		localStorage[name] = JSON.stringify({ ...JSON.parse(localStorage[name]), noise_public_key: "A".repeat(43) }) })`)
	tab.Go(page)
	tab.See("the host's key has changed")
	tab.Do(`await page.evaluate(() => { localStorage[` + pin + `] = "{" })`)
	tab.Go(page)
	tab.See("is damaged")

	// A browser without the cipher is named as such, before anyone is asked for a passkey.
	tab.Do(`await page.addInitScript(() => { const real = crypto.subtle.importKey.bind(crypto.subtle);
		crypto.subtle.importKey = (format, ...rest) => real(format.replace("raw-secret", "unknown"), ...rest) })`)
	tab.Go(page)
	tab.See("lacks ChaCha20-Poly1305")
}
