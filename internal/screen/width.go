package screen

import (
	"unicode"

	"github.com/clipperhouse/displaywidth"
)

// width counts as glibc's wcwidth does, one character at a time. The console has a copy, which a test writes.
func width(r rune) int {
	switch {
	case r < 0x300, 0x1f1e6 <= r && r <= 0x1f1ff: // Latin with its soft hyphen, and each half of a flag
		return 1
	case 0x1160 <= r && r <= 0x11ff, 0xd7b0 <= r && r <= 0xd7ff: // the vowel and the end of a Hangul syllable
		return 0
	case 0x3248 <= r && r <= 0x324f: // numbers on black squares, among wide neighbours
		return 2
	}
	w := displaywidth.Rune(r)
	if w == 0 && unicode.Is(unicode.Prepended_Concatenation_Mark, r) { // such as the Arabic number sign
		return 1
	}
	return w
}
