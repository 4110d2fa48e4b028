package main

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"bothy.example/terminal/conformance/internal/suite"
	"bothy.example/terminal/spec"
)

// unobservable are the MUSTs that README.md leaves to the implementer.
var unobservable = regexp.MustCompile(`^((HST|SUR)-\d+|DEV-2[5-8]|LIM-12|LCK-(8|22|23))$`)

// withoutCases are the MUSTs for which the suite has no case yet.
var withoutCases = regexp.MustCompile(`^CHN-1[56]$`)

func TestTheCasesAreWellFormedAndComplete(t *testing.T) {
	for role, live := range liveCases {
		all, _, err := (&options{role: role, live: live}).cases()
		if err != nil {
			t.Fatal(err)
		}
		seen, cited := map[string]suite.Case{}, map[string]bool{}
		for _, c := range all {
			if _, again := seen[c.Name]; again || c.About == "" || strings.ContainsAny(c.Name, " #") {
				t.Errorf("%s %s: the name is taken or unusable, or the purpose is missing", role, c.Name)
			}
			for _, name := range slices.DeleteFunc([]string{c.Twin, c.After}, func(name string) bool { return name == "" }) {
				if needed, earlier := seen[name]; !earlier || needed.Level != spec.Base && needed.Part() != c.Part() && needed.Part() != string(c.Also) {
					t.Errorf("%s %s needs %s, which must come earlier and be of no higher level", role, c.Name, name)
				}
			}
			for _, id := range c.Requirements {
				if _, exists := spec.Lookup(id); !exists {
					t.Errorf("%s %s cites %s, which does not exist", role, c.Name, id)
				}
				cited[id] = true
			}
			seen[c.Name] = c
		}
		for _, r := range spec.Requirements() {
			if r.Must && r.Binds(spec.Role(role)) && r.Untested == "" && !cited[r.ID] && !unobservable.MatchString(r.ID) && !withoutCases.MatchString(r.ID) && (role != "server" || !leftToAServer(t, r.ID)) {
				t.Errorf("no %s case cites %s", role, r.ID)
			}
		}
	}
}
