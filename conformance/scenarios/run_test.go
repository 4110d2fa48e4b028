package scenarios

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/cucumber/godog"

	"bothy.example/terminal/internal/testkit"
)

// A stepSet defines steps for one scenario. Steps fail through w.T, or by returning an error.
type stepSet func(sc *godog.ScenarioContext, w *world)

var stepSets = map[string][]stepSet{}

// register gives the features with these IDs, such as "TM-T09", a set of steps.
func register(steps stepSet, ids ...string) {
	for _, id := range ids {
		stepSets[id] = append(stepSets[id], steps)
	}
}

// TestFeatures runs the scenarios that the tag expression in TAGS selects, or all.
func TestFeatures(t *testing.T) {
	paths, _ := filepath.Glob(filepath.Join(testkit.Root(t), "features", "tm-t*.feature"))
	selected := 0
	for _, path := range paths {
		options := godog.Options{Paths: []string{path}, Tags: os.Getenv("TAGS"), Strict: true, Format: "progress", Output: io.Discard}
		features, err := godog.TestSuite{Options: &options}.RetrieveFeatures()
		if err != nil {
			t.Fatal(err)
		}
		id := strings.ToUpper(strings.TrimSuffix(filepath.Base(path), ".feature"))
		for _, feature := range features {
			for _, scenario := range feature.Pickles {
				selected++
				for _, database := range databasesOf(scenario) {
					t.Run(strings.TrimSuffix(id+"/"+scenario.Name+"/"+database, "/"), func(t *testing.T) {
						t.Parallel()
						runScenario(newWorld(t, id, scenario, database), options)
					})
				}
			}
		}
	}
	if selected == 0 {
		t.Fatalf("no scenario matches TAGS=%q", os.Getenv("TAGS"))
	}
}

func tagged(scenario *godog.Scenario, name string) bool {
	for _, tag := range scenario.Tags {
		if tag.Name == name {
			return true
		}
	}
	return false
}

func databasesOf(scenario *godog.Scenario) []string {
	switch {
	case tagged(scenario, "@databases"):
		return []string{sqlite, postgres}
	case tagged(scenario, "@postgres"):
		return []string{postgres}
	}
	return []string{""}
}

// runScenario has godog run one scenario of a file on this goroutine, so that steps can use the real testing.T.
func runScenario(w *world, options godog.Options) {
	t, scenario := w.T, w.scenario
	if !tagged(scenario, "@"+w.id) {
		t.Fatalf("the feature lacks the tag @%s", w.id)
	}
	if tagged(scenario, "@windows") && runtime.GOOS != "windows" {
		w.notRun = "it needs Windows"
		t.Skip("NOT RUN: it needs Windows")
	}
	passed, mine := 0, false
	godog.TestSuite{Options: &options, ScenarioInitializer: func(sc *godog.ScenarioContext) {
		sc.Before(func(ctx context.Context, s *godog.Scenario) (context.Context, error) {
			if mine = s.Id == scenario.Id; !mine {
				return ctx, godog.ErrSkip
			}
			return ctx, nil
		})
		sc.StepContext().Before(func(ctx context.Context, step *godog.Step) (context.Context, error) {
			if mine && !t.Failed() {
				t.Log("step:", step.Text)
			}
			return ctx, nil
		})
		sc.StepContext().After(func(ctx context.Context, _ *godog.Step, status godog.StepResultStatus, err error) (context.Context, error) {
			if mine && status == godog.StepPassed {
				passed++
			} else if mine && !t.Failed() && !t.Skipped() {
				t.Errorf("%s: %+v", status, err)
			}
			return ctx, nil
		})
		for _, steps := range slices.Concat([]stepSet{serverSteps}, stepSets[w.id]) {
			steps(sc, w)
		}
	}}.Run()
	if passed != len(scenario.Steps) || passed == 0 {
		t.Errorf("%d of %d steps passed", passed, len(scenario.Steps))
	}
}
