//go:build linux

package scenarios

import (
	"strings"

	"bothy.example/terminal/internal/testkit"
)

func init() {
	register(commandLinePinningSteps, "TM-T18")
	register(browserPinningSteps, "TM-T18", "LOCK")
}

func commandLinePinningSteps(sc stepper, w *world) {
	c := part[theCommandLine](w)
	var pinned string
	sc.Step(`^an owner's command line, and a host$`, func() { c.host = w.plainHost() })
	sc.Step(`^the command line has used the host$`, func() {
		w.openInTerminal("").Expect(shellPrompt)
		if c.terminal.Type("exit\r"); c.terminal.ExitCode() != 0 {
			w.T.Fatal("the first session failed")
		}
		pinned = c.host.Fingerprint
	})
	sc.Step(`^the host is paired anew$`, func() { w.instance().Activate(c.host, w.instance().NewCode(c.host)) })
	sc.Step(`^the command line opens the host with "(.*)"$`, func(flags string) {
		w.openInTerminal(strings.NewReplacer("OLD", pinned, "NEW", strings.ToLower(c.host.Fingerprint)).Replace(flags))
	})
	sc.Step(`^it warns of the changed key with both fingerprints$`, func() {
		c.terminal.Expect(`(?s)KEY HAS CHANGED.*` + pinned + `.*` + c.host.Fingerprint)
	})
	sc.Step(`^the person types "(.*)"$`, func(answer string) {
		c.terminal.Expect(`Trust the new key\?`)
		if len(w.instance().Audit("terminal.open")) != 1 {
			w.T.Fatal("a session was asked for before the person had answered")
		}
		c.terminal.Type(answer + "\r")
	})
	sc.Step(`^the person is not asked$`, func() {
		testkit.Eventually(w.T, "an outcome", func() bool { return c.terminal.Exited() || strings.HasSuffix(c.terminal.Screen.String(), "$ ") })
		if strings.Contains(c.terminal.Screen.String(), "Trust the new key") {
			w.T.Fatal("the person was asked")
		}
	})
	sc.Step(`^the command line shows a prompt$`, func() { c.terminal.Expect(shellPrompt) })
	sc.Step(`^the command line opens nothing$`, func() {
		if code, openings := c.terminal.ExitCode(), len(w.instance().Audit("terminal.open")); code != 255 || openings != 1 {
			w.T.Fatalf("exit code %d, and %d openings with the first", code, openings)
		}
	})
	sc.Step(`^the next opening (gives no warning|warns again)$`, func(outcome string) {
		if warned := w.openInTerminal("").Expect(`KEY HAS CHANGED|` + shellPrompt)[0] != "$ "; warned != (outcome == "warns again") {
			w.T.Fatalf("warned: %v", warned)
		}
	})
}

func browserPinningSteps(sc stepper, w *world) {
	b := part[theBrowser](w)
	var pinned string
	sc.Step(`^the browser's host is paired anew$`, func() {
		pinned = b.host.Fingerprint
		w.instance().Activate(b.host, w.instance().NewCode(b.host))
	})
	sc.Step(`^the console is loaded again$`, func() {
		b.Press("Hosts")
		b.Do(`await page.reload()`)
	})
	sc.Step(`^the page warns of the changed key with both fingerprints$`, func() { b.See("The host's key has changed", pinned, b.host.Fingerprint) })
	sc.Step(`^the person types the start of the (old|new) fingerprint, in lower case$`, func(which string) {
		b.Fill("First 8", " "+strings.ToLower(strings.ReplaceAll(map[string]string{"old": pinned, "new": b.host.Fingerprint}[which][:9], "-", " - ")))
	})
}
