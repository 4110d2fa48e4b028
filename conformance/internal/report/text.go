// Package report writes a run as text, JSON, JUnit XML and HTML. Whatever came
// from the adapter stays text in each.
package report

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

	"bothy.example/terminal/conformance/internal/suite"
	"bothy.example/terminal/spec"
)

// detailed is how many failures the text shows in full. One fault often fails many cases.
const detailed = 8

// Text writes the report for a terminal. With all, no failure is shortened to its name.
func Text(w io.Writer, r *suite.Report, all bool) {
	for _, level := range []spec.Level{spec.Base, spec.Hardened} {
		failures(w, r, level, all)
	}
	skips(w, r)
	for _, result := range r.Cases {
		if result.Known && result.Status == suite.Passed {
			fmt.Fprintf(w, "PASS  %s, though it is listed as known to fail\n", result.Name)
		}
	}
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintf(table, "\n%s\n\n", title(r))
	for _, g := range groups(r) {
		fmt.Fprintf(table, "  %s\t%s\t%s\n", map[bool]string{true: "ok", false: "NOT OK"}[g.Tally.Clean()], g.Name, g.Tally)
	}
	fmt.Fprintf(table, "\nbase:\t%s\nhardened:\t%s\n", r.At(spec.Base), r.At(spec.Hardened))
	table.Flush()
	fmt.Fprintf(w, "%s (%.1f s)\n", Printable(r.Verdict()), r.Seconds)
}

func title(r *suite.Report) string {
	return Printable(strings.TrimSpace(r.Adapter.Variant+" "+r.Adapter.Role) + ": " + r.Adapter.Name)
}

func failures(w io.Writer, r *suite.Report, level spec.Level, all bool) {
	shown := 0
	for _, result := range r.Cases {
		if result.Status != suite.Failed || result.Level != level {
			continue
		}
		label := "FAIL  " + result.Name
		if level == spec.Hardened {
			label += " (hardened)"
		}
		switch {
		case result.Known && !all:
			fmt.Fprintf(w, "%s (known)\n", label)
		case shown < detailed || all:
			shown++
			fmt.Fprintf(w, "%s\n      %s\n\n", label, strings.ReplaceAll(details(result), "\n", "\n      "))
		default:
			fmt.Fprintln(w, label)
		}
	}
}

func skips(w io.Writer, r *suite.Report) {
	names := map[string][]string{}
	for _, result := range r.Cases {
		if result.Status == suite.Skipped {
			names[result.Skip] = append(names[result.Skip], result.Name)
		}
	}
	for _, why := range slices.Sorted(maps.Keys(names)) {
		more := ""
		if n := len(names[why]) - 1; n > 0 {
			more = fmt.Sprintf(" and %d more", n)
		}
		fmt.Fprintf(w, "SKIP  %s%s: %s\n", names[why][0], more, why)
	}
}

// details explains a failure, in lines that are safe to print.
func details(result *suite.Result) string {
	f := result.Failure
	rule, _ := spec.Lookup(f.Requirement)
	var text strings.Builder
	field := func(name string, lines ...string) {
		for _, line := range lines {
			if line != "" {
				fmt.Fprintf(&text, "%-10s%s\n", name, Printable(line))
				name = ""
			}
		}
	}
	field("case", result.About)
	field(f.Requirement, wrap(rule.Text+" (spec/"+rule.File+")", 100)...)
	field("expected", f.Expected)
	field("actual", f.Actual)
	field("hint", strings.Split(f.Hint, "\n")...)
	field("wire", result.Wire...)
	field("stderr", result.Log...)
	field("rerun", result.Rerun)
	return strings.TrimSuffix(text.String(), "\n")
}

func wrap(text string, width int) (lines []string) {
	for _, word := range strings.Fields(text) {
		if last := len(lines) - 1; last >= 0 && len(lines[last])+1+len(word) <= width {
			lines[last] += " " + word
		} else {
			lines = append(lines, word)
		}
	}
	return lines
}

// Printable escapes whatever a terminal would act on.
func Printable(text string) string {
	var safe strings.Builder
	for _, r := range text {
		if strconv.IsPrint(r) {
			safe.WriteRune(r)
		} else {
			safe.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return safe.String()
}

type group struct {
	Name  string
	Tally suite.Tally
	Cases []*suite.Result
}

func groups(r *suite.Report) (all []*group) {
	byName := map[string]*group{}
	for _, result := range r.Cases {
		name := result.Group()
		if byName[name] == nil {
			byName[name] = &group{Name: name, Tally: r.Count(func(other *suite.Result) bool { return other.Group() == name })}
			all = append(all, byName[name])
		}
		byName[name].Cases = append(byName[name].Cases, result)
	}
	return all
}
