//go:build linux

package scenarios

import (
	"net/http"
	"slices"
	"strings"

	"github.com/cucumber/godog"

	"bothy.example/terminal/conformance/instance"
	"bothy.example/terminal/internal/testkit"
	"bothy.example/terminal/reference/protocol/api"
)

func init() { register(pinningSteps, "TM-T18") }

func pinningSteps(sc *godog.ScenarioContext, w *world) {
	c := part[theCommandLine](w)
	var pinned string
	sc.Step(`^the command line has used the host$`, func() {
		w.openInTerminal("").Expect(shellPrompt)
		if c.terminal.Type("exit\r"); c.terminal.ExitCode() != 0 {
			w.T.Fatal("the first session failed")
		}
		pinned = c.host.Fingerprint
	})
	sc.Step(`^the host is paired anew$`, func() {
		path := "/hosts/" + c.host.ID.String() + "/pairing-code"
		w.instance().Activate(c.host, instance.Must[api.PairingCode](w.instance().Owner(), http.MethodPost, path, api.ReasonRequest{Reason: "test"}))
	})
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
	sc.Step(`^the audit shows (an|no) opening with pin_changed$`, func(how string) {
		rows := slices.DeleteFunc(w.instance().Audit("terminal.open"), func(row api.AuditEntry) bool {
			return !strings.Contains(string(row.Detail), `"pin_changed":true`)
		})
		if len(rows) != map[string]int{"an": 1, "no": 0}[how] {
			w.T.Fatalf("the audit has %d", len(rows))
		}
	})
	sc.Step(`^the next opening (gives no warning|warns again)$`, func(outcome string) {
		if warned := w.openInTerminal("").Expect(`KEY HAS CHANGED|` + shellPrompt)[0] != "$ "; warned != (outcome == "warns again") {
			w.T.Fatalf("warned: %v", warned)
		}
	})
}
