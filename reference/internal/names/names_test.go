package names_test

import (
	"testing"
	"unicode"

	"pgregory.net/rapid"

	"bothy.example/terminal/reference/internal/names"
)

// API-17
func TestNormalize(t *testing.T) {
	for typed, want := range map[string]string{
		" Build \u00a0 box ": "Build box",
		"la\u200db\u00ad":    "lab",
		"Jose\u200b\u0301":   "José",
		"❤\ufe0f lab":        "❤ lab",
		"نامه\u200cای":       "نامه\u200cای",
		"\u3164":             "",
		"mac \uf8ff":         "",
	} {
		if got, err := names.Normalize(typed); got != want || (err != nil) != (want == "") {
			t.Errorf("%+q gives %+q and %v", typed, got, err)
		}
	}
}

// API-17
func TestSame(t *testing.T) {
	for pair, want := range map[[2]string]bool{
		{"οδος", "ΟΔΟΣ"}: true, {"a  b", " A B"}: true, {"نامه\u200cای", "نامهای"}: true,
		{"José", "Jose"}: false, {"a b", "ab"}: false, {"\u200b", ""}: false,
	} {
		if names.Same(pair[0], pair[1]) != want {
			t.Errorf("%+q: want %v", pair, want)
		}
	}
}

// API-17
func TestWhatWasTypedFindsWhatWasStored(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		typed := rapid.StringOf(rapid.RuneFrom(nil, unicode.Latin, unicode.Greek, unicode.Arabic, unicode.Mn, unicode.Cf, unicode.Zs, unicode.Sk)).Draw(t, "typed")
		if stored, err := names.Normalize(typed); err == nil && !names.Same(stored, typed) {
			t.Fatalf("%+q is stored as %+q", typed, stored)
		}
	})
}
