package frame

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
)

var fact = regexp.MustCompile(`^(TERM|COLORTERM|LANG|LC_(ALL|COLLATE|CTYPE|MESSAGES|MONETARY|NUMERIC|TIME))=[A-Za-z0-9][A-Za-z0-9_.+@-]{0,63}\n$`)

// Facts returns the facts in the body of a terminal frame, each as NAME=value (TRM-2).
func Facts(body []byte) []string {
	var facts []string
	for line := range bytes.Lines(body) {
		name := string(line[:bytes.IndexByte(line, '=')+1])
		if fact.Match(line) && !slices.ContainsFunc(facts, func(f string) bool { return strings.HasPrefix(f, name) }) {
			facts = append(facts, string(line[:len(line)-1]))
		}
	}
	return facts
}

// Describe returns the terminal frame for an environment such as [os.Environ]
// gives. Only facts go into it. If there is none, there is no frame.
func Describe(environment []string) (f Frame, ok bool) {
	f.Type = Terminal
	for _, entry := range environment {
		if line := entry + "\n"; fact.MatchString(line) && len(f.Data)+len(line) <= MaxTerminal {
			f.Data = append(f.Data, line...)
		}
	}
	return f, f.Data != nil
}
