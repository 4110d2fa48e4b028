// Command check runs TLC on the configs of tla/manifest.toml, compares the
// outcomes with it, and writes them to tla/results. `make tla` runs it.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"bothy.example/terminal/internal/interrupt"
	"bothy.example/terminal/internal/tlc"
)

var (
	dir     = flag.String("dir", "tla", "the folder of the models")
	jar     = flag.String("jar", os.Getenv("TLA2TOOLS"), "the jar of TLC 1.7.4")
	only    = flag.String("config", "*", "check the configs that match one of these patterns")
	jobs    = flag.Int("jobs", min(runtime.NumCPU(), 4), "how many configs to check at once")
	accept  = flag.Bool("accept", false, "write new counts of states to the manifest")
	stale   = flag.Bool("stale", false, "leave out the configs whose results are those of today's models")
	mutants = flag.Bool("mutants", false, "try the mutants of mutants.toml; -config then picks groups")
	fresh   = flag.Bool("fresh", false, "run no TLC: only see that the results are those of today's models")
)

func main() {
	flag.Parse()
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run() error {
	suite, err := tlc.Open(*dir)
	if err != nil {
		return err
	}
	if *fresh {
		return errors.Join(suite.Fresh(), suite.FreshMutants())
	}
	if *jar, err = filepath.Abs(*jar); err != nil {
		return err
	}
	if info, err := os.Stat(*jar); err != nil || info.IsDir() {
		return fmt.Errorf("%s is no file: set TLA2TOOLS to the jar of TLC 1.7.4, or unset it and run `make tla`", *jar)
	}
	if *mutants {
		return mutateAll(suite)
	}
	names := matching(suite.Names())
	if len(names) == 0 {
		return fmt.Errorf("no config in %s/manifest.toml matches %q; a new one needs a line there", *dir, *only)
	}
	if *stale {
		names = slices.DeleteFunc(names, func(name string) bool { _, err := suite.Result(name); return err == nil })
	}
	return checkAll(suite, names)
}

func matching(names []string) []string {
	return slices.DeleteFunc(names, func(name string) bool {
		return !slices.ContainsFunc(strings.Fields(*only), func(pattern string) bool { ok, _ := path.Match(pattern, name); return ok })
	})
}

func checkAll(suite *tlc.Suite, names []string) error {
	ctx, stop := interrupt.Context(context.Background())
	defer stop()
	reader := tlc.Suite{Dir: suite.Dir, Configs: maps.Clone(suite.Configs)} // -accept changes the suite meanwhile
	var group errgroup.Group
	group.SetLimit(max(*jobs, 1))
	var reporting sync.Mutex
	problems := make([]error, len(names))
	for i, name := range names {
		group.Go(func() error {
			began := time.Now()
			result, err := reader.Check(ctx, *jar, name)
			reporting.Lock()
			defer reporting.Unlock()
			if err == nil {
				err = report(suite, name, result, time.Since(began), len(names) == 1)
			}
			problems[i] = err
			return nil
		})
	}
	return errors.Join(group.Wait(), errors.Join(problems...))
}

// report prints a result, and saves it if it has the expected verdict.
func report(suite *tlc.Suite, name string, result *tlc.Result, took time.Duration, alone bool) error {
	want := suite.Configs[name]
	if *accept && result.Verdict == want.Verdict {
		if err := suite.AcceptStates(name, result.States); err != nil {
			return err
		}
	}
	problem := suite.Judge(name, result)
	mark, verdict := "ok", result.Verdict
	if problem != nil {
		mark = "FAIL"
	}
	if verdict != tlc.Holds {
		verdict = "violates " + verdict
	}
	fmt.Printf("%-4s  %-32s %-32s %7d states %4.0f s\n", mark, name, verdict, result.States, took.Seconds())
	if result.Verdict != tlc.Holds && (alone || result.Verdict != want.Verdict) {
		problem = errors.Join(problem, printSteps(result.Counterexample), printViolated(suite, name, result.Verdict))
	}
	if result.Verdict != want.Verdict {
		return problem
	}
	return errors.Join(problem, suite.Save(name, result))
}
