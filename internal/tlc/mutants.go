package tlc

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

const mutantsFile = "mutants.toml"

// A Group is a table of mutants.toml: pure modules, and the configs that judge their mutants.
type Group struct {
	Modules []string
	Skip    []string // operators that decide nothing
	Configs []string // in the order in which they are tried
	// Survivors gives for each mutant that no config catches the reason why not.
	Survivors map[string]string
}

// The outcome of a mutant begins with one of these.
const (
	Breaks    = "breaks"    // a property
	Empties   = "empties"   // a witness or an action no longer occurs
	Undefined = "undefined" // TLC cannot evaluate the model
	Survives  = "survives"
)

// A Score is the committed outcome of a group.
type Score struct {
	Sources  map[string]string `json:"sources"`
	Outcomes map[string]string `json:"outcomes"` // by mutant
}

// Count returns how many mutants have this outcome.
func (s *Score) Count(outcome string) (n int) {
	for _, o := range s.Outcomes {
		if strings.HasPrefix(o, outcome) {
			n++
		}
	}
	return n
}

// Groups reads mutants.toml.
func (s *Suite) Groups() (groups map[string]Group, err error) {
	text, err := s.read(mutantsFile)
	if err != nil {
		return nil, err
	}
	if err := toml.NewDecoder(strings.NewReader(text)).DisallowUnknownFields().Decode(&groups); err != nil {
		return nil, fmt.Errorf("%s: %w", mutantsFile, err)
	}
	return groups, nil
}

// instrument wraps each guard as Guard(n, guard), which is TRUE in mutant n and FALSE in
// mutant n+1. It returns the modules, and the names of the mutants from 1 on.
func (s *Suite) instrument(g Group) (files map[string]string, names []string, err error) {
	files, names = map[string]string{}, []string{""}
	for _, module := range g.Modules {
		text, err := s.read(module + ".tla")
		if err != nil {
			return nil, nil, err
		}
		inserts, times := make([]string, len(text)), map[string]int{}
		for _, guard := range findGuards(text) {
			if slices.Contains(g.Skip, guard.operator) {
				continue
			}
			inserts[guard.from] += fmt.Sprintf("Guard(%d, ", len(names))
			inserts[guard.to] += ")"
			name := guard.operator + ": " + strings.Join(strings.Fields(strings.ReplaceAll(text[guard.from:guard.to], `"`, "")), " ")
			if times[name]++; times[name] > 1 {
				name += fmt.Sprintf(" (%d)", times[name])
			}
			names = append(names, name+" -> TRUE", name+" -> FALSE")
		}
		var changed []byte
		for i, insert := range inserts {
			changed = append(append(changed, insert...), text[i])
		}
		files[module+".tla"] = strings.Replace(string(changed), "\nEXTENDS ", "\nEXTENDS Guards, ", 1)
	}
	return files, names, nil
}

func (s *Suite) groupSources(g Group) (map[string]string, error) {
	all := map[string]string{}
	for _, name := range g.Configs {
		sources, err := s.sources(name)
		if err != nil {
			return nil, err
		}
		maps.Copy(all, sources)
	}
	return all, nil
}

func (s *Suite) scoreFile(group string) string {
	return filepath.Join(s.Dir, "results", "mutants", group+".json")
}

// SaveScore commits a score to the results folder.
func (s *Suite) SaveScore(group string, score *Score) error {
	return SaveJSON(s.scoreFile(group), score)
}

// SaveJSON writes a result in a form that people can read and compare.
func SaveJSON(file string, v any) error {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", " ")
	if err := errors.Join(encoder.Encode(v), os.MkdirAll(filepath.Dir(file), 0o755)); err != nil {
		return err
	}
	return os.WriteFile(file, text.Bytes(), 0o644)
}

// Score returns the committed score of a group, provided that it is that of today's sources and guards.
func (s *Suite) Score(group string, g Group) (*Score, error) {
	const advice = "run `make tla-mutants`"
	score := &Score{}
	data, err := os.ReadFile(s.scoreFile(group))
	if err != nil {
		return nil, fmt.Errorf("%w; %s", err, advice)
	}
	sources, err1 := s.groupSources(g)
	_, names, err2 := s.instrument(g)
	if err := errors.Join(err1, err2, json.Unmarshal(data, score)); err != nil {
		return nil, err
	}
	if file := Changed(score.Sources, sources); file != "" {
		return nil, fmt.Errorf("%s has changed since the mutants of %s were tried; %s", file, group, advice)
	}
	if len(sources) != len(score.Sources) || !slices.Equal(slices.Sorted(slices.Values(names[1:])), slices.Sorted(maps.Keys(score.Outcomes))) {
		return nil, fmt.Errorf("%s has other guards or configs than when its mutants were tried; %s", group, advice)
	}
	return score, nil
}

// Judge requires a reason for exactly the mutants that survive.
func (g Group) Judge(score *Score) error {
	var problems []error
	for _, name := range slices.Sorted(maps.Keys(score.Outcomes)) {
		if score.Outcomes[name] == Survives && g.Survivors[name] == "" {
			problems = append(problems, fmt.Errorf("'%s' survives; state the property that it breaks, or give the reason in %s", name, mutantsFile))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(g.Survivors)) {
		if score.Outcomes[name] != Survives {
			problems = append(problems, fmt.Errorf("%s excuses '%s', which is no surviving mutant", mutantsFile, name))
		}
	}
	return errors.Join(problems...)
}

// FreshMutants reports every score that is missing, came from other sources or has a survivor without a reason.
func (s *Suite) FreshMutants() error {
	groups, err := s.Groups()
	problems := []error{err}
	for _, name := range slices.Sorted(maps.Keys(groups)) {
		score, err := s.Score(name, groups[name])
		if err == nil {
			err = groups[name].Judge(score)
		}
		problems = append(problems, err)
	}
	return errors.Join(problems...)
}
