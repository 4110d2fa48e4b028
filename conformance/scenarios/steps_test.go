package scenarios

import (
	"regexp"
	"slices"
	"testing"
)

// A stepper takes the definitions of steps, as godog.ScenarioContext does.
type stepper interface{ Step(pattern, step any) }

// A stepSet defines steps for one scenario. Steps fail through w.T, or by returning an error.
type stepSet func(sc stepper, w *world)

var stepSets = map[string][]stepSet{}

// register gives the features with these IDs, such as "TM-T09", a set of steps.
func register(steps stepSet, ids ...string) {
	for _, id := range ids {
		stepSets[id] = append(stepSets[id], steps)
	}
}

func defineSteps(sc stepper, w *world) {
	serverSteps(sc, w)
	for _, steps := range stepSets[w.id] {
		steps(sc, w)
	}
}

type patterns []*regexp.Regexp

func (p *patterns) Step(pattern, _ any) { *p = append(*p, regexp.MustCompile(pattern.(string))) }

// This covers the scenarios that the machine cannot run, too.
func TestEachStepHasOneDefinitionAndEachDefinitionAUse(t *testing.T) {
	needLinux(t)
	known, used := map[string]bool{}, map[string]bool{}
	for _, f := range readFeatures(t, "") {
		var defined patterns
		defineSteps(&defined, newWorld(t, f.id, ""))
		for _, pattern := range defined {
			known[pattern.String()] = true
		}
		for _, scenario := range f.scenarios {
			if !tagged(scenario, "@"+f.id) || (len(scenario.Steps) == 0) != tagged(scenario, "@windows") {
				t.Errorf("%s: %q needs the tag of its ID, and either steps or @windows", f.id, scenario.Name)
			}
			for _, step := range scenario.Steps {
				matching := slices.DeleteFunc(slices.Clone(defined), func(p *regexp.Regexp) bool { return !p.MatchString(step.Text) })
				if len(matching) != 1 {
					t.Errorf("%s: %q has the definitions %v", f.id, step.Text, matching)
					continue
				}
				used[matching[0].String()] = true
			}
		}
	}
	for pattern := range known {
		if !used[pattern] {
			t.Errorf("no scenario uses %s", pattern)
		}
	}
}
