package scenarios

import (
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

// A run is the test of one scenario. It remembers why it was skipped, which testing.T does not tell.
type run struct {
	*testing.T
	whyNot string
}

func (r *run) Skip(args ...any) {
	r.Helper()
	r.whyNot = strings.TrimPrefix(fmt.Sprint(args...), "SKIPPED: ")
	r.T.Skip(args...)
}

// A tally counts the runs of one ID.
type tally struct {
	title                   string
	passed, failed, skipped int
	reasons                 map[string]int
}

var (
	talliesMu sync.Mutex
	tallies   = map[string]*tally{}
)

func count(f feature, r *run) {
	talliesMu.Lock()
	defer talliesMu.Unlock()
	if tallies[f.id] == nil {
		tallies[f.id] = &tally{title: f.title, reasons: map[string]int{}}
	}
	switch t := tallies[f.id]; {
	case r.Failed():
		t.failed++
	case r.Skipped():
		t.skipped++
		t.reasons[r.whyNot]++
	default:
		t.passed++
	}
}

func printTallies(out io.Writer) {
	table, all := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0), tally{title: "(a scenario counts once for each example and database)"}
	row := func(id string, t *tally) {
		fmt.Fprintf(table, "%s\t%d\t%d\t%d\t%s\n", id, t.passed, t.failed, t.skipped, t.title)
	}
	fmt.Fprintln(table, "ID\tPASSED\tFAILED\tNOT RUN\tFEATURE")
	for _, id := range slices.Sorted(maps.Keys(tallies)) {
		t := tallies[id]
		row(id, t)
		for _, reason := range slices.Sorted(maps.Keys(t.reasons)) {
			fmt.Fprintf(table, "\t\t\t\t  %d not run: %s\n", t.reasons[reason], reason)
		}
		all.passed, all.failed, all.skipped = all.passed+t.passed, all.failed+t.failed, all.skipped+t.skipped
	}
	row("all", &all)
	_ = table.Flush()
}

func TestMain(m *testing.M) {
	code := m.Run()
	if len(tallies) > 0 {
		printTallies(os.Stdout)
	}
	os.Exit(code)
}
