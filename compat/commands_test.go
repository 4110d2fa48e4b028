//go:build compat && linux

package compat

import (
	"os/exec"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// A help is what --help says of a command.
type help struct {
	names []string // its own and its aliases
	below []string
	flags map[string]flag
}

type flag struct {
	short      string
	takesValue bool
}

var (
	usageRow   = regexp.MustCompile(`(?m)^Usage:\n  (.+)`)
	aliasesRow = regexp.MustCompile(`(?m)^Aliases:\n  (.+)`)
	flagRow    = regexp.MustCompile(`(?m)^ +(?:(-\w), )?(--[\w-]+)( \S+)?`)
)

func readHelp(t *testing.T, program string, words []string) help {
	// An unknown command gives an error or its parent's help. Neither names it.
	out, _ := exec.Command(program, slices.Concat(words, []string{"--help"})...).Output()
	h, text := help{flags: map[string]flag{}}, string(out)
	if row := usageRow.FindStringSubmatch(text); row != nil {
		if usage := strings.Fields(row[1]); len(usage) > len(words) {
			h.names = []string{usage[len(words)]}
		}
	}
	if row := aliasesRow.FindStringSubmatch(text); row != nil {
		h.names = append(h.names, strings.Split(row[1], ", ")...)
	}
	_, flags, _ := strings.Cut(text, "\nFlags:\n")
	for _, row := range flagRow.FindAllStringSubmatch(flags, -1) {
		h.flags[row[2]] = flag{row[1], row[3] != ""}
	}
	if _, commands, found := strings.Cut(text, " [command]\n"); found {
		commands, _, _ = strings.Cut(commands, "\nFlags:\n")
		for section := range strings.SplitSeq(strings.TrimSpace(commands), "\n\n") {
			if title, rows, _ := strings.Cut(section, "\n"); title != "Aliases:" && title != "Examples:" {
				for row := range strings.Lines(rows) {
					h.below = append(h.below, strings.Fields(row)[0])
				}
			}
		}
	}
	return h
}

// takes reports whether a command parses a flag as f says. With --help in front, it runs nothing.
func takes(program string, words []string, name string, f flag) bool {
	out, err := exec.Command(program, slices.Concat(words, []string{"--help", name})...).CombinedOutput()
	if f.takesValue {
		return strings.Contains(string(out), "flag needs an argument")
	}
	return err == nil
}

func TestNoCommandOrFlagIsGone(t *testing.T) {
	eachRelease(t, func(t *testing.T, old build) {
		for _, pkg := range []string{cli, server, host, runner} {
			if n := compareCommands(t, old.binary(t, pkg), today.binary(t, pkg), nil); n < 5 {
				t.Errorf("only %d commands were found in the help of %s", n, pkg)
			}
		}
	})
}

// compareCommands compares a command and all below it, and returns their number.
func compareCommands(t *testing.T, old, now string, words []string) int {
	was, is := readHelp(t, old, words), readHelp(t, now, words)
	command := strings.Join(append([]string{path.Base(now)}, words...), " ")
	if len(was.names) == 0 || len(was.flags) == 0 {
		t.Fatalf("the release's help of %s cannot be read", command)
	}
	for _, name := range was.names {
		if !slices.Contains(is.names, name) {
			t.Errorf("%s no longer has the name %s", command, name)
			return 1
		}
	}
	for name, f := range was.flags {
		switch g, listed := is.flags[name]; {
		case !listed: // a deprecated flag works, and is left out of the help
			if !takes(now, words, name, f) || f.short != "" && !takes(now, words, f.short, f) {
				t.Errorf("%s no longer takes %s %s", command, name, f.short)
			}
		case g.takesValue != f.takesValue || f.short != "" && g.short != f.short:
			t.Errorf("%s %s was %+v, and is %+v", command, name, f, g)
		}
	}
	n := 1
	for _, name := range was.below {
		n += compareCommands(t, old, now, slices.Concat(words, []string{name}))
	}
	return n
}
