package screen

import (
	"bytes"

	"github.com/charmbracelet/x/ansi"
)

// maxRow bounds what is kept of the cursor's row.
const maxRow = 16 << 10

// A row keeps the output since the last line feed, which tells how much room is beside the cursor.
type row struct {
	output []byte
	long   bool // its beginning has been dropped
}

func (r *row) add(p []byte) {
	if at := bytes.LastIndexByte(p, '\n'); at >= 0 {
		r.output, r.long, p = r.output[:0], false, p[at+1:]
	}
	if len(r.output)+len(p) > maxRow {
		r.output, r.long, p = r.output[:0], true, p[max(len(p)-maxRow, 0):]
	}
	r.output = append(r.output, p...)
}

// room returns how many cells at the row's end are free and right of the cursor, as far as the output shows.
func (r *row) room(cols int) int {
	column, end := 0, 0
	if r.long {
		column, end = cols, cols
	}
	parser := ansi.NewParser()
	for rest, state := r.output, byte(0); len(rest) > 0; {
		sequence, width, n, next := ansi.DecodeSequence(rest, state, parser)
		rest, state = rest[max(n, 1):], next
		switch count, _ := parser.Param(0, 1); {
		case width > 0 && column+width > cols:
			column, end = width, width
		case width > 0:
			column += width
			end = max(end, column)
		case string(sequence) == "\r":
			column = 0
		case string(sequence) == "\b":
			column--
		case string(sequence) == "\t":
			column += 8 - column%8
		case ansi.HasCsiPrefix(sequence):
			switch parser.Command() {
			case 'C':
				column += max(count, 1)
			case 'D':
				column -= max(count, 1)
			case 'G', '`':
				column = count - 1
			case 'H', 'f':
				count, _ = parser.Param(1, 1)
				column, end = count-1, 0
			case 'J', 'K':
				end = min(end, column)
			}
		}
		column = min(max(column, 0), cols)
	}
	return cols - max(column, end)
}
