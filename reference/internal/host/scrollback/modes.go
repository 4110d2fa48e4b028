package scrollback

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
)

// privateModes are the DEC private modes worth restoring, in the order of
// restoring. Those of one row exclude each other.
var privateModes = [...]struct {
	numbers []int
	usual   bool // on in a fresh terminal
}{
	{numbers: []int{47, 1047, 1049}},         // alternate screen
	{numbers: []int{1}},                      // application cursor keys
	{numbers: []int{5}},                      // reverse video
	{numbers: []int{7}, usual: true},         // wrap at the margin
	{numbers: []int{25}, usual: true},        // visible cursor
	{numbers: []int{66}},                     // application keypad
	{numbers: []int{9, 1000, 1002, 1003}},    // mouse tracking
	{numbers: []int{1005, 1006, 1015, 1016}}, // mouse encoding
	{numbers: []int{1004}},                   // focus events
	{numbers: []int{1007}},                   // the wheel sends cursor keys
	{numbers: []int{2004}},                   // bracketed paste
}

// modes is how a terminal differs from a fresh one. The zero value is no difference.
type modes struct {
	private     [len(privateModes)]int // the number that differs, by row
	keypad      bool
	insert      bool
	lineDrawing bool
	cursorStyle int
	otherKeys   int // xterm's modifyOtherKeys
	keyFlags    int // the top of kitty's keyboard stack
}

func (m *modes) escape(intermediates []byte, final byte) {
	switch {
	case string(intermediates) == "(":
		m.lineDrawing = final == '0'
	case len(intermediates) > 0:
	case final == '=', final == '>':
		m.keypad = final == '='
	case final == 'c':
		*m = modes{}
	}
}

func (m *modes) sequence(body []byte, final byte) {
	var marker byte
	if len(body) > 0 && body[0] >= '<' {
		marker, body = body[0], body[1:]
	}
	switch {
	case final == 'h', final == 'l':
		for parameter := range bytes.SplitSeq(body, []byte(";")) {
			if n := number(parameter); marker == '?' {
				m.setPrivate(n, final == 'h')
			} else if marker == 0 && n == 4 {
				m.insert = final == 'h'
			}
		}
	case final == 'q' && marker == 0 && bytes.HasSuffix(body, []byte(" ")):
		m.cursorStyle = number(body[:len(body)-1])
	case final == 'm' && marker == '>':
		if resource, value, _ := bytes.Cut(body, []byte(";")); string(resource) == "4" {
			m.otherKeys = number(value)
		}
	case final == 'u' && marker == '>':
		m.keyFlags = number(body)
	case final == 'u' && marker == '<':
		m.keyFlags = 0
	case final == 'p' && string(body) == "!": // soft reset
		m.keypad, m.insert, m.lineDrawing = false, false, false
		m.setPrivate(1, false)
		m.setPrivate(25, true)
		m.setPrivate(66, false)
	}
}

func (m *modes) setPrivate(number int, on bool) {
	for i, row := range privateModes {
		if slices.Contains(row.numbers, number) {
			m.private[i] = 0
			if on != row.usual {
				m.private[i] = number
			}
		}
	}
}

// number reads a parameter. One that is missing or malformed is 0.
func number(digits []byte) int {
	n, err := strconv.ParseUint(string(digits), 10, 16)
	if err != nil {
		return 0
	}
	return int(n)
}

// restore returns the output that takes a fresh terminal to m.
func (m *modes) restore() (out []byte) {
	add := func(needed bool, format string, args ...any) {
		if needed {
			out = fmt.Appendf(append(out, esc), format, args...)
		}
	}
	for i, number := range m.private {
		add(number != 0 && !privateModes[i].usual, "[?%dh", number)
		add(number != 0 && privateModes[i].usual, "[?%dl", number)
	}
	add(m.keypad, "=")
	add(m.insert, "[4h")
	add(m.lineDrawing, "(0")
	add(m.cursorStyle != 0, "[%d q", m.cursorStyle)
	add(m.otherKeys != 0, "[>4;%dm", m.otherKeys)
	add(m.keyFlags != 0, "[>%du", m.keyFlags)
	return out
}
