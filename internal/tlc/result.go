package tlc

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// Result is the committed outcome of one config.
type Result struct {
	Sources        map[string]string `json:"sources"`
	Verdict        string            `json:"verdict"`
	States         int               `json:"states"`
	Seen           []string          `json:"seen"` // the properties that have a witness, and the actions that are taken
	Counterexample []json.RawMessage `json:"counterexample"`
	Graph
}

// Check runs TLC on a config.
func (s *Suite) Check(ctx context.Context, jar, name string) (*Result, error) {
	sources, err := s.sources(name)
	if err != nil {
		return nil, err
	}
	c, err := s.settings(name)
	if err != nil {
		return nil, err
	}
	module := s.Configs[name].Module
	files := map[string]string{module + ".cfg": c.text}
	if s.isWatched(name, c) {
		module, files = "Watched", c.watched(module)
	}
	out, err := explain(s.execute(ctx, jar, module, files, compilerFor(s.Configs[name].States)))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	seen := actionsAmong(out.takeNotes()[0])
	graph, err := newGraph(out.Printed)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return &Result{sources, out.Verdict, out.States, seen, out.Counterexample, graph}, nil
}

func (s *Suite) resultFile(name string) string {
	return filepath.Join(s.Dir, "results", name+".json")
}

// Result returns the committed result of a config, provided that it is that of
// today's sources and is what the manifest expects.
func (s *Suite) Result(name string) (*Result, error) {
	if _, ok := s.Configs[name]; !ok {
		return nil, fmt.Errorf("%s has no config %q", manifestFile, name)
	}
	sources, err := s.sources(name)
	if err != nil {
		return nil, err
	}
	data, err := os.ReadFile(s.resultFile(name))
	if err != nil {
		return nil, fmt.Errorf("%w; run `make tla`", err)
	}
	r := &Result{}
	if err := json.Unmarshal(data, r); err != nil {
		return nil, fmt.Errorf("%s: %w", s.resultFile(name), err)
	}
	if file := Changed(r.Sources, sources); file != "" {
		return nil, fmt.Errorf("%s has changed since TLC last checked it; run `make tla`", file)
	}
	return r, s.Judge(name, r)
}

// Save commits r to the results folder, one step or state to a line.
func (s *Suite) Save(name string, r *Result) error {
	sources, err := json.MarshalIndent(r.Sources, " ", " ")
	if err != nil {
		return err
	}
	text := fmt.Appendf(nil, "{\n \"sources\": %s,\n \"verdict\": %q,\n \"states\": %d", sources, r.Verdict, r.States)
	if len(r.Seen) > 0 {
		text = fmt.Appendf(text, ",\n \"seen\": [\"%s\"]", strings.Join(r.Seen, `", "`))
	}
	edges := make([]json.RawMessage, len(r.Edges))
	for i := range edges {
		if edges[i], err = json.Marshal(r.Edges[i]); err != nil {
			return err
		}
	}
	text = appendList(text, "counterexample", r.Counterexample)
	text = appendList(text, "nodes", r.Nodes)
	text = appendList(text, "steps", r.Steps)
	text = appendList(text, "edges", edges)
	if err := os.MkdirAll(filepath.Dir(s.resultFile(name)), 0o755); err != nil {
		return err
	}
	return os.WriteFile(s.resultFile(name), append(text, "\n}\n"...), 0o644)
}

func appendList(text []byte, name string, items []json.RawMessage) []byte {
	if len(items) == 0 {
		return text
	}
	text = fmt.Appendf(text, ",\n %q: [\n", name)
	for _, item := range items {
		text = fmt.Appendf(text, "%s,\n", item)
	}
	return append(bytes.TrimSuffix(text, []byte(",\n")), "\n ]"...)
}
