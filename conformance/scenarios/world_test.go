package scenarios

import (
	"context"
	"fmt"
	"reflect"
	"testing"

	"bothy.example/terminal/internal/testkit"
)

const (
	sqlite   = "sqlite"
	postgres = "postgres"
)

// A world is what one scenario has set up. Its parts start when a step first needs them.
type world struct {
	T   *run
	ctx context.Context // ends with the scenario

	id, database string
	parts        map[reflect.Type]any
}

func newWorld(t *testing.T, id, database string) *world {
	return &world{T: &run{T: t}, ctx: t.Context(), id: id, database: database, parts: map[reflect.Type]any{}}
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
func (w *world) check(err error) { w.T.Helper(); testkit.Check(w.T, err) }

func equal[T comparable](got, want T, what string) error {
	if got != want {
		return fmt.Errorf("%s: got %v, want %v", what, got, want)
	}
	return nil
}
