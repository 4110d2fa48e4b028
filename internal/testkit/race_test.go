//go:build race

package testkit

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"
)

// A witness takes the failures of a test.
type witness struct {
	testing.TB
	said *strings.Builder
}

func (w witness) Errorf(format string, args ...any) { fmt.Fprintf(w.said, format, args...) }

func TestARaceInACommandFailsTheTest(t *testing.T) {
	for name, env := range map[string][]string{"inherited environment": nil, "empty environment": {}} {
		var said strings.Builder
		t.Run(name, func(t *testing.T) {
			w := witness{t, &said}
			cmd := exec.Command(Binary(w, "internal/testkit/testdata/racy"))
			cmd.Env = env
			Start(w, cmd, new(Buffer)).ExitCode()
		})
		if !strings.Contains(said.String(), "DATA RACE") {
			t.Errorf("%s: the test was not failed for the race: %q", name, &said)
		}
	}
}
