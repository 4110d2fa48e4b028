package scenarios

import (
	"context"
	"reflect"
	"testing"

	"github.com/cucumber/godog"
)

const (
	sqlite   = "sqlite"
	postgres = "postgres"
)

// A world is what one scenario has set up. Its parts start when a step first needs them.
type world struct {
	T   *testing.T
	ctx context.Context // ends with the scenario

	id       string
	scenario *godog.Scenario
	database string
	notRun   string

	parts map[reflect.Type]any
}

func newWorld(t *testing.T, id string, scenario *godog.Scenario, database string) *world {
	w := &world{T: t, ctx: t.Context(), id: id, scenario: scenario, database: database, parts: map[reflect.Type]any{}}
	t.Cleanup(w.count)
	return w
}

// part returns the world's one T, so that each set of steps keeps its state in a type of its own.
func part[T any](w *world) *T {
	key := reflect.TypeFor[T]()
	if w.parts[key] == nil {
		w.parts[key] = new(T)
	}
	return w.parts[key].(*T)
}

// check fails the scenario on an error.
func (w *world) check(err error) {
	w.T.Helper()
	if err != nil {
		w.T.Fatal(err)
	}
}
