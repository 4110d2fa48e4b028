package scenarios

import (
	"fmt"
	"strings"
	"syscall"

	"bothy.example/terminal/internal/testkit"
	"bothy.example/terminal/reference/device"
	"bothy.example/terminal/reference/protocol/api"
)

func init() { register(outageSteps, "TM-T10", "TM-T16") }

const linesMeanwhile = 30000

func outageSteps(sc stepper, w *world) {
	h := theIsolatedHost(w)
	sc.Step(`^the server is stopped$`, func() { w.instance().Stop(syscall.SIGTERM) })
	sc.Step(`^the server is killed$`, func() { w.instance().Stop(syscall.SIGKILL) })
	sc.Step(`^the server is started$`, func() { // until it logs in, the host may still count as connected to the dead node
		w.instance().Start()
		testkit.Eventually(w.T, "the host's second login", func() bool { return strings.Count(h.Log.String(), "logged in") > 1 })
	})
	sc.Step(`^the host loses the network$`, func() {
		h.Gateway.Cut()
		testkit.Eventually(w.T, "the server to miss the host", func() bool { return !h.view().Connected })
	})
	sc.Step(`^the host's network returns$`, func() { h.Gateway.Mend() })
	sc.Step(`^bob's device loses the network$`, func() { h.sessions["bob"].drop() })
	sc.Step(`^bob's session is detached$`, func() { w.awaitSession(h.sessions["bob"].Session.ID, api.SessionDetached) })
	sc.Step(`^bob's terminal prints more than it can hold unread$`, func() { // so this ends only if the host reads on
		h.Sh(`{ echo MEANWHILE; seq "$2"; } >"/dev/$(ps -o tty= -p "$1" | tr -d ' ')"`, h.sessions["bob"].shell, fmt.Sprint(linesMeanwhile))
	})
	sc.Step(`^(\w+)'s session can be attached again$`, func(name string) error {
		s, err := h.attach(name)
		if err != nil {
			return err
		}
		s.shell, h.sessions[name] = h.sessions[name].shell, s
		return h.goesOn(name) // the replay is then over
	})
	sc.Step(`^the replay has what was printed before and during the outage$`, func() error {
		var lines strings.Builder
		for n := range linesMeanwhile {
			fmt.Fprint(&lines, n+1, "\r\n")
		}
		s := h.sessions["bob"]
		before, during, _ := strings.Cut(s.replay.String(), "MEANWHILE")
		if !strings.Contains(before, "BEGIN\r\nbob "+s.shell) || !strings.Contains(during+s.live.String(), lines.String()) {
			return fmt.Errorf("it has %q, and %d bytes after that", before, len(during))
		}
		return nil
	})
	sc.Step(`^bob's attach is refused with (.+)$`, func(want string) error {
		_, err := h.attach("bob")
		return equal(refusal(err), want, "the refusal")
	})
}

// attach waits for a host that is on its way back.
func (h *isolatedHost) attach(name string) (s *isolatedSession, err error) {
	testkit.Eventually(h.w.T, "the host to be available", func() bool {
		if !h.view().Connected {
			return false
		}
		s, err = h.connect(name, func(c *device.Client) (*device.Attachment, error) {
			return c.Attach(h.w.ctx, h.sessions[name].Session.ID, device.Options{Cols: 200, Rows: 24, StepUp: true})
		})
		return !device.IsProblem(err, api.CodeHostUnavailable)
	})
	return s, err
}
