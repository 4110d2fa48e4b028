package report

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"bothy.example/terminal/conformance/internal/suite"
	"bothy.example/terminal/spec"
)

const (
	detailed = 3 // causes that the text shows in full
	named    = 4 // cases of one group that it names, before it only counts them
)

// A cause is a failure, followed by those that probably come of the same fault:
// they have its hint, or lie in a group that it has reached.
type cause []*suite.Result

func (c cause) explains(result *suite.Result) bool {
	mistake := func(r *suite.Result) string { return r.Failure.Hint[strings.LastIndex(r.Failure.Hint, "\n")+1:] }
	return mistake(result) != "" && mistake(result) == mistake(c[0]) ||
		slices.ContainsFunc(c, func(earlier *suite.Result) bool { return earlier.Group() == result.Group() })
}

// others sums up the failures after the first.
func (c cause) others() string {
	var parts []string
	for _, g := range groups(&suite.Report{Cases: c[1:]}) {
		if len(g.Cases) > named {
			parts = append(parts, fmt.Sprintf("%d in %s", len(g.Cases), g.Name))
			continue
		}
		for _, result := range g.Cases {
			parts = append(parts, result.Name)
		}
	}
	return strings.Join(parts, ", ")
}

func failures(w io.Writer, r *suite.Report, all bool) {
	var causes []cause
	for _, level := range []spec.Level{spec.Base, spec.Hardened, spec.Extension} {
		for _, result := range r.Cases {
			if result.Status != suite.Failed || result.Level != level {
				continue
			}
			switch i := slices.IndexFunc(causes, func(c cause) bool { return c.explains(result) }); {
			case result.Known && !all:
				fmt.Fprintf(w, "%s (known)\n", heading(result))
			case i < 0 || all:
				causes = append(causes, cause{result})
			default:
				causes[i] = append(causes[i], result)
			}
		}
	}
	for i, c := range causes {
		var lines []string
		if i < detailed || all {
			lines = strings.Split(details(c[0]), "\n")
		} else {
			lines = field("rerun", c[0].Rerun)
		}
		if len(c) > 1 {
			lines = append(lines, field("also", wrap(c.others()+"; -v shows each")...)...)
		}
		fmt.Fprintf(w, "%s\n      %s\n\n", heading(c[0]), strings.Join(lines, "\n      "))
	}
}

func heading(result *suite.Result) string {
	if result.Level != spec.Base {
		return "FAIL  " + result.Name + " (" + result.Part() + ")"
	}
	return "FAIL  " + result.Name
}

// details explains a failure, in lines that are safe to print.
func details(result *suite.Result) string {
	f := result.Failure
	rule, _ := spec.Lookup(f.Requirement)
	return strings.Join(slices.Concat(
		field("case", result.About),
		field(f.Requirement, wrap(rule.Text+" (spec/"+rule.File+")")...),
		field("expected", f.Expected),
		field("actual", f.Actual),
		field("hint", strings.Split(f.Hint, "\n")...),
		field("wire", result.Wire...),
		field("stderr", result.Log...),
		field("rerun", result.Rerun),
	), "\n")
}

func field(name string, texts ...string) (lines []string) {
	for _, text := range texts {
		if text != "" {
			lines, name = append(lines, fmt.Sprintf("%-10s%s", name, Printable(text))), ""
		}
	}
	return lines
}

func wrap(text string) (lines []string) {
	const width = 100
	for _, word := range strings.Fields(text) {
		if last := len(lines) - 1; last >= 0 && len(lines[last])+1+len(word) <= width {
			lines[last] += " " + word
		} else {
			lines = append(lines, word)
		}
	}
	return lines
}
