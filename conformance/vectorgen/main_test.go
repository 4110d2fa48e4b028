package main

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"bothy.example/terminal/internal/testkit"
)

func TestCommittedFilesAreCurrent(t *testing.T) {
	root, generated := testkit.Root(t), files()
	for name, want := range generated {
		if got, err := os.ReadFile(filepath.Join(root, name)); err != nil || !bytes.Equal(got, want) {
			t.Errorf("%s is not what the generator writes; run \"make vectors\" (read error: %v)", name, err)
		}
	}
	entries, err := os.ReadDir(filepath.Join(root, "vectors/v1"))
	testkit.Check(t, err)
	for _, entry := range entries {
		if generated["vectors/v1/"+entry.Name()] == nil && entry.Name() != "admission-model.json" { // that one comes from tla/
			t.Errorf("no generator writes vectors/v1/%s", entry.Name())
		}
	}
}

func TestSharesNoCodeWithTheReference(t *testing.T) {
	out, err := exec.Command("go", "list", "-deps", ".").Output()
	if err != nil || !strings.Contains(string(out), "/conformance/nk\n") {
		t.Fatalf("go list: %v\n%s", err, out)
	}
	for dependency := range strings.FieldsSeq(string(out)) {
		if strings.Contains(dependency, "/reference/") || strings.Contains(dependency, "flynn/noise") {
			t.Errorf("expected results could come from %s", dependency)
		}
	}
}
