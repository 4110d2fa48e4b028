//go:build compat && linux

package compat

import (
	"strings"

	"bothy.example/terminal/internal/testkit"
)

// useCommands runs a command on pipes and on a PTY. A released host or server gives a clear
// refusal, no shell gets the command's input, and no session is left.
func (s *site) useCommands() {
	if s.cli != today {
		return
	}
	for _, kind := range []string{"exec", "open"} {
		cmd := s.command(kind, "lab", "--", `read -r line; echo "$line for $(`+s.machine.whoami()+`)" >/dev/stderr; exit 3`)
		cmd.Stdin = strings.NewReader("echo typed\n")
		got, _ := cmd.CombinedOutput()
		want, code := "echo typed for "+sessionUser, 3
		if s.server != today || s.host != today {
			want, code = "bothy: This host or its server does not run commands", 255
		}
		if !strings.Contains(string(got), want) || cmd.ProcessState.ExitCode() != code {
			s.t.Errorf("bothy %s ended with %d, and printed %q", kind, cmd.ProcessState.ExitCode(), got)
		}
		testkit.Eventually(s.t, "no session to be left", func() bool { return strings.TrimSpace(s.bothy("sessions", "--json")) == "[]" })
	}
}
