//go:build linux

package scenarios

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/cucumber/godog"

	"bothy.example/terminal/conformance/instance"
	"bothy.example/terminal/internal/testkit"
)

func init() { register(commandLineSteps, "TM-T14", "TM-T18") }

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

func commandLineSteps(sc *godog.ScenarioContext, w *world) {
	c := part[theCommandLine](w)
	sc.Step(`^an owner's command line, and a host$`, func() { c.host = w.instance().AddHost(instance.HostOptions{}) })
	sc.Step(`^the command line has a shell, opened with "(.*)"$`, func(flags string) { w.openInTerminal(flags).Expect(shellPrompt) })
	sc.Step(`^the shell prints "(.*)" (at once|byte by byte)$`, func(sequence, how string) {
		// From a file, so that the echo of the command does not hold the text.
		file := filepath.Join(w.T.TempDir(), "hostile")
		w.check(os.WriteFile(file, []byte(strings.NewReplacer(`\033`, "\x1b", `\007`, "\a").Replace(sequence)), 0o600))
		command := "cat '" + file + "'"
		if how == "byte by byte" {
			command = "for i in $(seq 40); do dd bs=1 count=1 status=none; sleep .005; done <'" + file + "'"
		}
		c.terminal.Type(command + "; echo printed-$?\r")
		c.terminal.Expect(`printed-0`)
	})
	sc.Step(`^the terminal was (not )?sent "(.*)"$`, func(not, text string) {
		if screen := c.terminal.Screen.String(); strings.Contains(screen, text) != (not == "") {
			w.T.Fatalf("the terminal got %q", screen)
		}
	})
}
