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

	"bothy.example/terminal/conformance/internal/adapter"
	"bothy.example/terminal/conformance/internal/suite"
	"bothy.example/terminal/spec"
)

// Text writes the report for a terminal, the failures last, where the eye is. With all, each is shown in full.
func Text(w io.Writer, r *suite.Report, all bool) {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintf(table, "%s\n\n", title(r))
	for _, g := range groups(r) {
		fmt.Fprintf(table, "  %s\t%s\t%s\n", g.mark(), g.Name, g.Tally)
	}
	fmt.Fprintln(table)
	table.Flush()
	failures(w, r, all)
	skips(w, r)
	for _, result := range r.Cases {
		if result.Known && result.Status == suite.Passed {
			fmt.Fprintf(w, "PASS  %s, though it is listed as known to fail\n", result.Name)
		}
	}
	fmt.Fprintf(w, "base:      %s\nhardened:  %s\n", r.At(spec.Base), r.At(spec.Hardened))
	for _, name := range r.Extensions() {
		fmt.Fprintf(w, "%-10s %s\n", name+":", r.In(name))
	}
	if r.NotRun != nil {
		fmt.Fprintln(w, notRun(r))
	}
	for _, line := range notChecked(r) {
		fmt.Fprintln(w, line)
	}
	fmt.Fprintf(w, "%s (%.1f s)\n", Printable(r.Verdict()), r.Seconds)
}

func title(r *suite.Report) string {
	return Printable(strings.TrimSpace(r.Adapter.Variant+" "+r.Adapter.Role) + ": " + r.Adapter.Name)
}

func notRun(r *suite.Report) string {
	return "not run:   the extensions that the adapter does not name: " + strings.Join(r.NotRun, ", ")
}

// notChecked has a line for each feature that the adapter lacks.
func notChecked(r *suite.Report) (lines []string) {
	for _, feature := range r.Lacking() {
		why := "the adapter does not name the feature " + feature
		switch feature {
		case adapter.Stderr:
			why = "the runner cannot read the log of an adapter that dials it"
		case adapter.Timers:
			why += ", or dials the runner and --timers is not given"
		}
		lines = append(lines, fmt.Sprintf("not checked: %s: %s", andMore(r.NotChecked[feature]), why))
	}
	return lines
}

func andMore(names []string) string {
	if len(names) == 1 {
		return names[0]
	}
	return fmt.Sprintf("%s and %d more", names[0], len(names)-1)
}

func skips(w io.Writer, r *suite.Report) {
	names := map[string][]string{}
	for _, result := range r.Cases {
		if result.Status == suite.Skipped {
			names[result.Skip] = append(names[result.Skip], result.Name)
		}
	}
	for _, why := range slices.Sorted(maps.Keys(names)) {
		fmt.Fprintf(w, "SKIP  %s: %s\n", andMore(names[why]), why)
	}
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

func (g *group) mark() string {
	switch {
	case g.Tally.Failed > 0:
		return "FAIL"
	case g.Tally.Skipped > 0:
		return "SKIP"
	}
	return "ok"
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
