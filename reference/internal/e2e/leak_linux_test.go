package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"runtime/pprof"
	"slices"
	"strings"
	"testing"

	"bothy.example/terminal/internal/testkit"
	"bothy.example/terminal/reference/internal/demo"
	"bothy.example/terminal/reference/internal/server/config"
)

type usage struct{ goroutines, descriptors, children int }

func measure() usage {
	descriptors, _ := filepath.Glob("/proc/self/fd/*")
	u := usage{goroutines: runtime.NumGoroutine()}
	for _, fd := range descriptors {
		if target, _ := os.Readlink(fd); !strings.Contains(target, "bothy-demo-") { // SQLite's pool grows, up to its limit
			u.descriptors++
		}
	}
	statuses, _ := filepath.Glob("/proc/[0-9]*/status")
	for _, path := range statuses {
		if status, _ := os.ReadFile(path); strings.Contains(string(status), fmt.Sprintf("\nPPid:\t%d\n", os.Getpid())) {
			u.children++
		}
	}
	return u
}

// LIF-20, WSC-24. It counts what the whole process holds, so it runs alone.
func TestRevokedSessionsLeaveNothingBehind(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(-1)) // a finalizer would hide a file that was never closed
	i := start(t, "echo $$.; exec sleep 999", demo.Options{Server: func(c *config.Config) {
		c.Terminal.MaxSessionsPerPerson, c.Terminal.MaxSessionsPerHost = 101, 101
	}})
	terminals := []*terminal{i.open()} // the first session sets up what all share
	terminals[0].until(".")
	before := measure()
	var programs []string
	for range 100 {
		term := i.open()
		terminals, programs = append(terminals, term), append(programs, "/proc/"+term.until("."))
	}
	if during := measure(); during.children < 100 || during.descriptors < before.descriptors+100 {
		t.Fatalf("the count misses the sessions: %+v", during)
	}
	check(t, i.Client.Logout(t.Context()))
	for _, term := range terminals {
		term.Detach()
	}
	i.Client.Close()
	var after usage
	defer func() {
		if t.Failed() {
			t.Logf("before: %+v, after: %+v", before, after)
			_ = pprof.Lookup("goroutine").WriteTo(t.Output(), 1)
		}
	}()
	testkit.Eventually(t, "everything to be given back", func() bool {
		after = measure()
		return after.goroutines <= before.goroutines && after.descriptors <= before.descriptors && after.children <= before.children &&
			!slices.ContainsFunc(programs, func(dir string) bool { _, err := os.Stat(dir); return err == nil })
	})
}
