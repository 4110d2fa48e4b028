package screen

import (
	"strings"
	"unicode"
)

// Text makes a string from a server or a host safe to print on one line (DEV-28).
func Text(s string) string {
	return strings.Map(func(r rune) rune {
		if unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp) {
			return unicode.ReplacementChar
		}
		return r
	}, s)
}
