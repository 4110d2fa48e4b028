package screen

import (
	"bytes"
	"encoding/binary"
	"unicode"
	"unicode/utf8"
)

var spaces = bytes.Repeat([]byte(" "), MaxCols)

// onFreshLine reports whether plain lines would now do nothing but scroll the main page.
func (s *Screen) onFreshLine() bool {
	s.mixInk()
	r := s.grid[s.y]
	return s.y == s.rows-1 && s.y > 0 && s.altMode == 0 && s.ink == 0 && !s.modes.noWrap && !s.modes.newline &&
		s.margins == s.whole() && len(r.cells) == 0 && r.fill == 0 && !s.grid[s.y-1].wraps
}

// skip is the fast path for bulk output. The lines at the beginning of p that would only pass over
// the screen go straight into the history. It returns how many bytes they have, and how many it has looked at.
func (s *Screen) skip(p []byte) (skipped, scanned int) {
	lines, bareFeeds := plainLines(p)
	if !bareFeeds && s.x == 0 {
		lines = p[:len(lines)+styledLines(p[len(lines):])]
	}
	scanned = len(lines)
	for i := 1; i < s.rows && len(lines) > 0; i++ {
		lines = lines[:bytes.LastIndexByte(lines[:len(lines)-1], '\n')+1]
	}
	if len(lines) == 0 {
		return 0, scanned
	}
	s.scrollUp(s.rows - 1)
	if s.y = 0; bareFeeds || s.x > 0 {
		s.skipStairs(lines)
	} else {
		s.history.out = append(s.history.out, lines...)
		s.history.trim()
	}
	return len(lines), scanned
}

// skipStairs takes lines of which some begin in the column where the one before ended.
func (s *Screen) skipStairs(lines []byte) {
	h := &s.history
	for line := range bytes.Lines(lines) {
		text, returns := bytes.CutSuffix(line[:len(line)-1], []byte("\r"))
		if len(text) > 0 {
			h.out = append(append(h.out, spaces[:s.x]...), text...)
			s.x = min((s.x+len(text)-1)%s.cols+1, s.cols-1)
		}
		if returns {
			s.x = 0
		}
		h.out = append(h.out, "\r\n"...)
		h.trim()
	}
}

// plainLines returns lines at the beginning of p that hold only printable ASCII, and end in LF or CR LF.
func plainLines(p []byte) (lines []byte, bareFeeds bool) {
	const each, high = 0x0101010101010101, 0x8080808080808080
	// In ASCII no sum here carries into the next byte, so each high bit answers for one byte.
	is := func(word, b uint64) uint64 { return ^((word ^ b*each) + 0x7f*each) & high }
	var n int
	var carried, bare uint64
	for ; n+8 <= len(p); n += 8 {
		word := binary.LittleEndian.Uint64(p[n:])
		controls := (^(word + 0x60*each) | (word + each) | word) & high
		if controls|carried == 0 {
			continue
		}
		cr, lf := is(word, '\r'), is(word, '\n')
		afterCR := cr<<8 | carried
		if word&high != 0 || controls != cr|lf || afterCR&^lf != 0 {
			break
		}
		carried, bare = cr>>56, bare|lf&^afterCR
	}
	return p[:bytes.LastIndexByte(p[:n], '\n')+1], bare != 0
}

// styledLines returns the length of lines at the beginning of p that the history can hold as they
// are, like those of a coloured log: text and SGR, with the plain pen and CR LF at the end of each.
func styledLines(p []byte) (length int) {
	for i, plain := 0, true; i < len(p); {
		switch b := p[i]; {
		case printable(b):
			i++
		case b >= utf8.RuneSelf:
			r, n := utf8.DecodeRune(p[i:])
			if n == 1 || r <= unicode.MaxLatin1 && unicode.IsControl(r) {
				return length
			}
			i += n
		case b == '\r' && plain && i+1 < len(p) && p[i+1] == '\n':
			i += 2
			length = i
		case b == esc && i+1 < len(p) && p[i+1] == '[':
			from := i + 2
			for i = from; i < len(p) && '0' <= p[i] && p[i] <= ';'; {
				i++
			}
			if i == len(p) || p[i] != 'm' || i-from > maxSequence/2 {
				return length
			}
			parameters := string(p[from:i])
			i, plain = i+1, parameters == "" || parameters == "0" || parameters == "00"
		default:
			return length
		}
	}
	return length
}
