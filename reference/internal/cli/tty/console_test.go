package tty

import (
	"io"
	"testing"
	"unicode/utf16"
)

func TestAConsoleGivesEveryKey(t *testing.T) {
	const typed = "\x1aa\x1a\x00é🙂🙂\x1b[A\r"
	for piece := 1; piece < 5; piece++ {
		units := utf16.Encode([]rune(typed))
		got, err := io.ReadAll(&consoleReader{read: func(p []uint16) (int, error) {
			n := copy(p[:piece], units)
			units = units[n:]
			return n, nil
		}})
		if string(got) != typed || err != nil {
			t.Errorf("in pieces of %d: %q, %v", piece, got, err)
		}
	}
}
