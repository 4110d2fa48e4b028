package screen

import (
	"math"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi/parser"
)

const (
	esc         = 0x1b
	maxSequence = 256     // bytes of an ESC or CSI sequence
	maxString   = 4 << 10 // bytes of an OSC or another string
)

// step takes one byte of an escape sequence. It uses the table of ansi.Parser,
// and not that type, since a dump needs the very bytes of an unfinished sequence.
func (s *Screen) step(b byte) {
	if b == esc {
		if s.state == parser.OscStringState {
			s.osc(s.pending[len("\x1b]"):])
		}
		s.printed = s.printed && s.state == parser.GroundState
		s.state, s.pending = parser.EscapeState, append(s.pending[:0], esc)
		return
	}
	was, class := s.state, b
	if b >= utf8.RuneSelf { // in UTF-8 it is text, and the table would take some for controls
		class = '~'
	}
	var action parser.Action
	switch s.state, action = parser.Table.Transition(was, class); {
	case action == parser.ExecuteAction:
		s.control(b)
	case s.state != parser.GroundState:
		if b >= ' ' && b != 0x7f || s.state != was { // a control may begin the text of a DCS
			s.collect(b)
		}
	case action != parser.DispatchAction || b >= utf8.RuneSelf:
	case was == parser.OscStringState:
		s.osc(s.pending[len("\x1b]"):])
	case was == parser.EscapeState || was == parser.EscapeIntermediateState:
		s.escape(s.pending[len("\x1b"):], b)
	default:
		var c csi
		if c.parse(s.pending[len("\x1b["):], b) {
			s.csi(&c)
		}
	}
	if s.state == parser.GroundState {
		s.pending, s.printed = s.pending[:0], false
	}
}

// collect turns a sequence that grows too long into one that ends alike, and means nothing.
func (s *Screen) collect(b byte) {
	if s.pending = append(s.pending, b); len(s.pending) <= maxSequence {
		return
	}
	var void string
	switch s.state {
	case parser.EscapeIntermediateState:
		void = "\x1b///"
	case parser.CsiParamState:
		void = "\x1b[0?"
	case parser.CsiIntermediateState:
		void = "\x1b[///"
	default:
		if len(s.pending) <= maxString {
			return
		}
		if void = "\x1b]99999;"; s.state != parser.OscStringState {
			void, s.state = "\x1bX", parser.SosStringState
		}
	}
	s.pending = append(s.pending[:0], void...)
}

// decode takes a character of several bytes, or part of one, and returns how
// many bytes it has used. What is not UTF-8 is dropped.
func (s *Screen) decode(p []byte) int {
	if len(s.pending) == 0 && utf8.FullRune(p) {
		r, n := utf8.DecodeRune(p)
		if n > 1 {
			s.print(r)
		}
		return n
	}
	if s.pending = append(s.pending, p[0]); !utf8.FullRune(s.pending) {
		return 1
	}
	r, n := utf8.DecodeRune(s.pending)
	if s.pending = s.pending[:0]; n == 1 {
		return 0 // this byte begins something else
	}
	s.print(r)
	return 1
}

// A csi is a control sequence. A parameter that is missing is 0.
type csi struct {
	prefix, intermediate, final byte

	n      int
	values [parser.MaxParamsSize]uint16
	joined uint32 // bit i: a colon comes before parameter i
}

func (c *csi) parse(body []byte, final byte) bool {
	c.final, c.n = final, 1
	for i, b := range body {
		switch {
		case '0' <= b && b <= '9':
			c.values[c.n-1] = uint16(min(int(c.values[c.n-1])*10+int(b-'0'), math.MaxUint16))
		case b == ';' || b == ':':
			if c.n == len(c.values) {
				return false
			}
			if b == ':' {
				c.joined |= 1 << c.n
			}
			c.n++
		case b >= '<' && i == 0:
			c.prefix = b
		case b < '0' && c.intermediate == 0:
			c.intermediate = b
		default:
			return false
		}
	}
	return true
}

// or returns parameter i, or usual if that is 0.
func (c *csi) or(i, usual int) int {
	if i >= c.n || c.values[i] == 0 {
		return usual
	}
	return int(c.values[i])
}
