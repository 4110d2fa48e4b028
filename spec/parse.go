package spec

import (
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"slices"
	"strings"

	"bothy.example/terminal/spec/internal/markdown"
)

var (
	// opening is loose, so that a mistyped requirement is an error and not prose.
	opening  = regexp.MustCompile(`^(?:[-*] +)?\*\*[A-Z]{3}-\d`)
	heading  = regexp.MustCompile(`^\*\*([A-Z]{3}-[1-9]\d*)\*\* \(([a-z, ]+)(?:; (hardened|extension))?\) (.+)$`)
	untested = regexp.MustCompile(` \*Untested: ([^*]*[^* ])\*$`)
	keyword  = regexp.MustCompile(`\b(MUST|SHOULD|MAY)\b`)
	must     = regexp.MustCompile(`\bMUST\b`)
)

// Parse reads the requirements in the chapters of fsys, the files NN-name.md.
// It returns those that are well formed, and an error that names every fault.
func Parse(fsys fs.FS) ([]Requirement, error) {
	files, err := fs.Glob(fsys, "[0-9][0-9]-*.md")
	if err != nil {
		return nil, err
	}
	p := parser{seen: map[string]Requirement{}}
	for _, file := range files {
		text, err := fs.ReadFile(fsys, file)
		if err != nil {
			return nil, err
		}
		for _, para := range markdown.Paragraphs(string(text), opening.MatchString) {
			if err := p.add(file, para); err != nil {
				p.faults = append(p.faults, fmt.Errorf("%s:%d: %w", file, para.Line, err))
			}
		}
	}
	return p.all, errors.Join(p.faults...)
}

type parser struct {
	all    []Requirement
	seen   map[string]Requirement
	faults []error
}

func (p *parser) add(file string, para markdown.Paragraph) error {
	if !opening.MatchString(para.Text) {
		if must.MatchString(para.Text) {
			return errors.New("a MUST outside a requirement cannot be traced")
		}
		return nil
	}
	r, err := parseRequirement(para.Text)
	if err != nil {
		return err
	}
	if first, ok := p.seen[r.ID]; ok {
		return fmt.Errorf("%s is already defined at %s:%d", r.ID, first.File, first.Line)
	}
	r.File, r.Line = file, para.Line
	p.seen[r.ID] = r
	p.all = append(p.all, r)
	return nil
}

func parseRequirement(text string) (Requirement, error) {
	m := heading.FindStringSubmatch(text)
	if m == nil {
		return Requirement{}, errors.New(`a requirement begins "**ID** (roles) ", "**ID** (roles; hardened) " or "**ID** (roles; extension) "`)
	}
	r := Requirement{ID: m[1], Level: Base, Text: markdown.Unlink(m[4])}
	if m[3] != "" {
		r.Level = Level(m[3])
	}
	for name := range strings.SplitSeq(m[2], ", ") {
		if !slices.Contains([]Role{Device, Host, Server}, Role(name)) {
			return r, fmt.Errorf("%s: %q is not a role", r.ID, name)
		}
		r.Roles = append(r.Roles, Role(name))
	}
	if reason := untested.FindStringSubmatch(r.Text); reason != nil {
		r.Text, r.Untested = strings.TrimSuffix(r.Text, reason[0]), reason[1]
	}
	if !keyword.MatchString(r.Text) {
		return r, fmt.Errorf("%s has no MUST, SHOULD or MAY", r.ID)
	}
	r.Must = must.MatchString(r.Text)
	return r, nil
}
