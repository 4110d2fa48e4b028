// Package names says when two names are the same, and what a typed text names.
// The server and the command line have to agree on both.
package names

import (
	"strings"
	"unicode"

	"golang.org/x/text/secure/precis"
	"golang.org/x/text/unicode/norm"

	"bothy.example/terminal/reference/protocol"
)

// MinEnd is how many of an ID's last characters name it. Its beginning is a time, and much alike.
const MinEnd = 8

// Normalize returns the form in which a new name is stored: that of a nickname
// (RFC 8266), without the invisible characters that come along with pasted text.
// It fails if nothing is left, or a character is unfit for a name.
func Normalize(name string) (string, error) {
	// Some scripts are spelled with joiners, and the profile knows where they belong.
	normal, err := precis.Nickname.String(without(name, func(r rune) bool { return invisible(r) && !unicode.Is(unicode.Join_Control, r) }))
	if err != nil {
		return precis.Nickname.String(without(name, invisible))
	}
	return normal, nil
}

// Salvage is Normalize for a name that must not be refused. It drops the unfit
// characters, and may leave nothing.
func Salvage(name string) string {
	normal, err := Normalize(name)
	if err != nil {
		allowed := precis.Nickname.Allowed()
		normal, _ = Normalize(without(name, func(r rune) bool { return !allowed.Contains(r) }))
	}
	return normal
}

// Key is equal for names that differ only in case, spacing, Unicode form or invisible
// characters. It takes any text, since stored names may be older than Normalize.
func Key(name string) string {
	folded := strings.ToLower(strings.ToUpper(norm.NFKC.String(without(name, invisible)))) // upper case first joins σ and ς
	return strings.Join(strings.Fields(norm.NFKC.String(folded)), " ")
}

// Same reports whether typed is this name. A blank text, as from a variable that is not set, is none.
func Same(name, typed string) bool {
	key := Key(typed)
	return key != "" && key == Key(name)
}

// End returns typed as the end of an ID, which may be all of it, if it can be one.
func End(typed string) (end string, ok bool) {
	end = Key(typed)
	return end, len(end) >= MinEnd && strings.Trim(end, "0123456789abcdef-") == ""
}

// EndsIn reports whether typed is id or its end.
func EndsIn(id protocol.ID, typed string) bool {
	end, ok := End(typed)
	return ok && strings.HasSuffix(id.String(), end)
}

func invisible(r rune) bool {
	return r > unicode.MaxASCII && unicode.In(r, unicode.Cf, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point)
}

func without(text string, drop func(rune) bool) string {
	return strings.Map(func(r rune) rune {
		if drop(r) {
			return -1
		}
		return r
	}, text)
}
