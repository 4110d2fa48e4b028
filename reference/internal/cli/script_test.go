//go:build linux

package cli_test

import (
	"context"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"bothy.example/terminal/internal/testkit"
	"bothy.example/terminal/reference/internal/host"
	"bothy.example/terminal/reference/internal/host/config"
)

func TestScripts(t *testing.T) {
	t.Parallel()
	bin := filepath.Dir(testkit.Binary(t, "reference/cmd/bothy"))
	testscript.Run(t, testscript.Params{
		Dir: "testdata",
		Setup: func(env *testscript.Env) error {
			f := start(t, nil)
			env.Vars = append(env.Vars, f.env...)
			env.Setenv("PATH", bin+":"+os.Getenv("PATH"))
			env.Setenv("SERVER", f.Client.Server())
			env.Setenv("INVITATION", f.invitation())
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"capture": capture, "pair": pair},
	})
}

// capture NAME PATTERN sets a variable to the first match in the last output.
func capture(ts *testscript.TestScript, _ bool, args []string) {
	match := regexp.MustCompile(args[1]).FindStringSubmatch(ts.ReadFile("stdout"))
	if match == nil {
		ts.Fatalf("the output does not match %s", args[1])
	}
	ts.Setenv(args[0], match[len(match)-1])
}

// pair CODE pairs a host with the session user "guest", and sets FINGERPRINT.
func pair(ts *testscript.TestScript, _ bool, args []string) {
	cfg := config.Default()
	cfg.StateDir, cfg.SessionUsers = ts.MkAbs("host"), []string{"guest", "other"}
	fingerprint, err := host.Pair(context.Background(), host.PairOptions{Config: cfg, ServerURL: ts.Getenv("SERVER"), Code: args[0]})
	ts.Check(err)
	ts.Setenv("FINGERPRINT", fingerprint)
}
