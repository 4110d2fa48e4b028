package scrollback

import "bytes"

const (
	bel = 0x07
	can = 0x18
	sub = 0x1a
	esc = 0x1b
	del = 0x7f
)

type state uint8

const (
	ground   state = iota
	escape         // after ESC
	sequence       // after ESC [
	osc            // after ESC ], until BEL or ESC
	text           // after ESC P, X, ^ or _, until ESC
)

// A scanner follows the escape sequences of a UTF-8 terminal (ECMA-48) just far
// enough to know where they end and which modes they set. A copy is independent.
type scanner struct {
	state state
	body  [64]byte // the parameter and intermediate bytes so far
	n     int      // above len(body) when they did not fit
	modes modes
}

func (s *scanner) scan(p []byte) {
	for len(p) > 0 {
		if s.state == ground {
			i := bytes.IndexByte(p, esc)
			if i < 0 {
				return
			}
			p = p[i:]
		}
		s.step(p[0])
		p = p[1:]
	}
}

func (s *scanner) step(c byte) {
	switch {
	case c == esc:
		s.state, s.n = escape, 0
	case c == can, c == sub, c == bel && s.state == osc:
		s.state = ground
	case s.state != escape && s.state != sequence, c < ' ', c == del:
	case c < '0', c < '@' && s.state == sequence:
		if s.n < len(s.body) {
			s.body[s.n] = c
		}
		s.n = min(s.n, len(s.body)) + 1
	default:
		s.final(c)
	}
}

func (s *scanner) final(c byte) {
	was := s.state
	s.state = ground
	switch {
	case s.n > len(s.body):
	case was == sequence:
		s.modes.sequence(s.body[:s.n], c)
	case s.n == 0 && c == '[':
		s.state = sequence
	case s.n == 0 && c == ']':
		s.state = osc
	case s.n == 0 && (c == 'P' || c == 'X' || c == '^' || c == '_'):
		s.state = text
	default:
		s.modes.escape(s.body[:s.n], c)
	}
}
