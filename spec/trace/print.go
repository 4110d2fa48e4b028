package main

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
)

// columns are the kinds that the table shows.
var columns = []string{"invariant", "vector", "case", "scenario", "go", "ts", "dart", "code"}

func (m *matrix) printTable(w io.Writer) {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintf(table, "rule\troles\tlevel\t%s\tverdict\n", strings.Join(columns, "\t"))
	for _, r := range m.rows {
		fmt.Fprintf(table, "%s\t%s\t%s\t", r.ID, r.roles(), r.Level)
		for _, column := range columns {
			fmt.Fprintf(table, "%s\t", r.count(column))
		}
		fmt.Fprintln(table, r.verdict())
	}
	table.Flush()
	fmt.Fprintln(w)
}

func (m *matrix) printSummary(w io.Writer) {
	var tested, excused, gaps, optional int
	for _, r := range m.rows {
		switch {
		case r.tested():
			tested++
		case r.gap():
			gaps++
		case r.Untested != "":
			excused++
		default:
			optional++
		}
	}
	fmt.Fprintf(w, "%d requirements: %d tested, %d untested for a stated reason, %d optional and untested, %d missing a test\n",
		len(m.rows), tested, excused, optional, gaps)
}

func (r row) roles() string {
	var names []string
	for _, role := range r.Roles {
		names = append(names, string(role))
	}
	return strings.Join(names, ",")
}

func (r row) citedBy(column string) []citation {
	return slices.DeleteFunc(slices.Clone(r.citations), func(c citation) bool { return c.kind.name != column })
}

func (r row) count(column string) string {
	n := len(r.citedBy(column))
	if n == 0 {
		return "."
	}
	return strconv.Itoa(n)
}

func (r row) verdict() string {
	switch {
	case r.tested():
		return "tested"
	case r.gap():
		return "MISSING"
	case r.Untested != "":
		return "untested: " + r.Untested
	}
	return "optional"
}
