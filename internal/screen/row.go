package screen

// A cell holds a character, or one of these.
type cell struct {
	r     rune
	style styleID
}

const (
	secondHalf rune = -1 // of a wide character
	padding    rune = -2 // the last column, where a wide character did not fit
)

// A row stores cells only as far as they are in use, so that clearing it takes no time and an empty one no memory.
type row struct {
	cells []cell
	fill  styleID // of the blanks after the cells
	wraps bool    // its line goes on in the next row
}

func newGrid(n int) []*row {
	rows, grid := make([]row, n), make([]*row, n)
	for y := range grid {
		grid[y] = &rows[y]
	}
	return grid
}

func (r *row) clear(fill styleID) { r.cells, r.fill, r.wraps = r.cells[:0], fill, false }

func (r *row) at(x int) cell {
	if x < len(r.cells) {
		return r.cells[x]
	}
	return cell{' ', r.fill}
}

func (r *row) wide(x int) bool { return r.at(x+1).r == secondHalf }

// span returns the cells from one column to before another, for the caller to set all of them.
func (r *row) span(from, to, cols int) []cell {
	if used := len(r.cells); to > used {
		if to > cap(r.cells) {
			r.cells = append(make([]cell, 0, min(max(2*to, 32), cols)), r.cells...)
		}
		r.cells = r.cells[:to]
		setAll(r.cells[used:max(from, used)], cell{' ', r.fill})
	}
	return r.cells[from:to]
}

// store makes the first n cells explicit.
func (r *row) store(n, cols int) { r.span(n, n, cols) }

func setAll(cells []cell, c cell) {
	for i := range cells {
		cells[i] = c
	}
}

// split blanks a wide character that an edit before column x would cut in two.
func (r *row) split(x int, blank styleID) {
	if x < len(r.cells) && r.cells[x].r == secondHalf {
		r.cells[x-1], r.cells[x] = cell{' ', blank}, cell{' ', blank}
	}
}

// open is span for an edit, which may cut wide characters at both ends.
func (r *row) open(from, to, cols int, blank styleID) []cell {
	r.split(from, blank)
	r.split(to, blank)
	return r.span(from, to, cols)
}

// shift moves the cells between two columns right by n, or left by -n. Blanks move in.
func (r *row) shift(from, to, n, cols int, blank styleID) {
	r.store(to, cols)
	cells := r.open(from, to, cols, blank)
	if n = clamp(n, -len(cells), len(cells)); n > 0 {
		r.split(to-n, blank)
		copy(cells[n:], cells)
		setAll(cells[:n], cell{' ', blank})
	} else {
		r.split(from-n, blank)
		setAll(cells[copy(cells, cells[-n:]):], cell{' ', blank})
	}
}

// crop drops what lies beyond the last column.
func (r *row) crop(cols int) {
	r.split(cols, r.fill)
	r.cells, r.wraps = r.cells[:min(len(r.cells), cols)], false
}

// extent returns how many cells belong to the line's text, and the style of the blanks after them.
func (r *row) extent(cols int, t *styles) (n int, fill styleID) {
	last := r.at(cols - 1)
	if r.wraps || last.r != ' ' && last.r != padding || last.style != 0 && t.looks[last.style] != t.looks[last.style].erased() {
		return cols, 0
	}
	n = len(r.cells)
	for n > 0 && r.cells[n-1].style == last.style && (r.cells[n-1].r == ' ' || r.cells[n-1].r == padding) {
		n--
	}
	return n, last.style
}
