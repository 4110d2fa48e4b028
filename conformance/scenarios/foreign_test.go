//go:build linux

package scenarios

import (
	"errors"
	"strings"

	"bothy.example/terminal/conformance/instance"
	"bothy.example/terminal/internal/testkit"
)

func init() { register(foreignHostSteps, "TM-T26") }

func foreignHostSteps(sc stepper, w *world) {
	c := part[theCommandLine](w)
	shown := func(text string) bool { return strings.Contains(c.terminal.Screen.String(), text) }
	sc.Step(`^an owner's command line, and a host that is assigned to (\w+)$`, func(name string) {
		c.host = w.instance().AddHost(instance.HostOptions{Name: "lab", Assignee: w.instance().Person(name)})
	})
	sc.Step(`^the command line opens the host, asking for its passphrase$`, func() {
		c.terminal = testkit.StartInTerminal(w.T, w.bothy("open", "lab", "--passphrase-file="), 200, 50)
	})
	sc.Step(`^it names (\w+) first, and the owner types "(\w+)"$`, func(name, answer string) {
		if c.terminal.Expect(`(?s)assigned to ` + name + `.*yes/no`); shown("Passphrase") {
			w.T.Fatal("the step-up came before the warning")
		}
		c.terminal.Type(answer + "\r")
	})
	sc.Step(`^it gives no warning$`, func() {
		if testkit.Eventually(w.T, "the step-up", func() bool { return shown("Passphrase") }); shown("Warning") {
			w.T.Fatal("the assignee was warned")
		}
	})
	sc.Step(`^the command line's opening is never asked for$`, func() {
		if c.terminal.ExitCode() != 255 || shown("Passphrase") || len(w.instance().Audit("terminal.open")) > 0 {
			w.T.Fatal("the command line went on")
		}
	})
	sc.Step(`^the command line's opening is audited (with|without) foreign_assignee$`, func(with string) error {
		c.terminal.Expect("Passphrase")
		c.terminal.Type("correct horse\r")
		c.terminal.Expect(shellPrompt)
		rows := w.instance().Audit("terminal.open")
		return errors.Join(equal(len(rows), 1, "openings"), equal(len(flagged(rows, "foreign_assignee")) == 1, with == "with", "flagged"))
	})
}
