package main

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"bothy.example/terminal/internal/testkit"
	"bothy.example/terminal/vectors"
)

func TestVectorsExitCodes(t *testing.T) {
	good, err := vectors.Files.ReadFile("recordings/go.json")
	testkit.Check(t, err)
	dir := t.TempDir()
	changed := filepath.Join(dir, "changed.json")
	testkit.Check(t, os.WriteFile(changed, bytes.Replace(good, []byte(`"0100500018"`), []byte(`"0100500019"`), 1), 0o600))
	for _, c := range []struct {
		args []string
		code int
		text string
	}{
		{nil, 0, "ok    " + filepath.FromSlash("vectors/v1/tokens.json")},
		{[]string{changed}, 1, "transport[0]"},
		{[]string{dir}, 1, "2 passed, 1 failed"},
		{[]string{changed, filepath.Join(dir, "absent.json")}, 2, "absent.json"},
		{[]string{t.TempDir()}, 2, "nothing to check"},
		{[]string{"--fast"}, 2, "unknown flag"},
	} {
		var out bytes.Buffer
		root := newRoot()
		root.SetArgs(append([]string{"vectors"}, c.args...))
		root.SetOut(&out)
		root.SetErr(&out)
		if code := exitCode(root); code != c.code || !strings.Contains(out.String(), c.text) {
			t.Errorf("%v: exit %d, want %d with %q:\n%s", c.args, code, c.code, c.text, &out)
		}
	}
}
