package main

import "strings"

// screens writes out what a terminal shows, and runs none. A test of internal/screen holds the results to xterm.js.
func screens(f *file) {
	f.roles, f.extension = "host", "screen"
	attachCols := 10
	// In rows, a bar separates them. The output is printed on 10 by 3 cells, and then comes after the attach.
	add := func(id, fault, output, then, rows string, x, y int) {
		f.add(id, fault, obj{"cols", 10, "rows", 3, "output", hexOf([]byte(output)), "attach_cols", attachCols, "attach_rows", 3, "then", hexOf([]byte(then))},
			obj{"rows", strings.Split(rows, "|"), "x", x, "y", y})
	}
	f.rules = "SCR-2"
	add("lines", "none: lines, of which one has scrolled away", "one\r\ntwo\r\nthree\r\n$ ", "ls", "two|three|$ ls", 4, 2)
	add("overwritten", "none: a field is drawn three times", "Load\r\n1\r2\x1b[2H3\x1b[1;3H", "!", "Lo!d|3|", 3, 0)
	add("pen", "none: text and the next character have colours", "\x1b[1;31mred\x1b[0;4;48;2;1;2;3m", "next", "rednext||", 7, 0)
	add("wide", "none: a wide character has not fitted its row", "123456789日本", "x", "123456789|日本x|", 5, 1)
	add("pending-wrap", "none: the last column is filled", "0123456789\x1b[m", "x", "0123456789|x|", 1, 1)
	add("alternate", "none: the alternate screen shows", "$ vi\r\n\x1b[?1049h\x1b[Htext", "!", "text!||", 5, 0)
	add("main-behind", "none: the program leaves the alternate screen", "$ vi\r\n\x1b[?1049h\x1b[3Htext", "\x1b[?1049l$", "$ vi|$|", 1, 1)
	add("saved-cursor", "none: the program goes back to a saved cursor", "ab\x1b7\x1b[3Hcd", "\x1b8x", "abx||cd", 3, 0)
	add("margins", "none: only two rows scroll", "top\r\na\r\nb\x1b[2;3r\x1b[3H", "\nc", "top|b|c", 1, 2)
	add("origin", "none: positions count from the margin", "\x1b[2;3r\x1b[?6h", "\x1b[Hx", "|x|", 1, 1)
	add("tabs", "none: the only tab stop is in the fourth column", "\x1b[3g\x1b[4G\x1bH\r", "\tx", "   x||", 4, 0)
	add("insert", "none: new text is inserted", "world\r\x1b[4ha", "b", "abworld||", 2, 0)
	add("modes", "none: wrap is off, and the mouse and bracketed paste are on", "\x1b[?1000h\x1b[?2004h\x1b[?7l", "0123456789ab\r", "012345678b||", 0, 0)
	f.rules = "SCR-3"
	add("cut-sequence", "the output ends inside a sequence", "ab\x1b[2;", "4Hx", "ab|   x|", 4, 1)
	add("cut-character", "the output ends inside a character", "a\xe2\x82", "\xacb", "a€b||", 3, 0)
	add("cut-string", "the output ends inside a title", "a\x1b]2;ti", "tle\ab", "ab||", 2, 0)
	add("cut-mark", "the output ends between a letter and its accent", "e", "\u0301x", "e\u0301x||", 2, 0)
	f.rules, attachCols = "SCR-4", 20
	add("wider", "none: a wrapped line now fits one row", "0123456789abc\r\n", "$", "0123456789abc|$|", 1, 1)
	attachCols = 5
	add("narrower", "none: a line now takes two rows", "01234567\r\n", "$", "01234|567|$", 1, 2)
	add("redrawn", "a line was drawn twice by moving up, at the old width", "01234567\r\n\x1b[Aabcdefgh\r\n", "$", "abcde|fgh|$", 1, 2)
	add("cropped", "none: the alternate screen does not wrap anew", "\x1b[?1049h\x1b[H01234567\r\n", "x", "01234|x|", 1, 1)
}
