package modeltest

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"bothy.example/terminal/internal/must"
	"bothy.example/terminal/internal/tlc"
)

var (
	jar  = flag.String("tlc", "", "the jar of TLC 1.7.4: record more traces, and have it judge them")
	seed = flag.Int("seed", 1, "the number of the first schedule")
)

// A move is one step of a schedule: a kind of action, and a number that chooses among the actions of that kind.
type move struct {
	kind   string
	choice int
}

// schedules returns a few, or with TLC many. A kind that is listed twice is drawn more often.
func schedules(few, many, length int, kinds string) (all [][]move) {
	if *jar != "" {
		few = many
	}
	// Permutations and small ranges, since rapid favours low values.
	round := rapid.Permutation(strings.Fields(kinds))
	schedule := rapid.Custom(func(t *rapid.T) (moves []move) {
		for len(moves) < length {
			for _, kind := range round.Draw(t, "kinds") {
				moves = append(moves, move{kind, rapid.IntRange(0, 1<<16).Draw(t, "choice")})
			}
		}
		return moves[:length]
	})
	for i := range few {
		all = append(all, schedule.Example(*seed+i))
	}
	return all
}

// judge has TLC accept every recorded trace, and reject the planted one at its last entry.
func judge(t *testing.T, module string, recorded [][]object, planted []object) {
	t.Helper()
	traces := append(recorded[:len(recorded):len(recorded)], planted)
	dir := t.TempDir()
	text := fmt.Sprintf("---- MODULE Traces ----\nTraces == %s\n====\n", must.Get(tlc.Format(traces)))
	check(t, os.WriteFile(filepath.Join(dir, "Traces.tla"), []byte(text), 0o644))
	out, err := tlc.Run(t.Context(), *jar, suite(t).Dir, dir, module, module+".cfg")
	check(t, err)
	if out.Verdict != tlc.Holds {
		t.Fatalf("a trace violates %s: %s", out.Verdict, out.Counterexample)
	}
	// TLC has no complaint about a trace that it cannot follow; it only gets no further.
	matched, entries := make([]int, len(traces)), 0
	for _, progress := range out.Printed {
		i := int(progress[0].(float64)) - 1
		matched[i] = max(matched[i], int(progress[1].(float64)))
	}
	for i, trace := range recorded {
		if entries += len(trace); matched[i] < len(trace) {
			t.Errorf("the model rejects the trace of -seed %d at its last entry here:\n%s", *seed+i, lines(trace[:matched[i]+1]))
		}
	}
	if got := matched[len(recorded)]; got != len(planted)-1 {
		t.Errorf("the model follows %d entries of the planted trace, want all but the last:\n%s", got, lines(planted))
	}
	t.Logf("%d traces with %d entries and a planted one, %d states", len(recorded), entries, out.States)
}

func lines(trace []object) string {
	var text strings.Builder
	for _, entry := range trace {
		fmt.Fprintln(&text, must.Get(tlc.Format(entry)))
	}
	return text.String()
}
