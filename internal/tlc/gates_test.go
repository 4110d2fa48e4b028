package tlc

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"bothy.example/terminal/internal/testkit"
)

// suiteOf writes the files, and opens them as a suite.
func suiteOf(t *testing.T, dir string, files map[string]string) *Suite {
	for file, text := range files {
		testkit.Check(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, file)), 0o755))
		testkit.Check(t, os.WriteFile(filepath.Join(dir, file), []byte(text), 0o644))
	}
	s, err := Open(dir)
	testkit.Check(t, err)
	return s
}

func wantProblem(t *testing.T, err error, want string) {
	t.Helper()
	if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want %q", err, want)
	}
}

func smallSuite() map[string]string {
	return map[string]string{
		manifestFile:                 "one = { module = \"Top\", verdict = \"holds\", states = 4 }\n",
		mutantsFile:                  "[g]\nmodules = [\"Pure\"]\nconfigs = [\"one\"]\nsurvivors = { 'F: x > 1 -> TRUE' = \"why\" }\n",
		"configs/one.cfg":            "\\* PROPERTIES Unread\nINVARIANTS Safe\nPROPERTIES\n  Final\n",
		"Top.tla":                    "EXTENDS Pure\nNext == Do(\"Go\") \\/ Do(\"Stop\") \\/ Does(\"Effect\") \\* \"Unread\"\n",
		"Pure.tla":                   "\nEXTENDS Integers\nF(x) == x > 1\n",
		"witnesses/TopWitnesses.tla": "EXTENDS Top\n",
	}
}

func TestAConfigThatShowsNothingFails(t *testing.T) {
	const omitsStop = `one = { module = "Top", verdict = "holds", states = 4, omits = "Stop" }`
	for _, c := range []struct{ seen, file, text, want string }{
		{"Final Go Safe Stop", "Unused.tla", "", ""},
		{"Final Go Stop", "Unused.tla", "", "no step is a witness of Safe"},
		{"Go Safe Stop", "Unused.tla", "", "no step is a witness of Final"},
		{"Final Go Safe", "Unused.tla", "", `omits = "Stop"`},
		{"Final Go Safe Stop", manifestFile, omitsStop, `omits = ""`},
		{"Final Go Safe", manifestFile, omitsStop, "no config of Top that holds takes Stop"},
		{"Final Go Safe Stop", "witnesses/TopWitnesses.tla", "changed", "TopWitnesses.tla has changed"},
	} {
		s := suiteOf(t, t.TempDir(), smallSuite())
		sources, err := s.sources("one")
		testkit.Check(t, err)
		testkit.Check(t, s.Save("one", &Result{Sources: sources, Verdict: Holds, States: 4, Seen: strings.Fields(c.seen)}))
		wantProblem(t, suiteOf(t, s.Dir, map[string]string{c.file: c.text}).Fresh(), c.want)
	}
}

func TestAScoreNeedsTodaysSourcesAndEveryReason(t *testing.T) {
	for _, c := range []struct{ ifTrue, ifFalse, file, text, want string }{
		{Survives, Breaks, "Unused.tla", "", ""},
		{Survives, Survives, "Unused.tla", "", "'F: x > 1 -> FALSE' survives"},
		{Breaks, Breaks, "Unused.tla", "", "no surviving mutant"},
		{Survives, Breaks, "Top.tla", "changed", "Top.tla has changed"},
		{Survives, Breaks, mutantsFile, "[g]\nmodules = [\"Pure\"]\nskip = [\"F\"]\nconfigs = [\"one\"]", "other guards"},
	} {
		s := suiteOf(t, t.TempDir(), smallSuite())
		sources, err := s.sources("one")
		testkit.Check(t, err)
		testkit.Check(t, s.SaveScore("g", &Score{sources, map[string]string{"F: x > 1 -> TRUE": c.ifTrue, "F: x > 1 -> FALSE": c.ifFalse}}))
		wantProblem(t, suiteOf(t, s.Dir, map[string]string{c.file: c.text}).FreshMutants(), c.want)
	}
}

func TestEveryKindOfGuardIsFound(t *testing.T) {
	const module = `---- MODULE M ----
EXTENDS Integers
A(s) == s.up /\ (s.n < 2 \/ ~Low(s))   \* not = this
LOCAL B(s, e) ==
  LET old == {x \in s.all : x.n >= 1}
  IN  CASE e.kind = "Go" /\ On("it") -> [s EXCEPT !.n = IF @ = 1 THEN 2 ELSE @, !.up = (e.n # 0)]
        [] s.late -> If(Low(s), {x.n : x \in old})
        [] OTHER -> [i \in 1..2 |-> \E y \in old : y \in s.all]
====`
	var got []string
	for _, g := range findGuards(module) {
		got = append(got, g.operator+" "+module[g.from:g.to])
	}
	want := []string{"A s.up", "A s.n < 2", "A Low(s)", "B x.n >= 1", "B @ = 1", "B e.n # 0", "B s.late", "B Low(s)", `B y \in s.all`}
	if !slices.Equal(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}

func TestTheGuideHasTheMutantsScores(t *testing.T) {
	s, err := Open(filepath.Join("..", "..", "tla"))
	testkit.Check(t, err)
	guide, err := s.read("README.md")
	testkit.Check(t, err)
	groups, err := s.Groups()
	testkit.Check(t, err)
	all := &Score{Outcomes: map[string]string{}}
	scores := map[string]*Score{"all": all}
	for name, g := range groups {
		scores[name], err = s.Score(name, g)
		testkit.Check(t, err)
		for mutant, outcome := range scores[name].Outcomes {
			all.Outcomes[name+mutant] = outcome
		}
	}
	for name, score := range scores {
		row := fmt.Sprintf("| %s | %d | %d | %d | %d | %d |", name, len(score.Outcomes), score.Count(Breaks), score.Count(Empties), score.Count(Undefined), score.Count(Survives))
		if !strings.Contains(guide, row) {
			t.Errorf("the guide lacks the row %s", row)
		}
	}
}
