//go:build compat && linux

package compat

import (
	"strconv"
	"strings"
	"testing"
)

// uses run in every mix, in turn. An extension of the wire adds one, and reads
// from the site's mix whether it must be in force or must stay unused.
var uses = []func(*site){
	(*site).useShell,
	(*site).useReattach,
	(*site).useLongOutput,
}

func TestMixes(t *testing.T) {
	eachRelease(t, func(t *testing.T, old build) {
		for _, m := range []mix{
			{old, today, today}, {today, old, today}, {today, today, old},
			{today, old, old}, {old, today, old}, {old, old, today},
		} {
			t.Run(m.String(), func(t *testing.T) {
				t.Parallel()
				s := newSite(t, m, "")
				for _, use := range uses {
					use(s)
				}
			})
		}
	})
}

// useShell shows that keys, output, a new size and the exit code all arrive, and in the right account.
func (s *site) useShell() {
	term := s.shell()
	term.Type("echo I am $(" + s.machine.whoami() + ") at $(stty size)\r")
	term.Expect("I am " + sessionUser + " at 30 100")
	term.Resize(90, 20)
	term.Type("until [ \"$(stty size)\" = '20 90' ]; do sleep 0.05; done; exit 7\r")
	s.expectExit(term, 7)
}

// useReattach detaches, comes back to the same shell and its screen, and closes.
func (s *site) useReattach() {
	term := s.shell()
	term.Type("kept=$((6*7)); echo before $kept\r")
	term.Expect("before 42")
	term.Type("~d")
	s.expectExit(term, 0)
	term = s.terminal("attach")
	term.Expect("before 42")
	term.Type("echo after $kept\r")
	term.Expect("after 42")
	term.Type("~.")
	s.expectExit(term, 0)
}

// useLongOutput takes more than a frame or a socket's buffer holds.
func (s *site) useLongOutput() {
	const lines = 200_000
	var want strings.Builder
	for n := 1; n <= lines; n++ {
		want.WriteString(strconv.Itoa(n) + "\r\n")
	}
	cmd := s.command("open", "lab")
	cmd.Stdin = strings.NewReader("seq " + strconv.Itoa(lines) + "; exit\n")
	if got := output(s.t, cmd); !strings.Contains(got, want.String()) {
		s.t.Errorf("%d bytes of output arrived, and the %d that were sent are not whole among them", len(got), want.Len())
	}
}
