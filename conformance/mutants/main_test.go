package main

import (
	"regexp"
	"slices"
	"testing"

	"bothy.example/terminal/conformance/internal/devicecases"
	"bothy.example/terminal/conformance/internal/hostcases"
	"bothy.example/terminal/conformance/internal/offlinecases"
	"bothy.example/terminal/conformance/internal/servercases"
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
	for role, cases := range map[string][]suite.Case{
		"device": append(deviceVectors, devicecases.All()...), "host": append(hostVectors, hostCases...), "server": servercases.All(),
	} {
		trials := trialsOf(role, regexp.MustCompile(""))
		if _, err := withSwitches(testkit.Root(t), trials); err != nil {
			t.Error(err)
		}
		for _, m := range trials {
			if !slices.ContainsFunc(cases, func(c suite.Case) bool { return c.Name == m.catcher }) {
				t.Errorf("the %s that %s: there is no case %s", role, m.fault, m.catcher)
			}
		}
	}
}
