package scenarios

import (
	"fmt"
	"strings"
	"syscall"

	"github.com/cucumber/godog"

	"bothy.example/terminal/internal/testkit"
	"bothy.example/terminal/reference/device"
	"bothy.example/terminal/reference/protocol/api"
)

func (e *ending) outageSteps(sc *godog.ScenarioContext) {
	sc.Step(`^the server is stopped$`, func() { e.w.instance().Stop(syscall.SIGTERM) })
	sc.Step(`^the server is killed$`, func() { e.w.instance().Stop(syscall.SIGKILL) })
	sc.Step(`^the server is started$`, func() { // until it logs in, the host may still count as connected to the dead node
		server := e.w.instance()
		server.Start()
		testkit.Eventually(e.w.T, "the host's second login", func() bool { return strings.Count(e.Log.String(), "logged in") > 1 })
	})
	sc.Step(`^the host loses the network$`, func() { e.Gateway.Cut(); e.awaitConnected(false) })
	sc.Step(`^the host's network returns$`, func() { e.Gateway.Mend() })
	sc.Step(`^bob's device loses the network$`, func() { e.dropDevice() })
	sc.Step(`^root restarts the host$`, func() { e.Restart() })
	sc.Step(`^the host's service is killed$`, func() { e.Sh(`kill -KILL $(ps -o pid= -u bothy-host)`) })
	sc.Step(`^bob's session is detached$`, func() {
		testkit.Eventually(e.w.T, "the session to be detached", func() bool { return e.session("bob").State == api.SessionDetached })
	})
	sc.Step(`^bob's terminal prints more than it can hold unread$`, func() { // so this ends only if the host reads on
		e.Sh(`{ echo MEANWHILE; seq 30000; } >"/dev/$(ps -o tty= -p "$1" | tr -d ' ')"`, e.shells["bob"].pid)
	})
	sc.Step(`^bob attaches again$`, func() error {
		a, err := e.attach()
		if err == nil {
			pid := e.shells["bob"].pid
			e.watch("bob", a).pid = pid
			e.run("bob", "true") // the replay is then over
		}
		return err
	})
	sc.Step(`^the replay has what was printed before and during the outage$`, func() error {
		before, during, _ := strings.Cut(e.shells["bob"].replay.String(), "MEANWHILE")
		if all := during + e.shells["bob"].live.String(); !strings.Contains(before, "BEGIN\r\nbob\r\nEND") || !strings.Contains(all, endingNumbers()) {
			return fmt.Errorf("it has %q, and %d bytes after that", before, len(during))
		}
		return nil
	})
	sc.Step(`^bob's attach is refused with (\w+)$`, func(code string) error {
		if _, err := e.attach(); !device.IsProblem(err, code) {
			return fmt.Errorf("it gave %v", err) //nolint:errorlint // it may be nil
		}
		return nil
	})
}

// attach waits for a host that is on its way back.
func (e *ending) attach() (a *device.Attachment, err error) {
	testkit.Eventually(e.w.T, "the host to be available", func() bool {
		if !e.view().Connected {
			return false
		}
		a, err = e.client("bob").Attach(e.w.ctx, e.shells["bob"].Session.ID, device.Options{Cols: 200, Rows: 24, StepUp: true})
		return !device.IsProblem(err, api.CodeHostUnavailable)
	})
	return a, err
}

func endingNumbers() string {
	var lines strings.Builder
	for n := range 30000 {
		fmt.Fprint(&lines, n+1, "\r\n")
	}
	return lines.String()
}
