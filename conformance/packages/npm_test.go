//go:build linux

package packages_test

import (
	"encoding/json"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"bothy.example/terminal/internal/testkit"
	"bothy.example/terminal/internal/version"
)

type manifest struct {
	Version, License string
	Private          bool
	Dependencies     map[string]string
}

func TestTheNpmPackage(t *testing.T) {
	p, web := newProject(t, "npm"), filepath.Join(testkit.Root(t), "reference/web")
	if _, err := os.Stat(filepath.Join(web, "dist/lib/index.js")); err != nil {
		testkit.Skip(t, "the TypeScript client is not built", "run make web-build")
	}
	modules := filepath.Join(web, "node_modules")
	var m manifest
	testkit.Check(t, json.Unmarshal([]byte(read(t, web, "package.json")), &m))
	if m.Private || m.Version != version.Version || m.License != "Apache-2.0" {
		t.Errorf("the manifest says %+v", m)
	}

	// What the package declares is packed too, so that the test needs no registry.
	pack := []string{"npm", "pack", "--silent", "--ignore-scripts", "--cache=cache", web}
	for name := range m.Dependencies {
		pack = append(pack, filepath.Join(modules, name))
	}
	p.run(pack...)
	archives, _ := filepath.Glob(p.path("*.tgz"))
	p.write("package.json", `{"type": "module"}`)
	p.run(append([]string{"npm", "install", "--offline", "--ignore-scripts", "--no-audit", "--cache=cache"}, archives...)...)
	installed := p.path("node_modules/bothy-terminal")
	expectLibraryAlone(t, installed, m)

	// The examples are the consumer. Node's is checked without the DOM's types, and the page without Node's.
	testkit.Check(t, os.CopyFS(p.path("app"), os.DirFS(filepath.Join(installed, "example"))))
	tsc := []string{filepath.Join(modules, ".bin/tsc"), "--strict", "--target", "es2022", "--skipDefaultLibCheck"}
	p.run(append(tsc, "--module", "nodenext", "--lib", "es2022", "--typeRoots", filepath.Join(modules, "@types"), "--types", "node", "app/shell.ts")...)
	p.expectShell("node", "app/shell.js")

	p.run(append(tsc, "--module", "preserve", "--lib", "es2022,dom", "--noEmit", "app/page.ts")...)
	p.run(filepath.Join(modules, ".bin/esbuild"), "--bundle", "--format=esm", "--outdir=app", "app/page.ts")
	p.expectPage("app")
}

func expectLibraryAlone(t *testing.T, installed string, m manifest) {
	t.Helper()
	expectLicence(t, installed)
	shipped := regexp.MustCompile(`^(LICENSE|README\.md|package\.json|example/[^/]+|dist/lib/(lock/)?[^/]+\.(js|d\.ts))$`)
	imports := regexp.MustCompile(`(?m)^import .* from "((?:@[^/]+/)?[^./"]+)`)
	used := map[string]bool{}
	testkit.Check(t, fs.WalkDir(os.DirFS(installed), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		if !shipped.MatchString(name) {
			t.Errorf("the package holds %s", name)
		}
		if strings.HasSuffix(name, ".js") {
			for _, found := range imports.FindAllStringSubmatch(read(t, installed, name), -1) {
				used[found[1]] = true
			}
		}
		return nil
	}))
	if got, want := slices.Sorted(maps.Keys(m.Dependencies)), slices.Sorted(maps.Keys(used)); !slices.Equal(got, want) {
		t.Errorf("the package depends on %s, and imports %s", got, want)
	}
	for _, link := range regexp.MustCompile(`\]\(([^)#]+)`).FindAllStringSubmatch(read(t, installed, "README.md"), -1) {
		if name := filepath.Clean(link[1]); !shipped.MatchString(name) {
			t.Errorf("the README links to %s, which is not in the package", name)
		}
	}
}
