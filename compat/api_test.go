//go:build compat && linux

package compat

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const module = "bothy.example/terminal"

func TestGoAPIHasNoBreak(t *testing.T) {
	eachRelease(t, func(t *testing.T, old build) {
		// The release's go.mod need not have the tool, so it is run by its file.
		apidiff := strings.TrimSpace(run(t, today.source(t), "go", "tool", "-n", "apidiff"))
		export := func(b build) string {
			file := filepath.Join(t.TempDir(), b.name)
			run(t, b.source(t), apidiff, "-m", "-w", file, module)
			return file
		}
		commands := strings.Fields(run(t, old.dir, "go", "list", "-buildvcs=false", "-f", `{{if eq .Name "main"}}{{.ImportPath}}{{end}}`, "./..."))
		// apidiff exits with 0 whatever it finds. It leaves out internal packages, but not commands, which nobody can import.
		for change := range strings.Lines(run(t, ".", apidiff, "-m", "-incompatible", export(old), export(today))) {
			if !slices.ContainsFunc(commands, func(pkg string) bool {
				return strings.HasPrefix(change, "- package "+pkg+":") || strings.HasPrefix(change, "- ."+strings.TrimPrefix(pkg, module)+".")
			}) {
				t.Error(strings.TrimSpace(change))
			}
		}
	})
}
