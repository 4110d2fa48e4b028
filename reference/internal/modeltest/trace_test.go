package modeltest

import (
	"flag"
	"fmt"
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

// followedByTLC returns how many entries of each trace the model can follow.
func followedByTLC(t *testing.T, module string, traces [][]object) []int {
	t.Helper()
	text := fmt.Sprintf("---- MODULE Traces ----\nTraces == %s\n====\n", must.Get(tlc.Format(traces)))
	out, err := suite(t).Run(t.Context(), *jar, module, map[string]string{"Traces.tla": text})
	check(t, err)
	if out.Verdict != tlc.Holds {
		t.Fatalf("a trace violates %s: %s", out.Verdict, out.Counterexample)
	}
	// TLC has no complaint about a trace that it cannot follow; it only gets no further.
	followed := make([]int, len(traces))
	for _, progress := range out.Printed {
		i := int(progress[0].(float64)) - 1
		followed[i] = max(followed[i], int(progress[1].(float64)))
	}
	return followed
}

// judge requires that every trace was followed to its end, but for the last, which is planted and false in its last entry.
func judge(t *testing.T, by string, traces [][]object, followed []int) {
	t.Helper()
	last, entries := len(traces)-1, 0
	for i, trace := range traces[:last] {
		if entries += len(trace); followed[i] < len(trace) {
			t.Errorf("judged by %s, trace %d of -seed %d is false in its last entry here:\n%s", by, i+1, *seed, lines(trace[:followed[i]+1]))
		}
	}
	if followed[last] != len(traces[last])-1 {
		t.Errorf("judged by %s, %d entries of the planted trace are true, want all but the last:\n%s", by, followed[last], lines(traces[last]))
	}
	t.Logf("%d traces with %d entries and a planted one, judged by %s", last, entries, by)
}

func lines(trace []object) string {
	var text strings.Builder
	for _, entry := range trace {
		fmt.Fprintln(&text, must.Get(tlc.Format(entry)))
	}
	return text.String()
}
