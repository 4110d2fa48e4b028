package scrollback

import (
	"bytes"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi/parser"
)

const esc = 0x1b

// A scanner follows escape sequences just far enough to know where they end and which modes they set.
// It uses the table of ansi.Parser, and not that type, since a copy of a scanner must be independent.
type scanner struct {
	state parser.State
	body  [64]byte // the parameter and intermediate bytes so far
	n     int      // above len(body) when they did not fit
	modes modes
}

func (s *scanner) scan(p []byte) {
	for len(p) > 0 {
		if s.state == parser.GroundState {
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
	if c >= utf8.RuneSelf { // in UTF-8 it is text, and the table would take some for controls
		c = '~'
	}
	was := s.state
	var action parser.Action
	switch s.state, action = parser.Table.Transition(was, c); {
	case c == esc:
		s.state, s.n = parser.EscapeState, 0
	case action == parser.ParamAction, action == parser.CollectAction, action == parser.PrefixAction:
		if s.n < len(s.body) {
			s.body[s.n] = c
		}
		s.n = min(s.n, len(s.body)) + 1
	case action != parser.DispatchAction, s.n > len(s.body), was == parser.OscStringState:
	case was == parser.EscapeState, was == parser.EscapeIntermediateState:
		s.modes.escape(s.body[:s.n], c)
	default:
		s.modes.sequence(s.body[:s.n], c)
	}
}
