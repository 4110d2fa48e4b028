package screen

// A cursor is what DECSC saves.
type cursor struct {
	x, y     int
	pen      pen
	origin   bool // positions count from the margins
	charsets charsets
}

type savedCursor struct {
	cursor
	set      bool
	restored bool // the program has gone back to it, so a device may use the place for itself
}

// charsets are G0 to G3, each by its final byte or 0 for ASCII, and the one in use.
type charsets struct {
	g     [4]byte
	shift byte
}

func (s *Screen) designate(g, final byte) {
	if final == 'B' {
		final = 0
	}
	s.charsets.g[g], s.inkStale = final, true
}

func (s *Screen) shiftTo(g byte) { s.charsets.shift, s.inkStale = g, true }

func (s *Screen) saveCursor() { s.saved = savedCursor{cursor: s.cursor, set: true} }

func (s *Screen) restoreCursor() {
	s.cursor, s.saved.restored, s.inkStale = s.saved.cursor, s.saved.set, true
	s.moveTo(s.x, s.y)
}

// addressable returns the area that the cursor cannot leave.
func (s *Screen) addressable() area {
	if s.origin {
		return s.margins
	}
	return s.whole()
}

func (s *Screen) moveTo(x, y int) {
	a := s.addressable()
	s.x, s.y, s.wrapDue = clamp(x, a.left, a.right-1), clamp(y, a.top, a.bottom-1), false
}

// moveBy stops at a margin that is in its way.
func (s *Screen) moveBy(dx, dy int) {
	s.moveTo(along(s.x, dx, s.margins.left, s.margins.right), along(s.y, dy, s.margins.top, s.margins.bottom))
}

func along(at, by, low, high int) int {
	switch {
	case by < 0 && at >= low:
		return max(at+by, low)
	case by > 0 && at < high:
		return min(at+by, high-1)
	}
	return at + by
}

func (s *Screen) carriageReturn() {
	if s.wrapDue = false; s.x >= s.margins.left {
		s.x = s.margins.left
	} else {
		s.x = 0
	}
}

func (s *Screen) backspace() {
	reverse := (s.x == 0 || s.wrapDue) && s.modes.on(reverseWrap)
	switch {
	case reverse && s.wrapDue:
		s.wrapDue = false
	case reverse && s.y > s.margins.top && s.grid[s.y-1].wraps:
		s.moveTo(s.cols-1, s.y-1)
	default:
		s.moveBy(-1, 0)
	}
}

// edge returns the column before which text wraps.
func (s *Screen) edge() int {
	if s.x < s.margins.right {
		return s.margins.right
	}
	return s.cols
}

// tab passes n stops in a direction, 1 or -1.
func (s *Screen) tab(n, direction int) {
	if s.wrapDue {
		return
	}
	x, edge := s.x, s.edge()
	for n > 0 && 0 <= x+direction && x+direction < edge {
		if x += direction; s.tabs[x] {
			n--
		}
	}
	s.moveTo(x, s.y)
}

func (s *Screen) clearTabs(which int) {
	switch which {
	case 0:
		s.tabs[s.x] = false
	case 3:
		clear(s.tabs)
	}
}

func usualStop(x int) bool { return x > 0 && x%8 == 0 }

// fitTabs gives new columns the usual stops.
func (s *Screen) fitTabs() {
	s.tabs = s.tabs[:min(len(s.tabs), s.cols)]
	for x := len(s.tabs); x < s.cols; x++ {
		s.tabs = append(s.tabs, usualStop(x))
	}
}

// setMargins is DECSTBM or DECSLRM. The second saves the cursor unless its mode is on.
func (s *Screen) setMargins(c *csi) {
	low, high, size := &s.margins.top, &s.margins.bottom, s.rows
	if c.final == 's' {
		if !s.modes.sideMargins {
			s.saveCursor()
			return
		}
		low, high, size = &s.margins.left, &s.margins.right, s.cols
	}
	if first, last := c.or(0, 1), min(c.or(1, size), size); first < last {
		*low, *high = first-1, last
		s.moveTo(0, 0)
	}
}

func (s *Screen) setSideMargins(on bool) {
	if s.modes.sideMargins = on; !on {
		s.margins.left, s.margins.right, s.wrapDue = 0, s.cols, s.wrapDue && s.x == s.cols-1
	}
}

// rectangle reads the four parameters from the first on.
func (s *Screen) rectangle(c *csi, first int) area {
	a := s.addressable()
	return area{
		top: a.top + c.or(first, 1) - 1, left: a.left + c.or(first+1, 1) - 1,
		bottom: min(a.top+c.or(first+2, s.rows), a.bottom), right: min(a.left+c.or(first+3, s.cols), a.right),
	}
}
