//go:build compat && linux

package compat

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
)

// moving are the members that change by being looked at, or by a restart.
var moving = []string{"last_seen_at", "connected", "connected_at"}

// list returns what each command prints as JSON.
func (s *site) list(commands []string) map[string]any {
	listings := map[string]any{}
	for _, command := range commands {
		var listing any
		s.decode(&listing, strings.Fields(command)...)
		if rows, ok := listing.([]any); listing == nil || ok && len(rows) == 0 {
			s.t.Fatalf("bothy %s lists nothing", command)
		}
		listings[command] = listing
	}
	return listings
}

func (s *site) expectKept(before map[string]any) {
	s.t.Helper()
	expectKept(s.t, "bothy", before, s.list(slices.Collect(maps.Keys(before))))
}

func expectKept(t *testing.T, what string, before, after any) {
	t.Helper()
	for _, loss := range lost(what, before, after) {
		t.Error(loss)
	}
}

// lost says what after lacks of before. An object may have gained members, and a list rows.
func lost(at string, before, after any) (losses []string) {
	switch before := before.(type) {
	case map[string]any:
		after, _ := after.(map[string]any)
		for name, value := range before {
			if !slices.Contains(moving, name) {
				losses = append(losses, lost(at+"/"+name, value, after[name])...)
			}
		}
	case []any:
		after, _ := after.([]any)
		for _, row := range before {
			nearest := []string{fmt.Sprintf("%s has lost %v", at, row)}
			for i, candidate := range after {
				if differences := lost(at, row, candidate); i == 0 || len(differences) < len(nearest) {
					nearest = differences
				}
			}
			losses = append(losses, nearest...)
		}
	default:
		if before != after {
			losses = append(losses, fmt.Sprintf("%s was %v, and is %v", at, before, after))
		}
	}
	return losses
}

func parse(t *testing.T, text []byte) (value any) {
	check(t, json.Unmarshal(text, &value))
	return value
}

// expectShown checks that a command still prints each word that it did.
func expectShown(t *testing.T, before, after string) {
	t.Helper()
	for word := range strings.FieldsSeq(before) {
		if word = strings.Trim(word, ","); !strings.Contains(after, word) {
			t.Errorf("%q is gone from:\n%s", word, after)
		}
	}
}
