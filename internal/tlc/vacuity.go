package tlc

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// A property can hold because its subject never occurs. So a config that holds is run inside
// a module that watches every transition, and notes the first witness of each property and
// the first time that each action changes the state.

const witnessDir = "witnesses"

// witnessModule has an operator PWitness for each property P of a model.
func witnessModule(module string) string { return module + "Witnesses" }

// notesModule prints <<"note", mutant, name>> once for each name. It keeps them in a register of TLC's.
// The first argument defines mutant, which is 0 for the model as it is.
const notesModule = `---- MODULE Notes ----
LOCAL INSTANCE TLC
%s
Noted(name) == name \in TLCGet(mutant)
Note(name, occurs) ==
  IF Noted(name) THEN TRUE
  ELSE IF occurs THEN TLCSet(mutant, TLCGet(mutant) \cup {name}) /\ PrintT(<<"note", mutant, name>>) ELSE TRUE
====
`

// watch defines the action constraint Watch, which is always true. Its first line has TLC
// sort the members of step: TLC 1.7.4's PrintT sorts the names of an unsorted one, and not their values.
func (c settings) watch() string {
	var text strings.Builder
	fmt.Fprintf(&text, `Watch ==
  /\ step' = step'
  /\ \A member \in DOMAIN step' \cap {"do", "op", "server", "host"} : Note(step'[member], %s' # %[1]s)
  /\ "kind" \in DOMAIN step' => Note(step'.kind, TRUE)
  /\ "events" \in DOMAIN step' => \A event \in step'.events : Note(event, TRUE)
`, c.view)
	for _, name := range c.claims() {
		fmt.Fprintf(&text, "  /\\ Note(%q, %[1]sWitness)\n", name)
	}
	return text.String()
}

// watched returns the files of a run of the module Watched.
func (c settings) watched(module string) map[string]string {
	return map[string]string{
		"Notes.tla":   fmt.Sprintf(notesModule, "mutant == 0"),
		"Watched.tla": fmt.Sprintf("---- MODULE Watched ----\nEXTENDS %s, Notes, TLC\nASSUME TLCSet(0, {})\n%s====\n", witnessModule(module), c.watch()),
		"Watched.cfg": "ACTION_CONSTRAINT Watch\n" + c.text,
	}
}

// isWatched reports whether the config claims that something holds.
func (s *Suite) isWatched(name string, c settings) bool {
	return s.Configs[name].Verdict == Holds && len(c.claims()) > 0
}

// takeNotes removes the notes from what a model has printed, and returns them by mutant in their order.
func (out *Output) takeNotes() map[int][]string {
	notes := map[int][]string{}
	out.Printed = slices.DeleteFunc(out.Printed, func(tuple []any) bool {
		if len(tuple) != 3 || tuple[0] != "note" {
			return false
		}
		mutant, _ := tuple[1].(float64)
		notes[int(mutant)] = append(notes[int(mutant)], fmt.Sprint(tuple[2]))
		return true
	})
	return notes
}

// In a model, a string with a capital names an action, an event that it gives to a step function, or an effect of that.
var (
	actionName = regexp.MustCompile(`"([A-Z]\w+)"`)
	effectName = regexp.MustCompile(`Does\("\w+"\)|"\w+" \\\w+ next\.effects`)
)

// A module without a Next of its own has the actions of the first that it extends.
func (s *Suite) actions(module string) ([]string, error) {
	text, err := s.read(module + ".tla")
	if parent, _, _ := strings.Cut(group(imports, text), ","); parent != "" && !strings.Contains(text, "\nNext ==") {
		return s.actions(parent)
	}
	names := map[string]bool{}
	for _, m := range actionName.FindAllStringSubmatch(effectName.ReplaceAllString(comment.ReplaceAllString(text, ""), ""), -1) {
		names[m[1]] = true
	}
	delete(names, "Init")
	return slices.Sorted(maps.Keys(names)), err
}

func without(all, some []string) []string {
	return slices.DeleteFunc(slices.Clone(all), func(name string) bool { return slices.Contains(some, name) })
}

// judgeVacuity requires a witness for each claim, and that the manifest names exactly the actions that are never taken.
func (s *Suite) judgeVacuity(name string, r *Result) error {
	c, err := s.settings(name)
	if err != nil || !s.isWatched(name, c) {
		return err
	}
	actions, err := s.actions(s.Configs[name].Module)
	if empty := without(c.claims(), r.Seen); len(empty) > 0 {
		err = errors.Join(err, fmt.Errorf("%s: no step is a witness of %s; widen the config, or drop the claim", name, strings.Join(empty, ", ")))
	}
	if never := without(actions, r.Seen); !slices.Equal(never, slices.Sorted(strings.FieldsSeq(s.Configs[name].Omits))) {
		err = errors.Join(err, fmt.Errorf("%s: the manifest does not name exactly the actions that are never taken; widen the config, or write omits = %q", name, strings.Join(never, " ")))
	}
	return err
}

// neverTaken reports the actions that every config of their model omits.
func (s *Suite) neverTaken() (problems []error) {
	left := map[string][]string{}
	for _, name := range s.Names() {
		c, err := s.settings(name)
		if module := s.Configs[name].Module; err == nil && s.isWatched(name, c) {
			omits := strings.Fields(s.Configs[name].Omits)
			if earlier, ok := left[module]; ok {
				omits = without(earlier, without(earlier, omits))
			}
			left[module] = omits
		}
	}
	for _, module := range slices.Sorted(maps.Keys(left)) {
		if len(left[module]) > 0 {
			problems = append(problems, fmt.Errorf("no config of %s that holds takes %s", module, strings.Join(left[module], ", ")))
		}
	}
	return problems
}

// actionsAmong returns the notes that name an action or a property, sorted.
func actionsAmong(notes []string) []string {
	return slices.DeleteFunc(slices.Sorted(slices.Values(notes)), func(note string) bool { return !actionName.MatchString(`"` + note + `"`) })
}
