package screen

import (
	"unicode"
	"unicode/utf8"
)

// maxMarks bounds the bytes of the marks that combine with one character.
const maxMarks = 32

func printable(b byte) bool { return ' ' <= b && b < 0x7f }

// printASCII prints as much of the text at the beginning of p as the row takes, and returns how much that is.
func (s *Screen) printASCII(p []byte) int {
	s.mixInk()
	s.makeRoom(1, s.ink)
	n, room := 1, min(len(p), s.edge()-s.x)
	for n < room && printable(p[n]) {
		n++
	}
	cells, ink := s.take(n, s.ink), s.ink
	for i, b := range p[:len(cells)] {
		cells[i] = cell{rune(b), ink}
	}
	return n
}

func (s *Screen) print(r rune) {
	if s.mixInk(); unicode.IsControl(r) {
		return
	}
	if w := width(r); w > 0 {
		s.put(cell{r, s.ink}, w == 2)
	} else if x := s.before(); x >= 0 {
		s.grid[s.y].store(x+1, s.cols)
		c := &s.grid[s.y].cells[x]
		if l := s.styles.looks[c.style]; len(l.marks.String())+utf8.RuneLen(r) <= maxMarks {
			l.marks = newText(l.marks.String() + string(r))
			c.r, c.style, s.inkStale = max(c.r, ' '), s.styles.id(l), true
		}
	}
}

// before returns the column of the character before the cursor, or -1.
func (s *Screen) before() int {
	x := s.next() - 1
	if x > 0 && s.grid[s.y].at(x).r == secondHalf {
		x--
	}
	return x
}

func (s *Screen) put(c cell, wide bool) {
	ink := c.style // of the blanks that it leaves
	if l := &s.styles.looks[ink]; l.marks != (text{}) {
		ink = s.styles.id(l.unmarked())
	}
	switch {
	case !wide:
		s.makeRoom(1, ink)
		s.take(1, ink)[0] = c
	case s.makeRoom(2, ink):
		cells := s.take(2, ink)
		cells[0], cells[1] = c, cell{secondHalf, ink}
	}
}

// makeRoom wraps if a character of n cells needs it, and reports whether that fits now.
func (s *Screen) makeRoom(n int, ink styleID) bool {
	if s.next()+n <= s.edge() {
		return true
	}
	if s.modes.noWrap || n > s.cols {
		s.wrapDue, s.printed = false, false
		return n == 1
	}
	r := s.grid[s.y]
	if !s.wrapDue {
		r.open(s.x, s.x+1, s.cols, ink)[0] = cell{padding, ink}
	}
	if s.fullWidth() {
		r.wraps = s.y < s.rows-1 || s.margins.bottom == s.rows
	}
	s.x = s.margins.left
	s.index()
	return true
}

// take moves the cursor over n cells, and returns them to be set.
func (s *Screen) take(n int, ink styleID) []cell {
	r, edge := s.grid[s.y], s.edge()
	if s.modes.insert {
		r.shift(s.x, edge, n, s.cols, ink)
	}
	cells := r.open(s.x, s.x+n, s.cols, ink)
	s.x, s.wrapDue, s.printed = min(s.x+n, edge-1), s.x+n == edge, true
	return cells
}

// repeat is REP, for at most the length of a row.
func (s *Screen) repeat(n int) {
	if !s.printed {
		return
	}
	s.mixInk()
	r, x := s.grid[s.y], s.before()
	c, wide, insert := r.at(x), r.wide(x), s.modes.insert
	if n = min(n, s.cols); insert && !s.afford(area{bottom: n, right: s.cols}) {
		return
	}
	for range n {
		s.put(c, wide)
	}
}
