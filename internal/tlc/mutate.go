package tlc

import (
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// One run of TLC tries many mutants: the variable `mutant` says which guard is fixed. A mutant
// that breaks a property is noted, and its states get no successors from then on.

const (
	plainGuard = `Guard(n, condition) == IF mutant = n THEN TRUE ELSE IF mutant = n + 1 THEN FALSE ELSE condition`
	// A guard that is never true is the same as its mutant FALSE, which then need not run.
	notingGuard = `Guard(n, condition) == IF condition THEN Note(ToString(n + 1), TRUE) ELSE ~Note(ToString(n), TRUE)`

	guardsModule = "---- MODULE Guards ----\nEXTENDS Notes\nLOCAL INSTANCE Integers\nLOCAL INSTANCE TLC\n%s\n====\n"

	// A mutant may make the states endless, so a second register counts them.
	mutatedModule = `---- MODULE Mutated ----
EXTENDS %[1]s, Guards, Integers, TLC
Mutants == {%[2]s}
ASSUME \A m \in Mutants : TLCSet(m, {}) /\ TLCSet(1000 + m, 0)
Stop(why) == Note(why, TRUE) /\ Note("stopped", TRUE)
%[3]s
JudgeState == IF Noted("stopped") THEN TRUE %[4]s
  ELSE IF TLCGet(1000 + mutant) > %[5]d THEN Stop("endless") ELSE TLCSet(1000 + mutant, TLCGet(1000 + mutant) + 1)
JudgeStep == IF Noted("stopped") THEN TRUE %[6]s ELSE Watch
MutatedInit == mutant \in Mutants /\ Init
MutatedNext == ~Noted("stopped") /\ mutant' = mutant /\ Next
MutatedView == <<mutant, %[7]s>>
====
`
	mutatedConfig = "INIT MutatedInit\nNEXT MutatedNext\nVIEW MutatedView\nINVARIANT JudgeState\nACTION_CONSTRAINT JudgeStep\nCONSTANTS %s\n"
)

// Mutate tries each mutant of a group on its configs, until one catches it. It tells progress of each config.
func (s *Suite) Mutate(ctx context.Context, jar string, g Group, progress func(config string, tried, left int)) (*Score, error) {
	sources, err := s.groupSources(g)
	if err != nil {
		return nil, err
	}
	files, names, err := s.instrument(g)
	if err != nil {
		return nil, err
	}
	score := &Score{sources, map[string]string{}}
	var left []int
	for i, name := range names[1:] {
		left, score.Outcomes[name] = append(left, i+1), Survives
	}
	for _, config := range g.Configs {
		t := trial{Suite: s, jar: jar, config: config, files: maps.Clone(files), caught: map[int]string{}}
		tried, err := t.run(ctx, left)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", config, err)
		}
		for mutant, how := range t.caught {
			score.Outcomes[names[mutant]] = how + " in " + config
		}
		left = slices.DeleteFunc(left, func(mutant int) bool { return t.caught[mutant] != "" })
		progress(config, tried, len(left))
	}
	return score, nil
}

// A trial is one config's turn at the mutants.
type trial struct {
	*Suite
	jar, config string
	files       map[string]string
	wanted      []string // the witnesses and actions of the model as it is
	caught      map[int]string
}

func (t *trial) run(ctx context.Context, mutants []int) (tried int, err error) {
	text, runErr := t.try(ctx, []int{0}, notingGuard, quickStart)
	out, err := explain(text, runErr)
	if err != nil {
		return 0, err
	}
	notes := out.takeNotes()[0]
	if want := t.Configs[t.config].States; out.States != want || slices.Contains(notes, "stopped") {
		return 0, fmt.Errorf("without a mutant there are %d states in place of %d, or a property fails; run `make tla` first", out.States, want)
	}
	t.wanted = actionsAmong(notes)
	mutants = slices.DeleteFunc(slices.Clone(mutants), func(m int) bool { return !slices.Contains(notes, strconv.Itoa(m)) })
	return len(mutants), t.judge(ctx, mutants)
}

var culprit = regexp.MustCompile(`(?m)^/\\ mutant = (\d+)$`)

// judge starts TLC again after each mutant that it cannot evaluate.
func (t *trial) judge(ctx context.Context, mutants []int) error {
	for len(mutants) > 0 {
		text, runErr := t.try(ctx, mutants, plainGuard, compilerFor(len(mutants)*t.Configs[t.config].States))
		_, failure := explain(text, runErr)
		out := &Output{}
		if err := out.readPrinted(text); err != nil {
			return err
		}
		notes := out.takeNotes()
		for _, m := range mutants {
			t.conclude(m, notes[m], failure == nil)
		}
		if failure == nil {
			return nil
		}
		m, err := strconv.Atoi(group(culprit, text))
		if err != nil || ctx.Err() != nil || !slices.Contains(mutants, m) {
			return failure
		}
		if t.caught[m] == "" {
			t.caught[m] = Undefined
		}
		mutants = slices.DeleteFunc(mutants, func(m int) bool { return t.caught[m] != "" })
	}
	return nil
}

func (t *trial) conclude(mutant int, notes []string, complete bool) {
	if i := slices.IndexFunc(notes, func(note string) bool { return strings.HasPrefix(note, Breaks) }); i >= 0 {
		t.caught[mutant] = notes[i]
	} else if lost := without(t.wanted, notes); complete && len(lost) > 0 && !slices.Contains(notes, "endless") {
		t.caught[mutant] = Empties + " " + lost[0]
	}
}

func (t *trial) try(ctx context.Context, mutants []int, guard, javaFlag string) (string, error) {
	c, err := t.settings(t.config)
	if err != nil {
		return "", err
	}
	module := t.Configs[t.config].Module
	text, err := t.read(module + ".tla")
	if err != nil {
		return "", err
	}
	var states, steps string
	for _, name := range c.invariants {
		states += fmt.Sprintf("\n  ELSE IF ~%s THEN Stop(\"%s %[1]s\")", name, Breaks)
	}
	for _, name := range c.properties {
		action := group(regexp.MustCompile(`(?ms)^`+name+` ==\s*\[\](\[.*?\]_(\w+|<<.*?>>))`), text)
		if action == "" {
			return "", fmt.Errorf("%s is no property of steps, so this config cannot judge mutants", name)
		}
		// On lines of its own, the action keeps its indentation.
		steps += fmt.Sprintf("\n  ELSE IF ~(\n%s) THEN Stop(\"%s %s\")", action, Breaks, name)
	}
	list := strings.ReplaceAll(strings.Trim(fmt.Sprint(mutants), "[]"), " ", ", ")
	t.files["Notes.tla"] = fmt.Sprintf(notesModule, "VARIABLE mutant")
	t.files["Guards.tla"] = fmt.Sprintf(guardsModule, guard)
	t.files["Mutated.tla"] = fmt.Sprintf(mutatedModule, witnessModule(module), list, c.watch(), states, 3*t.Configs[t.config].States+1000, steps, c.view)
	t.files["Mutated.cfg"] = fmt.Sprintf(mutatedConfig, c.constants)
	return t.execute(ctx, t.jar, "Mutated", t.files, javaFlag)
}
