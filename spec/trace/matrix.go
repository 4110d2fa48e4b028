package main

import (
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"bothy.example/terminal/spec"
)

// row is a requirement with all that cites it.
type row struct {
	spec.Requirement
	citations []citation
}

func (r row) tested() bool {
	return slices.ContainsFunc(r.citations, func(c citation) bool { return c.kind.proof })
}

func (r row) gap() bool { return r.Must && r.Untested == "" && !r.tested() }

type matrix struct {
	rows     []row
	dangling []citation
	parseErr error
}

func prefixOf(id string) string {
	prefix, _, _ := strings.Cut(id, "-")
	return prefix
}

func load(root fs.FS) (*matrix, error) {
	contents, err := fs.ReadFile(root, "spec/README.md")
	if err != nil {
		return nil, fmt.Errorf("run it in the root of the repository: %w", err)
	}
	chapters, err := fs.Sub(root, "spec")
	if err != nil {
		return nil, err
	}
	prefixes := map[string]bool{}
	for _, m := range listedPrefix.FindAllSubmatch(contents, -1) {
		prefixes[string(m[1])] = true
	}
	requirements, parseErr := spec.Parse(chapters)
	m := &matrix{parseErr: parseErr}
	index := map[string]int{}
	for i, r := range requirements {
		index[r.ID], prefixes[prefixOf(r.ID)] = i, true
		m.rows = append(m.rows, row{Requirement: r})
	}
	citations, err := scan(root, prefixes)
	for _, c := range citations {
		if i, ok := index[c.id]; ok {
			m.rows[i].citations = append(m.rows[i].citations, c)
		} else {
			m.dangling = append(m.dangling, c)
		}
	}
	return m, err
}

// filter keeps the rows that match one term of each group that has any: the
// names (prefixes and IDs), the roles and the levels.
func (m *matrix) filter(only string) error {
	groups := map[string][]string{}
	for _, term := range strings.FieldsFunc(strings.ToLower(only), func(r rune) bool { return r == ',' || r == ' ' }) {
		if !slices.ContainsFunc(m.rows, func(r row) bool { return r.matches(term) }) {
			return fmt.Errorf("no requirement has the prefix, ID, role or level %q", term)
		}
		groups[groupOf(term)] = append(groups[groupOf(term)], term)
	}
	for _, terms := range groups {
		m.rows = slices.DeleteFunc(m.rows, func(r row) bool { return !slices.ContainsFunc(terms, r.matches) })
	}
	if len(groups) == 0 {
		return nil
	}
	if len(m.rows) == 0 {
		return fmt.Errorf("no requirement matches all of %q", only)
	}
	m.dangling = slices.DeleteFunc(m.dangling, func(c citation) bool {
		return !slices.ContainsFunc(m.rows, func(r row) bool { return prefixOf(r.ID) == prefixOf(c.id) })
	})
	return nil
}

func groupOf(term string) string {
	switch term {
	case string(spec.Device), string(spec.Host), string(spec.Server):
		return "role"
	case string(spec.Base), string(spec.Hardened), string(spec.Extension):
		return "level"
	}
	return "name"
}

func (r row) matches(term string) bool {
	return strings.EqualFold(term, r.ID) || strings.EqualFold(term, prefixOf(r.ID)) ||
		r.Binds(spec.Role(term)) || r.Level == spec.Level(term)
}

// faults returns one line for each reason to fail, beginning with its place.
func (m *matrix) faults() []string {
	var all []string
	if m.parseErr != nil {
		for line := range strings.SplitSeq(m.parseErr.Error(), "\n") {
			all = append(all, "spec/"+line)
		}
	}
	for _, c := range m.dangling {
		all = append(all, fmt.Sprintf("%s: cites %s, which is no rule", c.place(), c.id))
	}
	for _, r := range m.rows {
		if r.gap() {
			all = append(all, fmt.Sprintf("spec/%s:%d: %s has no test and no reason: %.70s…", r.File, r.Line, r.ID, r.Text))
		}
	}
	return all
}
