package main

import (
	"go/parser"
	"go/token"
	"slices"
	"testing"

	"bothy.example/terminal/conformance/internal/devicecases"
	"bothy.example/terminal/conformance/internal/hostcases"
	"bothy.example/terminal/conformance/internal/offlinecases"
	"bothy.example/terminal/conformance/internal/suite"
	"bothy.example/terminal/internal/testkit"
)

// Building them all is for make mutants. This notices at once when the code moves from under one.
func TestEveryMutantStillApplies(t *testing.T) {
	deviceVectors, err := offlinecases.All("device")
	testkit.Check(t, err)
	hostVectors, err := offlinecases.All("host")
	testkit.Check(t, err)
	hostCases, err := hostcases.All()
	testkit.Check(t, err)
	for role, cases := range map[string][]suite.Case{"device": append(deviceVectors, devicecases.All()...), "host": append(hostVectors, hostCases...)} {
		for _, m := range roles[role] {
			path, text, err := m.apply(testkit.Root(t))
			if err == nil {
				_, err = parser.ParseFile(token.NewFileSet(), path, text, parser.SkipObjectResolution)
			}
			if err != nil {
				t.Errorf("the %s that %s: %v", role, m.fault, err)
			}
			if !slices.ContainsFunc(cases, func(c suite.Case) bool { return c.Name == m.catcher }) {
				t.Errorf("the %s that %s: there is no case %s", role, m.fault, m.catcher)
			}
		}
	}
}
