//go:build compat && linux

package compat

import (
	"strings"

	"bothy.example/terminal/internal/testkit"
)

// useLimits sets the host up for long jobs where the server can, and names a session. The mix's own
// command line has to work with that, and today's has to say what truly applies.
func (s *site) useLimits() {
	owner := s.cli
	asToday := func(args ...string) string {
		s.cli = today
		defer func() { s.cli = owner }()
		out, _ := s.command(args...).CombinedOutput()
		return string(out)
	}
	set, renamed, limits := "idle 7d", "is named night", "7d without input or output, 7d detached, 30d in all"
	switch {
	case s.server != today:
		set, renamed, limits = "no limits for single hosts", "has no names for sessions", "30m without input, 15m detached, 12h in all"
	case s.host != today:
		set, limits = "knows no limits of its own", "30m without input, 15m detached, 30d in all"
	}
	expect := func(got, want string) {
		s.t.Helper()
		if !strings.Contains(strings.Join(strings.Fields(got), " "), want) {
			s.t.Errorf("%q is missing from %q", want, got)
		}
	}
	expect(asToday("hosts", "limits", "lab", "--long-jobs"), set)
	term := s.shell()
	expect(asToday("sessions", "rename", "lab", "night"), renamed)
	expect(s.bothy("sessions"), "active")
	if owner == today {
		testkit.Eventually(s.t, "the limits "+limits, func() bool {
			term.Type("~?")
			term.Expect("type the character itself")
			return strings.Contains(term.Screen.String(), limits)
		})
	}
	term.Type("~d")
	s.expectExit(term, 0)
	term = s.terminal("attach")
	term.Expect(`\$ `)
	term.Type("exit 3\r")
	s.expectExit(term, 3)
}
