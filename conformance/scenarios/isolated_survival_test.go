package scenarios

import (
	"fmt"
	"strings"
	"time"

	"bothy.example/terminal/internal/testkit"
	"bothy.example/terminal/reference/protocol/api"
)

func init() { register(survivalSteps, "TM-T16") }

func survivalSteps(sc stepper, w *world) {
	h := theIsolatedHost(w)
	const kill, program = `pkill -KILL -u bothy-host -f 'bothy-host run'`, "/usr/local/bin/bothy-host"
	parkedBy := func(pgrep string) string {
		return h.Sh(`for pid in $(pgrep ` + pgrep + `); do ls -l /proc/$pid/fd 2>/dev/null || true; done | grep -c memfd:bothy-session || true`)
	}
	sc.Step(`^the service is killed with bob's helper$`, func() { h.mark(); h.Sh(kill + `; pkill -KILL -u bob -f 'pty-[h]elper'`) })
	sc.Step(`^the service is killed, and the next one held back$`, func() {
		h.mark()
		h.Sh(`chgrp bothy-host $1; chmod 701 $1; `+kill, program) // sessions still run it, as their reapers
		testkit.Eventually(w.T, "the server to miss the host", func() bool { return !h.view().Connected })
	})
	sc.Step(`^the next service may start$`, func() { h.Sh(`chgrp root $1; chmod 711 $1`, program); h.awaitLogin() })
	sc.Step(`^the service is killed again and again, until bob's stubborn children are gone$`, func() {
		for taken := 0; h.childrenRun(); taken++ {
			if h.Sh(kill); taken > 20 {
				w.T.Fatal("they outlive the limit")
			}
			testkit.Eventually(w.T, "the next service", func() bool { return strings.Count(h.Log.String(), "session taken over") > taken })
		}
	})
	sc.Step(`^an owner sets the host's detach limit to (\w+)$`, func(text string) {
		limit, err := time.ParseDuration(text)
		w.check(err)
		w.check(w.changeHost(h.id, "PUT /limits", api.HostLimitsRequest{Limits: api.ChosenLimits{DetachGraceMS: new(limit.Milliseconds())}, Reason: "test"}))
		w.check(h.openShell("alice").CloseSession()) // whose session.open comes behind the limits
		h.awaitNoProcess("alice")
	})
	sc.Step(`^bob's grant is revoked meanwhile$`, func() { w.revokeGrant(h.grant) })
	sc.Step(`^alice's shell is killed$`, func() { h.Sh(`kill -KILL "$1"`, h.sessions["alice"].shell); h.awaitNoProcess("alice") })
	sc.Step(`^alice's session is closed with the exit code (\d+)$`, func(code int) error {
		session := w.awaitSession(h.sessions["alice"].Session.ID, api.SessionClosed)
		if session.ExitCode == nil {
			return fmt.Errorf("it is closed as %s", session.CloseReason)
		}
		return equal(int(*session.ExitCode), code, "the exit code")
	})
	sc.Step(`^bob's terminal prints "(\w+)"$`, func(text string) {
		h.Sh(`echo "$2" >"/dev/$(ps -o tty= -p "$1" | tr -d ' ')"`, h.sessions["bob"].shell, text)
	})
	sc.Step(`^the replay has "(\w+)"$`, func(text string) error {
		s := h.sessions["bob"]
		before, _, found := strings.Cut(s.replay.String(), text)
		return equal(found && strings.Contains(before, "BEGIN\r\nbob "+s.shell), true, "the replay "+s.replay.String())
	})
	sc.Step(`^no process of bob's holds what is parked$`, func() error {
		return equal(parkedBy("-xf 'bothy-host supervise'")+" "+parkedBy("-u bob"), "1 0", "what supervise and bob hold")
	})
	sc.Step(`^nothing is parked$`, func() {
		testkit.Eventually(w.T, "the store to empty", func() bool { return parkedBy("-f bothy-host") == "0" })
	})
}
