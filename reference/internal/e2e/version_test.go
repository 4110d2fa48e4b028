package e2e

import (
	"os/exec"
	"path"
	"strings"
	"testing"

	"bothy.example/terminal/internal/testkit"
	"bothy.example/terminal/internal/version"
)

func TestEveryReleasedCommandTellsItsVersion(t *testing.T) {
	t.Parallel()
	for _, command := range []string{
		"reference/cmd/bothy", "reference/cmd/bothy-server", "reference/cmd/bothy-host", "conformance/cmd/bothy-conformance",
	} {
		out, err := exec.CommandContext(t.Context(), testkit.Binary(t, command), "--version").CombinedOutput()
		if err != nil || !strings.HasPrefix(string(out), path.Base(command)+" version "+version.Version) {
			t.Errorf("%s: %q, %v", command, out, err)
		}
	}
}
