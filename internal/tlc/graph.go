package tlc

import (
	"encoding/json"
	"fmt"
	"slices"
)

// Graph holds the transitions that a model printed as <<from, step, to>>,
// each once. Node 0 is where the first of them began. A state that is printed as
// [opaque |-> state] is told apart from the others, but stored as null.
type Graph struct {
	Nodes []json.RawMessage `json:"nodes"`
	Steps []json.RawMessage `json:"steps"`
	// Edges lists for each node what leaves it, as indexes: {step, node}.
	Edges [][][2]int `json:"edges"`
}

func newGraph(printed [][]any) (Graph, error) {
	var g Graph
	nodes, steps := table{}, table{}
	for _, edge := range printed {
		if len(edge) != 3 {
			return g, fmt.Errorf("the model printed %v in place of <<from, step, to>>", edge)
		}
		from := nodes.index(&g.Nodes, edge[0])
		out := [2]int{steps.index(&g.Steps, edge[1]), nodes.index(&g.Nodes, edge[2])}
		for len(g.Edges) < len(g.Nodes) {
			g.Edges = append(g.Edges, [][2]int{})
		}
		if !slices.Contains(g.Edges[from], out) {
			g.Edges[from] = append(g.Edges[from], out)
		}
	}
	return g, nil
}

// table numbers values in the order of their first appearance.
type table map[string]int

func (t table) index(list *[]json.RawMessage, v any) int {
	data, _ := json.Marshal(v) // parseValue makes only what JSON can hold
	i, ok := t[string(data)]
	if !ok {
		i = len(*list)
		t[string(data)] = i
		if record, _ := v.(map[string]any); record["opaque"] != nil {
			data = []byte("null")
		}
		*list = append(*list, data)
	}
	return i
}

// Paths returns for each node a shortest list of steps that leads there from
// node 0, and nil for a node that none does.
func (g Graph) Paths() [][]int {
	paths := make([][]int, len(g.Nodes))
	paths[0] = []int{}
	for queue := []int{0}; len(queue) > 0; queue = queue[1:] {
		for _, edge := range g.Edges[queue[0]] {
			if to := edge[1]; paths[to] == nil {
				paths[to] = append(slices.Clone(paths[queue[0]]), edge[0])
				queue = append(queue, to)
			}
		}
	}
	return paths
}
