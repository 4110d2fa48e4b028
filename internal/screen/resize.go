package screen

import "slices"

// Resize changes the window's size. The main page wraps its lines anew, and
// the alternate one is cropped, since its program draws it again.
func (s *Screen) Resize(cols, rows int) {
	if cols, rows = bounded(cols, rows); cols == s.cols && rows == s.rows {
		return
	}
	oldY := s.y
	if s.altMode == 0 {
		s.x, s.y, s.wrapDue = s.reflow(cols, rows, s.next(), s.y)
	} else {
		saved := &s.main.saved
		if x, y, _ := s.reflow(cols, rows, saved.x, saved.y); saved.set {
			saved.x, saved.y = x, y
		}
		s.cropAlternate(cols, rows)
	}
	if s.saved.set {
		s.saved.x, s.saved.y = min(s.saved.x, cols-1), clamp(s.saved.y+s.y-oldY, 0, rows-1)
	}
	s.cols, s.rows, s.printed = cols, rows, false
	s.margins = s.whole()
	s.fitTabs()
	s.sweep()
}

// cropAlternate drops rows at the top only as far as the cursor needs.
func (s *Screen) cropAlternate(cols, rows int) {
	dropped := max(s.y+1-rows, 0)
	grid := newGrid(rows)
	copy(grid, s.grid[dropped:])
	for _, r := range grid {
		r.crop(cols)
	}
	s.grid, s.x, s.y, s.wrapDue = grid, min(s.next(), cols-1), s.y-dropped, false
}

// reflow prints the main page on a screen of the new size, takes the result
// over, and returns where the cursor went.
func (s *Screen) reflow(cols, rows, x, y int) (newX, newY int, wrapDue bool) {
	f := flow{Screen: New(cols, rows, 0), old: s}
	joined, lines := s.history.open, 0
	if y == s.rows-1 { // a full screen stays full
		lines = rows
	}
	tail := s.history.takeBack(lines)
	f.history = s.history
	f.Write(tail)
	f.pen, f.link, f.charsets, f.ink, f.blank, f.inkStale = pen{}, text{}, charsets{}, 0, 0, false
	s.styles.adopt(f.styles.looks, f.grid)
	f.styles = s.styles

	first, last := s.editedRows(cols, y)
	if joined && first == 0 {
		f.newLine()
		joined = false
	}
	for i, r := range s.main.grid[:max(y+1, s.usedRows(&s.main))] {
		if i > 0 && !joined && !f.newLine() {
			break
		}
		width, cursor := s.cols, -1
		if first <= i && i <= last {
			width = min(width, cols)
			r.crop(width)
		}
		if i == y {
			cursor = min(x, width)
		}
		if !f.row(i, width, cursor, joined) {
			break
		}
		joined = r.wraps
	}
	s.main.grid, s.history = f.grid, f.history
	return min(f.cursorX, cols-1), slices.Index(f.grid, f.cursorRow), f.cursorX == cols
}

// editedRows returns the rows of the cursor's line if they are to stay as they
// are, and else an empty range. A line editor draws its line again after a
// resize, and counts on the old number of rows to find the beginning. Since a
// narrower window cuts them off, that needs a sign of such an editor.
func (s *Screen) editedRows(cols, y int) (first, last int) {
	if s.altMode != 0 || cols == s.cols || cols < s.cols && !s.modes.on(bracketedPaste) {
		return -1, -1
	}
	first, last = y, y
	for first > 0 && s.grid[first-1].wraps {
		first--
	}
	for s.grid[last].wraps {
		last++
	}
	return first, last
}

// usedRows returns how many rows there are up to the last that shows anything.
func (s *Screen) usedRows(p *page) int {
	for y, r := range slices.Backward(p.grid) {
		if n, fill := r.extent(s.cols, &s.styles); n > 0 || fill != 0 || y > 0 && p.grid[y-1].wraps {
			return y + 1
		}
	}
	return 0
}

// A flow is a new screen while the old one's rows are printed on it. Its
// methods report false when more would scroll the cursor's row away.
type flow struct {
	*Screen
	old       *Screen
	cursorRow *row
	cursorX   int
}

func (f *flow) full() bool { return f.y == f.rows-1 && f.grid[0] == f.cursorRow }

func (f *flow) newLine() bool {
	if f.full() {
		return false
	}
	f.carriageReturn()
	f.index()
	return true
}

// row prints the first width columns of old row y. The cursor is before the column that it names, if any.
func (f *flow) row(y, width, cursor int, joined bool) bool {
	r := f.old.main.grid[y]
	n, fill := r.extent(width, &f.styles)
	if r.wraps && r.at(n-1).r == padding && f.old.main.grid[y+1].wide(0) {
		n--
	}
	if joined && f.cols == f.old.cols {
		n = max(n, 1)
	}
	for x := range max(n, cursor) {
		c, cells := r.at(x), 1
		if r.wide(x) {
			cells = 2
		}
		if c.r != secondHalf {
			if f.next()+cells > f.cols && f.full() {
				return false
			}
			f.put(cell{max(c.r, ' '), c.style}, cells == 2)
		}
		if x == cursor {
			f.cursorRow, f.cursorX = f.grid[f.y], max(f.before(), 0)
		}
	}
	if cursor >= n {
		f.cursorRow, f.cursorX = f.grid[f.y], f.next()
	}
	f.grid[f.y].fill = fill
	return true
}
