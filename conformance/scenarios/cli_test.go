//go:build linux

package scenarios

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"bothy.example/terminal/conformance/instance"
	"bothy.example/terminal/internal/testkit"
)

// theCommandLine is the real bothy command on a device of the first owner.
type theCommandLine struct {
	dir      string
	host     *instance.Host
	terminal *testkit.Terminal
}

const shellPrompt = `\$ $`

// bothy returns a command of the owner's device, which it enrols on first use.
func (w *world) bothy(args ...string) *exec.Cmd {
	c := part[theCommandLine](w)
	if c.dir == "" {
		c.dir = w.T.TempDir()
		w.check(os.WriteFile(filepath.Join(c.dir, "passphrase"), []byte("correct horse"), 0o600))
		if out, err := w.bothy("enrol", w.instance().Invite(w.instance().Owner().ID).URL).CombinedOutput(); err != nil {
			w.T.Fatalf("bothy enrol: %v\n%s", err, out)
		}
	}
	cmd := exec.Command(testkit.Binary(w.T, "reference/cmd/bothy"), args...)
	cmd.Env = append(os.Environ(), "BOTHY_HOME="+c.dir, "BOTHY_PASSPHRASE_FILE="+filepath.Join(c.dir, "passphrase"))
	return cmd
}

// openInTerminal runs bothy open under a PTY.
func (w *world) openInTerminal(flags string) *testkit.Terminal {
	c := part[theCommandLine](w)
	c.terminal = testkit.StartInTerminal(w.T, w.bothy(append([]string{"open", c.host.ID.String()}, strings.Fields(flags)...)...), 200, 50)
	return c.terminal
}
