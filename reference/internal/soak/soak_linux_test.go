package soak

import (
	"flag"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"bothy.example/terminal/conformance/instance"
	"bothy.example/terminal/internal/testkit"
)

var (
	full = flag.Bool("full", false, "run at full size, and compare the figures with their targets")
	seed = flag.Uint64("seed", 1, "picks the faults")
)

// size picks a number for this run.
func size[T any](small, large T) T {
	if *full {
		return large
	}
	return small
}

// begin lets small runs share the machine. A full one measures, and needs it alone.
func begin(t *testing.T) {
	if !*full {
		t.Parallel()
	}
}

var check = testkit.Check

// options lifts the limit for a person, whose calls a test makes faster than any person.
func options(database string) (o instance.Options) {
	o.Set("database.url", database)
	o.Set("server.log_level", "info")
	o.Set("limits.per_person", "10000000")
	return o
}

// figure prints a line of a full run's report.
func figure(format string, args ...any) {
	if *full {
		fmt.Printf("  "+format+"\n", args...)
	}
}

// target prints a figure with its verdict. Times depend on the machine, so a miss fails nothing.
func target(met bool, format string, args ...any) {
	figure(format+": %s", append(args, map[bool]string{true: "met", false: "MISSED"}[met])...)
}

// metric reads one series of a node.
func metric(t testing.TB, n *instance.Node, series string) float64 {
	t.Helper()
	match := regexp.MustCompile(`(?m)^` + regexp.QuoteMeta(series) + ` (\S+)$`).FindStringSubmatch(n.Metrics())
	if match == nil {
		t.Fatalf("there is no metric %s", series)
	}
	value, err := strconv.ParseFloat(match[1], 64)
	check(t, err)
	return value
}

func residentMiB(t testing.TB, n *instance.Node) float64 {
	return metric(t, n, "process_resident_memory_bytes") / (1 << 20)
}

// inParallel calls do for each number below n, a few at a time.
func inParallel(t testing.TB, n int, do func(int) error) {
	t.Helper()
	var group errgroup.Group
	group.SetLimit(4)
	for i := range n {
		group.Go(func() error { return do(i) })
	}
	check(t, group.Wait())
}

type samples []time.Duration

// timed measures n calls, one after the other.
func timed(t testing.TB, n int, do func(int) error) (s samples) {
	t.Helper()
	for i := range n {
		start := time.Now()
		check(t, do(i))
		s = append(s, time.Since(start))
	}
	return s
}

// ms returns a percentile in milliseconds.
func (s samples) ms(percentile int) float64 {
	return slices.Sorted(slices.Values(s))[(len(s)-1)*percentile/100].Seconds() * 1000
}
