package screen

import (
	"fmt"
	"slices"
)

const (
	reverseWrap    = 45
	bracketedPaste = 2004
)

// The private modes that change no cell, and are only passed on.
var (
	mouseTracking = []int{9, 1000, 1001, 1002, 1003} // these exclude each other
	usuallyOff    = []int{1, 5, reverseWrap, 1004, 1005, 1006, 1015, 1016, bracketedPaste, 2026, 2031, 2048, 7727}
	usuallyOn     = []int{25}
	// The person's settings decide how these begin, so either value is a change.
	eitherWay = []int{8, 12, 67, 1007, 1034, 1035, 1036, 1039, 2027}
)

// modes is how a terminal differs from a fresh one.
type modes struct {
	noWrap, insert, newline, keypad, sideMargins bool

	cursorStyle int
	otherKeys   int       // xterm's modifyOtherKeys
	private     []setting // the oldest first, since the last mouse encoding that a terminal knows wins
}

type setting struct {
	mode int
	on   bool
}

func (m *modes) on(mode int) bool { return slices.Contains(m.private, setting{mode, true}) }

func (m *modes) forget(modes ...int) {
	m.private = slices.DeleteFunc(m.private, func(s setting) bool { return slices.Contains(modes, s.mode) })
}

func (m *modes) note(mode int, on bool) {
	tracks := slices.Contains(mouseTracking, mode)
	if m.forget(mode); tracks {
		m.forget(mouseTracking...)
	}
	if on && (tracks || slices.Contains(usuallyOff, mode)) || !on && slices.Contains(usuallyOn, mode) || slices.Contains(eitherWay, mode) {
		m.private = append(m.private, setting{mode, on})
	}
}

func (m *modes) setStandard(mode int, on bool) {
	switch mode {
	case 4:
		m.insert = on
	case 20:
		m.newline = on
	}
}

func (m *modes) softReset() {
	m.noWrap, m.insert, m.keypad, m.cursorStyle = false, false, false, 0
	m.forget(1, 25, reverseWrap)
}

func (s *Screen) setPrivate(mode int, on bool) {
	switch mode {
	case 6:
		s.origin = on
		s.moveTo(0, 0)
	case 7:
		s.modes.noWrap = !on
	case 66:
		s.modes.keypad = on
	case 69:
		s.setSideMargins(on)
	case 47, 1047, 1048, 1049:
		s.switchPage(mode, on)
	default:
		s.modes.note(mode, on)
	}
}

// switchPage acts on the modes that change the page (47, 1047), save the cursor (1048), or do both (1049).
func (s *Screen) switchPage(mode int, on bool) {
	saves, switches := mode >= 1048, mode != 1048
	if on && saves {
		s.saveCursor()
	}
	if on && switches && s.altMode == 0 {
		s.page, s.altMode, s.wrapDue = &page{grid: newGrid(s.rows)}, mode, false
		s.eraseRows(0, s.rows)
	}
	if !on && switches {
		s.leaveAlternate()
	}
	if !on && saves {
		s.restoreCursor()
	}
}

func (s *Screen) leaveAlternate() {
	if s.altMode != 0 {
		s.page, s.altMode, s.wrapDue = &s.main, 0, false
	}
}

func (m *modes) append(out []byte) []byte {
	for _, s := range m.private {
		out = appendIf(out, s.on, "\x1b[?%dh", s.mode)
		out = appendIf(out, !s.on, "\x1b[?%dl", s.mode)
	}
	out = appendIf(out, m.noWrap, "\x1b[?7l")
	out = appendIf(out, m.sideMargins, "\x1b[?69h")
	out = appendIf(out, m.insert, "\x1b[4h")
	out = appendIf(out, m.newline, "\x1b[20h")
	out = appendIf(out, m.keypad, "\x1b=")
	out = appendIf(out, m.cursorStyle != 0, "\x1b[%d q", m.cursorStyle)
	return appendIf(out, m.otherKeys != 0, "\x1b[>4;%dm", m.otherKeys)
}

func appendIf(out []byte, needed bool, format string, args ...any) []byte {
	if !needed {
		return out
	}
	return fmt.Appendf(out, format, args...)
}

// A keyStack holds the flags of kitty's keyboard protocol. Each page has its own.
type keyStack struct {
	flags [16]uint16
	top   int
}

func (k *keyStack) push(flags uint16) {
	if k.top == len(k.flags)-1 {
		k.top = copy(k.flags[:], k.flags[1:]) - 1
	}
	k.top++
	k.flags[k.top] = flags
}

func (k *keyStack) pop(n int) {
	clear(k.flags[max(k.top-n+1, 0):])
	k.top = max(k.top-n, 0)
}

func (k *keyStack) set(flags uint16, how int) {
	switch how {
	case 1:
		k.flags[k.top] = flags
	case 2:
		k.flags[k.top] |= flags
	case 3:
		k.flags[k.top] &^= flags
	}
}

func (k *keyStack) append(out []byte) []byte {
	out = appendIf(out, k.flags[0] != 0, "\x1b[=%du", k.flags[0])
	for _, flags := range k.flags[1 : k.top+1] {
		out = fmt.Appendf(out, "\x1b[>%du", flags)
	}
	return out
}
