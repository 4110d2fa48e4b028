// Package testkit holds what the tests of every part share: named skips, the
// repository's root, freshly built commands, and bounded waits.
package testkit

import (
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/gofrs/flock"
)

// Patience bounds every wait in a test. It is long because it costs nothing
// when things work, and a busy machine must not change a verdict.
const Patience = 30 * time.Second

// Check ends the test if err is not nil.
func Check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Skip skips t and says how to enable it. With STRICT=1 it fails instead.
func Skip(t testing.TB, why, howToEnable string) {
	t.Helper()
	if os.Getenv("STRICT") == "1" {
		t.Fatalf("STRICT=1 allows no skip: %s; to enable: %s", why, howToEnable)
	}
	line := fmt.Sprintf("SKIPPED: %s; to enable: %s", why, howToEnable)
	// go test shows a skip only with -v, so make test collects them in a file.
	if log, err := os.OpenFile(os.Getenv("SKIP_LOG"), os.O_WRONLY|os.O_APPEND, 0); err == nil {
		suite, _, _ := strings.Cut(t.Name(), "/")
		_, _ = fmt.Fprintf(log, "%s\t%s\n", strings.Join(strings.Fields(line), " "), suite)
		_ = log.Close()
	}
	t.Skip(line)
}

// Root returns the folder that holds go.mod.
func Root(t testing.TB) string {
	t.Helper()
	dir, err := os.Getwd()
	Check(t, err)
	for {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir
		}
		if filepath.Dir(dir) == dir {
			t.Fatal("no go.mod above the working directory")
		}
		dir = filepath.Dir(dir)
	}
}

var built sync.Map // package path -> func() (string, error)

// Binary builds the command at pkg, a path from the root, and returns its file.
// Test processes share one copy, which the go command relinks only when stale.
// Under go test -race the command has the detector too, and a race in it fails t.
func Binary(t testing.TB, pkg string) string {
	t.Helper()
	root := Root(t)
	watchRaces(t)
	once, _ := built.LoadOrStore(pkg, sync.OnceValues(func() (string, error) { return build(root, pkg) }))
	out, err := once.(func() (string, error))()
	if err != nil {
		t.Fatalf("building %s: %v\n%s", pkg, err, out)
	}
	return out
}

// build returns the command's file, or the compiler's output with an error. Without debug data it links faster.
func build(root, pkg string) (string, error) {
	file := filepath.Join(root, "bin", binFolder, path.Base(pkg))
	if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
		return "", err
	}
	lock := flock.New(file + ".lock")
	if err := lock.Lock(); err != nil {
		return "", err
	}
	defer lock.Close()
	cmd := exec.Command("go", "build", raceFlag, "-ldflags=-s -w", "-o", file, "./"+pkg)
	cmd.Dir = root
	if out, err := cmd.CombinedOutput(); err != nil {
		return string(out), err
	}
	return file, nil
}

// Eventually polls cond, for state that offers no event to wait on.
func Eventually(t testing.TB, what string, cond func() bool) {
	t.Helper()
	for start := time.Now(); !cond(); pause(start) {
		if time.Since(start) > Patience {
			t.Fatalf("timed out waiting for %s", what)
		}
	}
}

// pause grows with the wait. A poll may cost a request or a process, and on a busy machine would slow what it waits for.
func pause(start time.Time) {
	time.Sleep(min(max(time.Since(start)/4, 10*time.Millisecond), 100*time.Millisecond))
}
