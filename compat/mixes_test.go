//go:build compat && linux

package compat

import (
	"strconv"
	"strings"
	"testing"
	"time"
)

// uses run in every mix, in turn. An extension of the wire adds one, and reads
// from the site's mix whether it must be in force or must stay unused.
var uses = []func(*site){
	(*site).useShell,
	(*site).useReattach,
	(*site).useScreen,
	(*site).useLongOutput,
	(*site).useCutLink,
	(*site).useLimits,
	(*site).useCommands,
	(*site).useLockedHost,
	(*site).useLock,
}

func TestMixes(t *testing.T) {
	eachRelease(t, func(t *testing.T, old build) {
		for _, m := range []mix{
			{old, today, today}, {today, old, today}, {today, today, old},
			{today, old, old}, {old, today, old}, {old, old, today},
			{today, today, today},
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

// useScreen attaches to text that was overwritten. Where all three speak screen only the result
// is replayed, and elsewhere the program's bytes.
func (s *site) useScreen() {
	term := s.shell()
	term.Type(`printf 'old %d\rnew %d\n' 41 42` + "\r")
	term.Expect("new 42")
	term.Type("~d")
	s.expectExit(term, 0)
	term = s.terminal("attach")
	term.Expect("new 42")
	if screen := term.Screen.String(); strings.Contains(screen, "old 41\rnew 42") == (s.mix == mix{today, today, today}) {
		s.t.Errorf("the replay is of the wrong kind: %q", screen)
	}
	term.Type("~.")
	s.expectExit(term, 0)
}

// useCutLink breaks every connection of device and host. The shell has to come back by itself: where
// all three speak resume with nothing lost or repainted, and elsewhere with a replay, as in the release.
func (s *site) useCutLink() {
	const keys = "echo after $kept\r"
	term := s.shell()
	term.Type("kept=$((6*7)); echo before $kept\r")
	term.Expect(`before 42\r\n[^$]*\$ `)
	s.network.Cut()
	resumes := s.mix == mix{today, today, today}
	if !resumes {
		term.Expect("before 42")
	}
	if !resumes && s.cli == today { // RES-17
		term.Expect("Input may")
	}
	term.Type(keys)
	if term.Expect("after 42|Ctrl-G y")[0] != "after 42" {
		time.Sleep(500 * time.Millisecond) // an answer follows a pause
		term.Type("\ay")
		term.Expect("after 42")
	}
	if screen := term.Screen.String(); resumes && (strings.Count(screen, "before 42") != 1 || strings.Contains(screen, "Input may")) {
		s.t.Errorf("the session did not resume: %q", screen)
	}
	term.Type("exit 5\r")
	s.expectExit(term, 5)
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
