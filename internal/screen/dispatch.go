package screen

import "github.com/charmbracelet/x/ansi"

func (s *Screen) control(b byte) {
	s.printed = false
	switch b {
	case ansi.BS:
		s.backspace()
	case ansi.HT:
		s.tab(1, 1)
	case ansi.LF, ansi.VT, ansi.FF:
		if s.index(); s.modes.newline {
			s.carriageReturn()
		}
	case ansi.CR:
		s.carriageReturn()
	case ansi.SO:
		s.shiftTo(1)
	case ansi.SI:
		s.shiftTo(0)
	}
}

func (s *Screen) escape(intermediates []byte, final byte) {
	switch {
	case len(intermediates) == 1 && '(' <= intermediates[0] && intermediates[0] <= '+':
		s.designate(intermediates[0]-'(', final)
	case string(intermediates) == "#" && final == '8': // DECALN
		s.fill(s.whole(), cell{r: 'E'})
		s.margins = s.whole()
		s.moveTo(0, 0)
	case len(intermediates) > 0:
	case final == '7':
		s.saveCursor()
	case final == '8':
		s.restoreCursor()
	case final == 'D':
		s.index()
	case final == 'E':
		s.index()
		s.carriageReturn()
	case final == 'H':
		s.tabs[s.x] = true
	case final == 'M':
		s.reverseIndex()
	case final == '=', final == '>':
		s.modes.keypad = final == '='
	case final == 'c':
		s.reset()
	case final == 'n', final == 'o':
		s.shiftTo(2 + final - 'n')
	}
}

func (s *Screen) csi(c *csi) {
	switch {
	case c.intermediate != 0 && c.prefix == 0:
		s.csiWithIntermediate(c)
	case c.intermediate != 0:
	case c.prefix != 0:
		s.csiWithPrefix(c)
	case c.final == 'm':
		s.pen.apply(c)
		s.inkStale = true
	case !s.csiMoves(c):
		s.csiEdits(c)
	}
}

// csiMoves reports whether c is one that moves the cursor.
func (s *Screen) csiMoves(c *csi) bool {
	switch n, home := c.or(0, 1), s.addressable(); c.final {
	case 'A':
		s.moveBy(0, -n)
	case 'B':
		s.moveBy(0, n)
	case 'C':
		s.moveBy(n, 0)
	case 'D':
		s.moveBy(-n, 0)
	case 'E':
		s.moveBy(0, n)
		s.carriageReturn()
	case 'F':
		s.moveBy(0, -n)
		s.carriageReturn()
	case 'G', '`':
		s.moveTo(home.left+n-1, s.y)
	case 'H', 'f':
		s.moveTo(home.left+c.or(1, 1)-1, home.top+n-1)
	case 'I':
		s.tab(n, 1)
	case 'Z':
		s.tab(n, -1)
	case 'a':
		s.moveTo(s.x+n, s.y)
	case 'd':
		s.moveTo(s.x, home.top+n-1)
	case 'e':
		s.moveTo(s.x, s.y+n)
	case 'r', 's':
		s.setMargins(c)
	case 'u':
		s.restoreCursor()
	default:
		return false
	}
	return true
}

func (s *Screen) csiEdits(c *csi) {
	switch n := c.or(0, 1); c.final {
	case '@':
		s.shiftCells(n)
	case 'P':
		s.shiftCells(-n)
	case 'J':
		s.eraseInDisplay(c.or(0, 0))
	case 'K':
		s.eraseInLine(c.or(0, 0))
	case 'L':
		s.shiftLines(n)
	case 'M':
		s.shiftLines(-n)
	case 'S':
		if s.afford(area{bottom: min(n, s.rows), right: cellsPerScrolledRow}) {
			s.scrollUp(n)
		}
	case 'T':
		if c.n == 1 { // with more, it is for the mouse
			s.scroll(s.margins, n)
		}
	case 'X':
		s.wrapDue = false
		s.erase(s.y, s.x, min(s.x+n, s.cols))
	case 'b':
		s.repeat(n)
	case 'g':
		s.clearTabs(c.or(0, 0))
	case 'h', 'l':
		for _, mode := range c.values[:c.n] {
			s.modes.setStandard(int(mode), c.final == 'h')
		}
	case 't':
		s.window.stack(c.or(0, 0), c.or(1, 0))
	}
}

func (s *Screen) csiWithPrefix(c *csi) {
	switch kind := [2]byte{c.prefix, c.final}; string(kind[:]) {
	case "?h", "?l":
		for _, mode := range c.values[:c.n] {
			s.setPrivate(int(mode), c.final == 'h')
		}
	case "?J", "?K": // no cell is protected
		s.csiEdits(c)
	case ">m", ">n":
		if resource := c.or(0, 4); resource == 4 && c.final == 'm' {
			s.modes.otherKeys = c.or(1, 0)
		} else if resource == 4 {
			s.modes.otherKeys = 0
		}
	case ">u":
		s.keys.push(c.values[0])
	case "<u":
		s.keys.pop(c.or(0, 1))
	case "=u":
		s.keys.set(c.values[0], c.or(1, 1))
	}
}

func (s *Screen) csiWithIntermediate(c *csi) {
	switch kind, n := [2]byte{c.intermediate, c.final}, c.or(0, 1); string(kind[:]) {
	case " q":
		s.modes.cursorStyle = c.or(0, 0)
	case "!p":
		s.softReset()
	case " @": // SL
		s.shiftColumns(s.margins.left, -n)
	case " A": // SR
		s.shiftColumns(s.margins.left, n)
	case "'}": // DECIC
		s.shiftColumns(s.x, n)
	case "'~": // DECDC
		s.shiftColumns(s.x, -n)
	case "$x": // DECFRA
		if s.mixInk(); n < 0x7f && printable(byte(n)) {
			// A link would cost the history its whole length for each row.
			s.fill(s.rectangle(c, 1), cell{rune(n), s.styles.id(look{pen: s.nextLook().pen})})
		}
	case "$z": // DECERA
		s.mixInk()
		s.fill(s.rectangle(c, 0), cell{' ', s.blank})
	}
}
