//go:build race

package testkit

import (
	"crypto/rand"
	"os"
	"path/filepath"
	"testing"
)

const (
	binFolder = "test-race"
	raceFlag  = "-race"
)

// raceReports begins the name of each child's report. A file appears only with a race.
var raceReports = filepath.Join(os.TempDir(), "bothy-race-"+rand.Text())

// Children report into files, since a test may drop their output, or kill them
// before an exit code can tell. By default each would also sleep for a second as it exits.
func init() {
	_ = os.Setenv("GORACE", os.Getenv("GORACE")+" atexit_sleep_ms=0 log_path="+raceReports) // the name is valid
}

// watchRaces fails t if a child has reported a race by its end. Among parallel tests, the first to end takes the blame.
func watchRaces(t testing.TB) {
	t.Cleanup(func() {
		files, _ := filepath.Glob(raceReports + ".*")
		for _, file := range files {
			if report, err := os.ReadFile(file); err == nil && os.Remove(file) == nil {
				t.Errorf("a command that the tests started has a race:\n%s", report)
			}
		}
	})
}
