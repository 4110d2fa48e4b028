package screen

import "slices"

// unwrap ends the line at row y. Above the first row is the history.
func (s *Screen) unwrap(y int) {
	if y >= 0 {
		s.grid[y].wraps = false
	} else if s.altMode == 0 && s.history.open {
		s.history.endLine()
		s.history.trim()
	}
}

func (s *Screen) erase(y, from, to int) {
	s.mixInk()
	r := s.grid[y]
	if to < s.cols {
		setAll(r.open(from, to, s.cols, s.blank), cell{' ', s.blank})
		return
	}
	if r.split(from, s.blank); r.fill != s.blank {
		r.store(from, s.cols)
	}
	r.cells, r.fill, r.wraps = r.cells[:min(from, len(r.cells))], s.blank, false
	if from == 0 {
		s.unwrap(y - 1)
	}
}

func (s *Screen) eraseRows(from, to int) {
	if s.mixInk(); from < to {
		s.unwrap(from - 1)
	}
	for _, r := range s.grid[from:to] {
		r.clear(s.blank)
	}
}

// next returns the column of the next character. With a wrap due, that lies past the edge.
func (s *Screen) next() int {
	if s.wrapDue {
		return s.x + 1
	}
	return s.x
}

func (s *Screen) eraseInLine(which int) {
	switch which {
	case 0:
		s.erase(s.y, s.next(), s.cols)
	case 1:
		s.erase(s.y, 0, s.x+1)
	case 2:
		s.erase(s.y, 0, s.cols)
	}
}

func (s *Screen) eraseInDisplay(which int) {
	switch s.eraseInLine(which); {
	case which == 0:
		s.eraseRows(s.y+1, s.rows)
	case which == 1:
		s.eraseRows(0, s.y)
	case which == 2:
		s.eraseRows(0, s.rows)
	case which == 3 && s.altMode == 0:
		s.history.clear()
	}
}

func (s *Screen) fill(a area, c cell) {
	if a.top >= a.bottom || a.left >= a.right || !s.afford(a) {
		return
	}
	for _, r := range s.grid[a.top:a.bottom] {
		setAll(r.open(a.left, a.right, s.cols, c.style), c)
	}
}

func (s *Screen) betweenSides() bool { return s.margins.left <= s.x && s.x < s.margins.right }

func (s *Screen) inMargins() bool {
	return s.betweenSides() && s.margins.top <= s.y && s.y < s.margins.bottom
}

func (s *Screen) fullWidth() bool { return s.margins.left == 0 && s.margins.right == s.cols }

// shiftCells inserts n cells at the cursor, or deletes -n.
func (s *Screen) shiftCells(n int) {
	s.mixInk()
	s.wrapDue = false
	s.grid[s.y].shift(s.x, s.edge(), n, s.cols, s.blank)
}

// shiftColumns inserts n columns at x, or deletes -n.
func (s *Screen) shiftColumns(x, n int) {
	if s.mixInk(); s.inMargins() && s.afford(s.margins) {
		for _, r := range s.grid[s.margins.top:s.margins.bottom] {
			r.shift(x, s.margins.right, n, s.cols, s.blank)
			r.wraps = false
		}
	}
}

// shiftLines inserts n lines at the cursor, or deletes -n.
func (s *Screen) shiftLines(n int) {
	if s.wrapDue = false; s.inMargins() {
		a := s.margins
		a.top, s.x = s.y, a.left
		s.scroll(a, n)
	}
}

func (s *Screen) index() {
	if s.wrapDue = false; s.y != s.margins.bottom-1 {
		s.y = min(s.y+1, s.rows-1)
	} else if s.betweenSides() {
		s.scrollUp(1)
	}
}

func (s *Screen) reverseIndex() {
	if s.wrapDue = false; s.y != s.margins.top {
		s.y = max(s.y-1, 0)
	} else if s.betweenSides() {
		s.scroll(s.margins, 1)
	}
}

// scrollUp keeps the rows that leave the top of the main page.
func (s *Screen) scrollUp(n int) {
	if s.altMode != 0 || s.margins.top > 0 || !s.fullWidth() {
		s.scroll(s.margins, -n)
		return
	}
	s.mixInk()
	rows := s.grid[:s.margins.bottom]
	for _, r := range rows[:min(n, len(rows))] {
		s.history.add(r, s.cols, &s.styles)
	}
	rotate(rows, -n, s.blank)
}

// scroll moves the rows of a down by n, or up by -n.
func (s *Screen) scroll(a area, n int) {
	s.mixInk()
	rows := s.grid[a.top:a.bottom]
	if s.fullWidth() {
		s.unwrap(a.top - 1)
		rotate(rows, n, s.blank)
		s.unwrap(a.bottom - 1)
		return
	}
	if !s.afford(a) {
		return
	}
	for _, r := range rows {
		r.store(a.right, s.cols)
		r.open(a.left, a.right, s.cols, s.blank)
	}
	for i := range rows {
		y := i
		if n > 0 {
			y = len(rows) - 1 - i
		}
		if cells := rows[y].cells[a.left:a.right]; 0 <= y-n && y-n < len(rows) {
			copy(cells, rows[y-n].cells[a.left:])
		} else {
			setAll(cells, cell{' ', s.blank})
		}
	}
}

// rotate moves rows down by n, or up by -n. Those that leave come in empty at the other end.
func rotate(rows []*row, n int, blank styleID) {
	if n == -1 { // a line feed
		first := rows[0]
		rows[copy(rows, rows[1:])] = first
		first.clear(blank)
		return
	}
	n = clamp(n, -len(rows), len(rows))
	cut, leaving := -n, rows[:max(-n, 0)]
	if n > 0 {
		cut, leaving = len(rows)-n, rows[len(rows)-n:]
	}
	for _, r := range leaving {
		r.clear(blank)
	}
	slices.Reverse(rows[:cut])
	slices.Reverse(rows[cut:])
	slices.Reverse(rows)
}
