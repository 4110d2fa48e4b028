package main

import (
	"go/parser"
	"go/token"
	"slices"
	"testing"

	"bothy.example/terminal/conformance/internal/servercases"
	"bothy.example/terminal/conformance/internal/suite"
	"bothy.example/terminal/internal/testkit"
)

func TestEveryServerMutantStillApplies(t *testing.T) {
	sources, err := serverSources(testkit.Root(t))
	testkit.Check(t, err)
	for path, text := range sources {
		_, err := parser.ParseFile(token.NewFileSet(), path, text, parser.SkipObjectResolution)
		testkit.Check(t, err)
	}
	cases, picked := servercases.All(), map[string]bool{}
	for _, m := range serverMutants {
		if picked[m.fault] || !slices.ContainsFunc(cases, func(c suite.Case) bool { return c.Name == m.catcher }) {
			t.Errorf("the server that %s: there are two of it, or there is no case %s", m.fault, m.catcher)
		}
		picked[m.fault] = true
	}
}
