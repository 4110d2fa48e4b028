package screen

import (
	"strings"
	"testing"
)

// A narrow window cuts output anywhere, and the link may break right there.
func TestASmallPieceKeepsItsHalfCharacterBack(t *testing.T) {
	for _, c := range []struct {
		pieces []string
		shown  string
	}{
		{[]string{"я\xd1"}, "я"},
		{[]string{"я", "abc", "\xe2", "\x82"}, "яabc"},
		{[]string{"я\xd1", "\x8f"}, "яя"},
		{[]string{"caf\xe9"}, "caf\xe9"}, // Latin-1, for which no second half will come
		{[]string{"я", "\xe9 ", "\xe9"}, "я\xe9 \xe9"},
	} {
		var shown strings.Builder
		d := &Display{out: &shown}
		for _, piece := range c.pieces {
			_, _ = d.pass([]byte(piece))
		}
		if shown.String() != c.shown {
			t.Errorf("%q shows %q, want %q", c.pieces, shown.String(), c.shown)
		}
	}
}
