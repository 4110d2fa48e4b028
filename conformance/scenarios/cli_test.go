//go:build linux

package scenarios

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"bothy.example/terminal/conformance/instance"
	"bothy.example/terminal/internal/testkit"
	"bothy.example/terminal/reference/protocol/api"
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
		c.dir = w.enrol(w.instance().Invite(w.instance().Owner().ID))
	}
	return w.bothyIn(c.dir, args...)
}

// enrol returns the folder of a new device.
func (w *world) enrol(invitation api.Invitation) (dir string) {
	dir = w.T.TempDir()
	w.check(os.WriteFile(filepath.Join(dir, "passphrase"), []byte("correct horse"), 0o600))
	if out, err := w.bothyIn(dir, "enrol", invitation.URL).CombinedOutput(); err != nil {
		w.T.Fatalf("bothy enrol: %v\n%s", err, out)
	}
	return dir
}

func (w *world) bothyIn(dir string, args ...string) *exec.Cmd {
	cmd := exec.Command(testkit.Binary(w.T, "reference/cmd/bothy"), args...)
	cmd.Env = append(os.Environ(), "BOTHY_HOME="+dir, "BOTHY_PASSPHRASE_FILE="+filepath.Join(dir, "passphrase"))
	return cmd
}

// openInTerminal runs bothy open under a PTY.
func (w *world) openInTerminal(flags string) *testkit.Terminal {
	c := part[theCommandLine](w)
	c.terminal = testkit.StartInTerminal(w.T, w.bothy(append([]string{"open", c.host.ID.String()}, strings.Fields(flags)...)...), 200, 50)
	return c.terminal
}
