package main

import (
	"regexp"
	"strings"
	"testing"

	"bothy.example/terminal/internal/testkit"
)

// leftToAServer reports whether SERVER.md names a whole requirement as not covered.
func leftToAServer(t *testing.T, id string) bool {
	_, text, _ := strings.Cut(read(t, "../../SERVER.md"), "## What is not covered")
	text, _, _ = strings.Cut(text, "Of the other requirements")
	return regexp.MustCompile(`\b` + id + `\b`).MatchString(text)
}

func TestTheReferenceServerConforms(t *testing.T) {
	t.Parallel()
	// Each case runs on one of them. make conformance-server runs all on both.
	for database, cases := range map[string]string{"sqlite": "^[a-l]", "postgres": "^([^a-l]|credential/proof-once|deadline/different-nodes)"} {
		t.Run(database, func(t *testing.T) {
			t.Parallel()
			args := []string{"server", "--level", "hardened", "--run", cases, "--jobs", "2", "--", testkit.Binary(t, "reference/cmd/bothy-server-adapter")}
			if database == "postgres" {
				args = append(args, "-postgres", testkit.Postgres(t))
			} else {
				args = append(args, "-tls")
			}
			out := expect(t, 0, append(args, testkit.Binary(t, "reference/cmd/bothy-server")))
			if strings.Contains(out, "FAIL") || database == "postgres" && strings.Contains(out, "not checked") {
				t.Error(out)
			}
		})
	}
}
