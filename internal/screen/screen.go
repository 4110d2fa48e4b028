// Package screen follows a program's output as a terminal would, so that an
// attach can be sent the terminal's state in place of old bytes (SCR-2).
//
// A [Screen] has three operations: Write, Resize and Dump. It does no I/O, and
// so answers no query. Its dump is all of its state: written to a new Screen of
// the same size, it gives an equal one.
//
// Where terminals differ it follows xterm, and xterm.js around a pending wrap.
package screen

import (
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi/parser"
)

// The largest window that a screen follows. A larger one is cut to this size.
const (
	MaxCols = 1024
	MaxRows = 320
)

// Most sequences take time in proportion to a row or a column. The few that
// touch a whole area pay for its cells, and are skipped in a flood that cannot.
const (
	creditPerByte = 256
	maxCredit     = 64 * MaxCols * MaxRows
	// Even an empty row takes about as long to write to the history as this many cells to fill.
	cellsPerScrolledRow = 64
)

// A Screen is the state of a terminal. It is not safe for concurrent use.
type Screen struct {
	cols, rows int
	*page           // the one that shows
	main       page // scrolls into the history
	altMode    int  // the mode that switched to the alternate page, or 0
	history    history
	styles     styles

	cursor
	wrapDue bool // the last column is filled, and the next character begins a row
	printed bool // a character came last, which a mark or a repeat may follow
	link    text
	margins area
	tabs    []bool
	modes   modes
	window  window

	ink, blank styleID // of new text and of erased cells
	inkStale   bool

	state   parser.State
	pending []byte // the sequence or character in progress
	credit  int
}

// A page is the main or the alternate screen.
type page struct {
	grid  []*row
	saved savedCursor
	keys  keyStack
}

// An area includes its top and left, and ends before its bottom and right.
type area struct{ top, left, bottom, right int }

// New returns a terminal in its first state, which keeps up to historyBytes of the lines that scroll away.
func New(cols, rows, historyBytes int) *Screen {
	s := &Screen{history: history{limit: historyBytes}, credit: maxCredit}
	s.cols, s.rows = bounded(cols, rows)
	s.main.grid = newGrid(s.rows)
	s.page, s.margins = &s.main, s.whole()
	s.styles.reset()
	s.fitTabs()
	return s
}

func bounded(cols, rows int) (int, int) { return clamp(cols, 1, MaxCols), clamp(rows, 1, MaxRows) }

func clamp(n, low, high int) int { return max(low, min(n, high)) }

func (s *Screen) whole() area { return area{bottom: s.rows, right: s.cols} }

// Write takes the program's output, which may be cut anywhere.
func (s *Screen) Write(p []byte) {
	s.credit = min(s.credit+min(len(p), maxCredit/creditPerByte)*creditPerByte, maxCredit)
	for i, scanned := 0, 0; i < len(p); {
		switch b := p[i]; {
		case s.state != parser.GroundState:
			s.step(b)
			i++
		case b >= utf8.RuneSelf || len(s.pending) > 0:
			i += s.decode(p[i:])
		case printable(b):
			i += s.printASCII(p[i:])
		case b == esc:
			s.step(b)
			i++
		default:
			s.control(b)
			if i++; b == '\n' && i >= scanned && s.onFreshLine() {
				skipped, n := s.skip(p[i:])
				i, scanned = i+skipped, i+n
			}
		}
	}
}

// afford reports whether the output has paid for work on every cell of a.
func (s *Screen) afford(a area) bool {
	cells := (a.bottom - a.top) * a.right
	if cells > s.credit {
		return false
	}
	s.credit -= cells
	return true
}

// reset is RIS. The titles belong to the window, and stay.
func (s *Screen) reset() {
	s.leaveAlternate()
	s.softReset()
	s.eraseRows(0, s.rows)
	s.history.clear()
	s.cursor, s.wrapDue, s.modes, s.keys, s.window.colours, s.tabs = cursor{}, false, modes{}, keyStack{}, nil, s.tabs[:0]
	s.fitTabs()
}

// softReset is DECSTR.
func (s *Screen) softReset() {
	s.cursor, s.saved, s.link, s.inkStale = cursor{x: s.x, y: s.y}, savedCursor{}, text{}, true
	s.setSideMargins(false)
	s.margins = s.whole()
	s.modes.softReset()
}
