//go:build compat && linux

package compat

import (
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"bothy.example/terminal/internal/testkit"
)

// releases are the commits that today's code is held to.
var releases = []string{
	"1cae21e",
}

// The packages of the commands.
const (
	cli     = "reference/cmd/bothy"
	server  = "reference/cmd/bothy-server"
	host    = "reference/cmd/bothy-host"
	adapter = "reference/cmd/bothy-adapter"
	runner  = "conformance/cmd/bothy-conformance"
)

// A build is a release, or today's code.
type build struct {
	name string
	// dir holds a release's source, and its commands in bin/.
	dir string
}

var today = build{name: "today"}

func (b build) String() string { return b.name }

func (b build) source(t *testing.T) string {
	if b == today {
		return testkit.Root(t)
	}
	return b.dir
}

func (b build) binary(t *testing.T, pkg string) string {
	if b == today {
		return testkit.Binary(t, pkg)
	}
	return filepath.Join(b.dir, "bin", path.Base(pkg))
}

// eachRelease runs test once for each release, side by side.
func eachRelease(t *testing.T, test func(t *testing.T, old build)) {
	t.Parallel()
	for _, commit := range releases {
		t.Run(commit, func(t *testing.T) {
			t.Parallel()
			test(t, release(t, commit))
		})
	}
}

// buildRelease gives the folder $2 its name only when all is built, so an interrupted run leaves no broken cache.
const buildRelease = `
commit=$1 dir=$2; shift 2
mkdir -p "${dir%/*}"
draft=$(mktemp -d "$dir.XXXXXX")
trap 'rm -rf "$draft"' EXIT
git archive "$commit" | tar -x -C "$draft"
go build -C "$draft" -buildvcs=false -o bin/ "${@/#/./}"
mv -T "$draft" "$dir" || [ -d "$dir" ]
`

var building sync.Mutex

// release returns a release from the cache, which it fills on first use.
func release(t *testing.T, commit string) build {
	root := testkit.Root(t)
	id, err := exec.Command("git", "-C", root, "rev-parse", "--verify", commit+"^{commit}").CombinedOutput()
	if err != nil {
		testkit.Skip(t, "git cannot find the release "+commit+" ("+strings.TrimSpace(string(id))+")", "git fetch --unshallow, in a clone of the repository")
	}
	full := strings.TrimSpace(string(id))
	b := build{commit, filepath.Join(root, ".cache", "compat", full)}
	building.Lock()
	defer building.Unlock()
	if _, err := os.Stat(b.dir); err != nil {
		run(t, root, "bash", "-euo", "pipefail", "-c", buildRelease, "bash", full, b.dir, cli, server, host, adapter, runner)
	}
	return b
}

// run runs a command in dir, and returns its standard output.
func run(t *testing.T, dir string, command ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), command[0], command[1:]...)
	cmd.Dir = dir
	return output(t, cmd)
}

// output returns the standard output of a command that must succeed.
func output(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	var stderr strings.Builder
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", cmd, err, out, &stderr)
	}
	return string(out)
}

var check = testkit.Check
