package main

import (
	"cmp"
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// faultVariable picks one of the faults in a shared build.
const faultVariable = "BOTHY_MUTANT"

// faultSource is a file that each package with a fault gets.
const faultSource = `package %s

import "os"

var pickedFault = os.Getenv("` + faultVariable + `")

func instead[T any](wrong, _ T) T { return wrong }
`

// sources are the texts that replace files in a build, by their paths.
type sources map[string]string

func (m *mutant) path(root string) string { return filepath.Join(root, "reference", m.file) }

// read returns the file's text as the build would see it.
func (s sources) read(path string) (string, error) {
	if text, ok := s[path]; ok {
		return text, nil
	}
	text, err := os.ReadFile(path)
	return string(text), err
}

func (s sources) write(path, text string) error {
	file, err := parser.ParseFile(token.NewFileSet(), path, text, parser.PackageClauseOnly)
	if err == nil {
		s[path], s[filepath.Join(filepath.Dir(path), "mutant_fault.go")] = text, fmt.Sprintf(faultSource, file.Name)
	}
	return err
}

func (m *mutant) patch(source string) (string, error) {
	if n := strings.Count(source, m.find); n != 1 {
		return "", fmt.Errorf("reference/%s holds %q %d times, not once; mend the mutant in conformance/mutants", m.file, m.find, n)
	}
	return strings.Replace(source, m.find, strings.ReplaceAll(m.replace, "SAME", m.find), 1), nil
}

// withFaults returns sources in which all these faults are always there.
func withFaults(root string, mutants ...*mutant) (sources, error) {
	s := sources{}
	for _, m := range mutants {
		text, err := s.read(m.path(root))
		if err == nil {
			text, err = m.patch(text)
		}
		if err == nil {
			err = s.write(m.path(root), text)
		}
		if err != nil {
			return nil, err
		}
	}
	return s, nil
}

// withSwitches returns sources in which faultVariable picks a trial's fault, since linking takes far longer than a case.
// That works for a fault inside functions. It gives those trials their switch, and leaves the others for builds of their own.
func withSwitches(root string, trials []*trial) (sources, error) {
	s, insertions := sources{}, map[string]map[int]string{}
	var stale error
	for n, t := range trials {
		path := t.path(root)
		original, err := s.read(path)
		if err != nil {
			return nil, err
		}
		patched, err := t.patch(original)
		if err != nil {
			stale = errors.Join(stale, err)
			continue
		}
		before, errBefore := declarations(original)
		after, errAfter := declarations(patched)
		if err := cmp.Or(errBefore, errAfter, s.write(path, original)); err != nil {
			return nil, fmt.Errorf("the %s that %s: %w", t.role, t.fault, err)
		}
		if !slices.EqualFunc(before, after, func(a, b declaration) bool { return a.head == b.head }) {
			continue
		}
		if t.pick = fmt.Sprint(n); insertions[path] == nil {
			insertions[path] = map[int]string{}
		}
		for i, d := range after {
			if d.body != before[i].body {
				insertions[path][before[i].bodyAt] += d.switched(t.pick)
			}
		}
	}
	for path, texts := range insertions {
		for _, at := range slices.Backward(slices.Sorted(maps.Keys(texts))) {
			s[path] = s[path][:at] + texts[at] + s[path][at:]
		}
	}
	return s, stale
}

// A declaration is the text of a function in its parts, or of anything else as a head alone.
type declaration struct {
	head, results, body string
	bodyAt              int // the offset after the opening brace
}

// switched returns a statement that runs this body in place of the function's own.
func (d declaration) switched(pick string) string {
	if d.results == "" {
		return fmt.Sprintf("\nif pickedFault == %q {\nfunc() %s()\nreturn\n}\n", pick, d.body)
	}
	return fmt.Sprintf("\nif pickedFault == %q {\nreturn func() %s %s()\n}\n", pick, d.results, d.body)
}

func declarations(source string) ([]declaration, error) {
	file, err := parser.ParseFile(token.NewFileSet(), "", source, parser.SkipObjectResolution)
	if err != nil {
		return nil, err
	}
	text := func(from, to token.Pos) string { return source[from-file.FileStart : to-file.FileStart] }
	var all []declaration
	for _, node := range file.Decls {
		d := declaration{head: text(node.Pos(), node.End())}
		if f, ok := node.(*ast.FuncDecl); ok && f.Body != nil {
			d = declaration{head: text(f.Pos(), f.Body.Pos()), body: text(f.Body.Pos(), f.End()), bodyAt: int(f.Body.Lbrace-file.FileStart) + 1}
			if results := f.Type.Results; results != nil {
				d.results = text(results.Pos(), results.End())
			}
		}
		all = append(all, d)
	}
	return all, nil
}
