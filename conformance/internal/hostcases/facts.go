package hostcases

import (
	"path/filepath"
	"slices"
	"strings"

	"bothy.example/terminal/conformance/internal/suite"
	"bothy.example/terminal/conformance/peer"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/frame"
)

const factsCase = "terminal/facts"

// described opens a session with a terminal frame of these lines, or with none.
func (r *run) described(lines ...string) *session {
	a, flow := r.agree(r.newOpen(), protocol.ExtTerminal, protocol.ExtTerminal)
	if lines == nil {
		return r.begin(a, flow)
	}
	return r.begin(a, flow, peer.Terminal(strings.Join(lines, "")))
}

func (s *session) variable(name string) string {
	env := s.program.first.Env
	if at := slices.IndexFunc(env, func(entry string) bool { return strings.HasPrefix(entry, name+"=") }); at >= 0 {
		return env[at]
	}
	return "no " + name
}

func (s *session) expectFacts(lines ...string) *session {
	for _, line := range lines {
		name, _, _ := strings.Cut(line, "=")
		peer.Equal(s.r.Script, s.r.Rule, "in the program's environment", strings.TrimSpace(line), s.variable(name))
	}
	return s
}

// withoutEffect fails unless the program gets what it would get without these lines.
func withoutEffect(lines ...string) func(*run) {
	return func(r *run) {
		usual, s := r.described(), r.described(lines...)
		for _, line := range lines {
			name, _, _ := strings.Cut(line, "=")
			peer.Equal(r.Script, r.Rule, "in the program's environment", usual.variable(name), s.variable(name))
		}
	}
}

// everyHostsFacts has locales that are always installed, and a terminal type if the usual folders have it.
func everyHostsFacts() []string {
	facts := []string{"COLORTERM=24bit\n", "LANG=POSIX\n", "LC_ALL=C\n", "LC_COLLATE=C\n", "LC_CTYPE=POSIX\n",
		"LC_MESSAGES=C\n", "LC_MONETARY=POSIX\n", "LC_NUMERIC=C\n", "LC_TIME=POSIX\n"}
	for _, folder := range []string{"/lib/terminfo", "/usr/share/terminfo"} {
		if found, _ := filepath.Glob(folder + "/*/vt100"); found != nil { // the pattern is valid
			return append(facts, "TERM=vt100\n")
		}
	}
	return facts
}

func factCases() []suite.Case {
	withResume := live("terminal/with-resume", "TRM-1 TRM-3", "the facts are taken between resume and start", func(r *run) {
		a, flow := r.agree(r.newOpen(), "terminal,resume", "resume,terminal")
		r.begin(a, flow, opened.Resume(ample), peer.Terminal("COLORTERM=24bit\n")).expectFacts("COLORTERM=24bit").exchange()
	})
	withResume.Also = protocol.ExtResume
	cases := []suite.Case{
		live(factsCase, "TRM-3 TRM-1 EXT-3", "the facts that the host has are in the program's environment", func(r *run) {
			r.described(everyHostsFacts()...).expectFacts(everyHostsFacts()...).exchange()
		}),
		withResume.TwinOf(factsCase),
		live("terminal/fallback", "TRM-3", "a terminal type and a locale that the host lacks give way to its own",
			withoutEffect("TERM=no-such-terminal\n", "LANG=zz_ZZ.UTF-8\n", "LC_TIME=zz_ZZ\n", "LC_ALL=zz_ZZ\n", "LC_CTYPE=zz_ZZ\n")).TwinOf(factsCase),
		live("terminal/no-facts", "TRM-2", "other names, values with a slash or a space, and a line with no end are ignored",
			withoutEffect("EDITOR=ed\n", "LC_PAPER=C\n", "TERM=../v/vt100\n", "COLORTERM=two words\n", "LC_TIME=POSIX")).TwinOf(factsCase),
		live("terminal/first-counts", "TRM-2 TRM-1", "of two facts with one name the first counts, in a frame of 1,024 bytes", func(r *run) {
			const two = "COLORTERM=first\nCOLORTERM=second\n"
			r.described(strings.Repeat("\n", frame.MaxTerminal-len(two)), two).expectFacts("COLORTERM=first")
		}).TwinOf(factsCase),
		live("terminal/own-facts", "TRM-3", "the facts of one session do not reach the next", func(r *run) {
			usual := r.described().variable("COLORTERM")
			r.described("COLORTERM=earlier\n")
			peer.Equal(r.Script, r.Rule, "in the program's environment", usual, r.described().variable("COLORTERM"))
		}).TwinOf(factsCase),
		live("terminal/on-attach", "TRM-1", "the facts of an attach are accepted", func(r *run) {
			s := r.described().cut()
			s.Attachment, s.flow = r.agree(s.newAttach(), protocol.ExtTerminal, protocol.ExtTerminal)
			s.flow.Send(peer.Terminal("COLORTERM=24bit\n"), peer.Start(80, 24))
			s.expectReplay("").exchange()
		}).TwinOf(factsCase),
		live("terminal/after-start", "TRM-1 ADM-22", "a terminal frame after start is refused", func(r *run) {
			s := r.described()
			s.flow.Send(peer.Terminal("TERM=dumb\n"), peer.Data("never"))
			s.expectRefused()
		}).TwinOf(factsCase),
	}
	dumb := peer.Terminal("TERM=dumb\n")
	for _, bad := range []struct {
		name, requirement, about string
		offer                    protocol.Extensions
		frames                   [][]byte
	}{
		{"twice", "TRM-1", "a second terminal frame", protocol.ExtTerminal, [][]byte{dumb, dumb}},
		{"empty", "TRM-1", "an empty terminal frame", protocol.ExtTerminal, [][]byte{peer.Terminal("")}},
		{"too-long", "TRM-1", "a terminal frame of 1,025 bytes", protocol.ExtTerminal, [][]byte{peer.Terminal(strings.Repeat("\n", frame.MaxTerminal+1))}},
		{"not-in-force", "EXT-7", "a terminal frame without the offer", "", [][]byte{dumb}},
	} {
		cases = append(cases, live("terminal/"+bad.name, bad.requirement+" ADM-22", bad.about+" is refused, and gets no PTY", func(r *run) {
			a, flow := r.agree(r.newOpen(), bad.offer, bad.offer)
			flow.Send(append(bad.frames, peer.Start(80, 24))...)
			r.expectRefused(a, flow, nil)
		}).In(protocol.ExtTerminal).TwinOf(factsCase))
	}
	return cases
}
