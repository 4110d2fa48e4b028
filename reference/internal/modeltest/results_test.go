package modeltest

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"bothy.example/terminal/internal/must"
	"bothy.example/terminal/internal/testkit"
	"bothy.example/terminal/internal/tlc"
	"bothy.example/terminal/reference/protocol"
)

func suite(t testing.TB) *tlc.Suite {
	t.Helper()
	return must.Get(tlc.Open(filepath.Join(testkit.Root(t), "tla")))
}

func TestResultsAreThoseOfTodaysModels(t *testing.T) {
	check(t, suite(t).Fresh())
}

func TestEveryMutantOfTheModelsIsCaughtOrExplained(t *testing.T) {
	check(t, suite(t).FreshMutants())
}

func result(t testing.TB, config string) *tlc.Result {
	t.Helper()
	r, err := suite(t).Result(config)
	check(t, err)
	return r
}

func decode[T any](t testing.TB, raw []json.RawMessage) []T {
	t.Helper()
	values := make([]T, len(raw))
	for i := range raw {
		if err := json.Unmarshal(raw[i], &values[i]); err != nil {
			t.Fatalf("%s: %v", raw[i], err)
		}
	}
	return values
}

// eachEdge calls check on every transition that TLC printed for a config.
func eachEdge[Node, Step any](t *testing.T, config string, check func(from Node, step Step, to Node) error) {
	t.Helper()
	g := result(t, config).Graph
	nodes, steps := decode[Node](t, g.Nodes), decode[Step](t, g.Steps)
	count := 0
	for from, edges := range g.Edges {
		for _, e := range edges {
			count++
			if err := check(nodes[from], steps[e[0]], nodes[e[1]]); err != nil {
				t.Fatalf("the code differs from the model: %v\nfrom %s\nstep %s\nto   %s", err, g.Nodes[from], g.Steps[e[0]], g.Nodes[e[1]])
			}
		}
	}
	if count == 0 {
		t.Fatalf("%s has no edges", config)
	}
	t.Logf("%d edges", count)
}

func differs[T comparable](what string, code, model T) error {
	if code != model {
		return fmt.Errorf("%s is %+v in the code, and %+v in the model", what, code, model)
	}
	return nil
}

// secret derives the bytes that stand for a name of the model.
func secret(name ...any) [32]byte { return sha256.Sum256(fmt.Appendln(nil, name...)) }

// id derives the UUIDv7 that stands for a name of the model.
func id(name ...any) protocol.ID {
	sum := secret(name...)
	v := protocol.ID(sum[:16])
	copy(v[:], "\x01\x9b\x7c\xa9")
	v[6], v[8] = 0x70|v[6]&0x0f, 0x80|v[8]&0x3f
	return v
}

// The model counts time from epoch, in ticks.
const tick = 30 * time.Second

var epoch = time.Date(2026, 1, 2, 3, 4, 0, 0, time.UTC)

func ticks(n int) time.Duration { return time.Duration(n) * tick }

func at(n int) time.Time { return epoch.Add(ticks(n)) }

var check = testkit.Check

// constant returns the number that a config gives to name.
func constant(t testing.TB, config, name string) (n int) {
	t.Helper()
	_, value, _ := strings.Cut(string(must.Get(os.ReadFile(filepath.Join(suite(t).Dir, "configs", config+".cfg")))), name+" = ")
	must.Get(fmt.Sscan(value, &n))
	return n
}
