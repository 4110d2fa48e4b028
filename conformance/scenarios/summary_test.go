package scenarios

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"text/tabwriter"
)

// A tally counts the runs of one ID.
type tally struct {
	passed, failed int
	notRun         map[string]int // by reason
}

var (
	talliesMu sync.Mutex
	tallies   = map[string]*tally{}
)

func (w *world) count() {
	talliesMu.Lock()
	defer talliesMu.Unlock()
	if tallies[w.id] == nil {
		tallies[w.id] = &tally{notRun: map[string]int{}}
	}
	switch t := tallies[w.id]; {
	case w.T.Failed():
		t.failed++
	case w.T.Skipped():
		t.notRun[cmp.Or(w.notRun, "skipped, as named above with -v")]++
	default:
		t.passed++
	}
}

func printTallies(out io.Writer) {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "ID\tPASSED\tFAILED\tNOT RUN")
	for _, id := range slices.Sorted(maps.Keys(tallies)) {
		t := tallies[id]
		var notRun []string
		for _, reason := range slices.Sorted(maps.Keys(t.notRun)) {
			notRun = append(notRun, fmt.Sprintf("%d: %s", t.notRun[reason], reason))
		}
		fmt.Fprintf(table, "%s\t%d\t%d\t%s\n", id, t.passed, t.failed, strings.Join(notRun, "; "))
	}
	_ = table.Flush()
}

func TestMain(m *testing.M) {
	code := m.Run()
	if len(tallies) > 0 {
		printTallies(os.Stdout)
	}
	os.Exit(code)
}
