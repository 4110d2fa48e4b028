package scenarios

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/cucumber/godog"

	"bothy.example/terminal/internal/testkit"
)

// A feature is the file of one ID.
type feature struct {
	id, title string
	options   godog.Options
	scenarios []*godog.Scenario
}

// readFeatures returns the features with the scenarios that a tag expression selects.
func readFeatures(t *testing.T, tags string) (features []feature) {
	paths, _ := filepath.Glob(filepath.Join(testkit.Root(t), "features", "*.feature"))
	for _, path := range paths {
		options := godog.Options{Paths: []string{path}, Tags: tags, Strict: true, Format: "progress", Output: io.Discard}
		parsed, err := godog.TestSuite{Options: &options}.RetrieveFeatures()
		testkit.Check(t, err)
		for _, f := range parsed {
			if len(f.Pickles) > 0 {
				features = append(features, feature{strings.ToUpper(strings.TrimSuffix(filepath.Base(path), ".feature")), f.Feature.Name, options, f.Pickles})
			}
		}
	}
	if len(features) == 0 {
		t.Fatalf("no scenario matches TAGS=%q", tags)
	}
	return features
}

// TestFeatures runs the scenarios that the tag expression in TAGS selects, or all if it is empty.
// Without TAGS it saves time: it leaves out those for the soak, and gives each of the others one database.
func TestFeatures(t *testing.T) {
	tags, set := os.LookupEnv("TAGS")
	if !set {
		tags = "~@soak"
	}
	for _, f := range readFeatures(t, tags) {
		for i, scenario := range f.scenarios {
			databases := databasesOf(scenario)
			if !set {
				databases = databases[i%len(databases):][:1]
			}
			for _, database := range databases {
				t.Run(strings.TrimSuffix(f.id+"/"+scenario.Name+"/"+database, "/"), func(t *testing.T) {
					t.Parallel()
					w := newWorld(t, f.id, database)
					t.Cleanup(func() { count(f, w.T) })
					runScenario(w, scenario, f.options)
				})
			}
		}
	}
}

func tagged(scenario *godog.Scenario, name string) bool {
	for _, tag := range scenario.Tags {
		if strings.EqualFold(tag.Name, name) {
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

func needLinux(t testing.TB) {
	if runtime.GOOS != "linux" {
		testkit.Skip(t, "the reference host runs on Linux only", "run the tests there")
	}
}

// runScenario has godog run one scenario of a file on this goroutine, so that steps can use the real testing.T.
func runScenario(w *world, scenario *godog.Scenario, options godog.Options) {
	t := w.T
	if tagged(scenario, "@windows") { // no tool would enable it, so STRICT=1 lets it pass
		t.Skip("it needs a host for Windows, which the reference does not have")
	}
	needLinux(t)
	passed, mine := 0, false
	godog.TestSuite{Options: &options, ScenarioInitializer: func(sc *godog.ScenarioContext) {
		sc.Before(func(ctx context.Context, s *godog.Scenario) (context.Context, error) {
			if mine = s.Id == scenario.Id; !mine {
				return ctx, godog.ErrSkip
			}
			defineSteps(sc, w)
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
	}}.Run()
	if passed != len(scenario.Steps) || passed == 0 {
		t.Errorf("%d of %d steps passed", passed, len(scenario.Steps))
	}
}
