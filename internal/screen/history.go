package screen

import (
	"bytes"
	"slices"
)

// maxLine is the length from which a line of the history is ended with its row, so that an endless one can be dropped in parts.
const maxLine = 64 << 10

// The history holds the lines that have scrolled away, as the output that
// draws them. That takes about a byte for each character, and needs no reflow.
type history struct {
	painter
	limit     int
	lineBytes int // of the last line, if that is open
}

func (h *history) clear() { *h = history{limit: h.limit} }

func (h *history) add(r *row, cols int, t *styles) {
	if !h.open {
		h.lineBytes = 0
	}
	before := len(h.out)
	h.row(r, 0, cols, t)
	if h.lineBytes += len(h.out) - before; !h.open || h.lineBytes >= min(maxLine, h.limit/2) {
		h.endLine()
	}
	h.trim()
}

// trim drops a quarter at a time, so that the rest is seldom moved.
func (h *history) trim() {
	if len(h.out) <= h.limit {
		return
	}
	cut := len(h.out) - h.limit*3/4
	cut += bytes.IndexByte(h.out[cut-1:], '\n')
	h.out = h.out[:copy(h.out, h.out[cut:])]
}

// takeBack removes and returns the open line, and up to n whole lines before it.
func (h *history) takeBack(n int) []byte {
	from := bytes.LastIndexByte(h.out, '\n') + 1
	for ; n > 0 && from > 0 && len(h.out)-from < 4*maxLine; n-- {
		from = bytes.LastIndexByte(h.out[:from-1], '\n') + 1
	}
	lines := slices.Clone(h.out[from:])
	h.painter = painter{out: h.out[:from]}
	return lines
}
