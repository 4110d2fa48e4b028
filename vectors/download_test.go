package vectors_test

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"bothy.example/terminal/internal/testkit"
)

func TestDownloadKeepsOnlyWhatIsPinned(t *testing.T) {
	for _, program := range []string{"curl", "openssl"} {
		if _, err := exec.LookPath(program); err != nil {
			testkit.Skip(t, program+" is not installed", "install it")
		}
	}
	server := httptest.NewServer(http.FileServerFS(fstest.MapFS{"a/good": {Data: []byte("right")}, "a/changed": {Data: []byte("wrong")}}))
	defer server.Close()
	for path, complaint := range map[string]string{"a/good": "", "a/changed": "not the pinned", "a/absent": "404"} {
		pins, dir := filepath.Join(t.TempDir(), "pins"), filepath.Join(t.TempDir(), "two words")
		testkit.Check(t, os.WriteFile(pins, fmt.Appendf(nil, "v.json %x %s\n", sha256.Sum256([]byte("right")), path), 0o600))
		cmd := exec.Command("sh", "download.sh", server.URL, pins, dir)
		cmd.Env = append(os.Environ(), "no_proxy=*")
		out, err := cmd.CombinedOutput()
		left, _ := os.ReadDir(dir)
		kept, _ := os.ReadFile(filepath.Join(dir, "v.json"))
		if complaint == "" && (err != nil || len(left) != 1 || string(kept) != "right") ||
			complaint != "" && (err == nil || len(left) != 0 || !strings.Contains(string(out), complaint)) {
			t.Errorf("%s: %v, leaving %v\n%s", path, err, left, out)
		}
	}
}
