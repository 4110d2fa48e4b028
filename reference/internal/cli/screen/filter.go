// Package screen stands between a session's output and the person's terminal.
//
// It passes on text, and those escape sequences that it has parsed in full and
// knows to be harmless. The terminal never sees part of a sequence, so it
// cannot come to read the output differently from the filter.
package screen

import (
	"encoding/binary"
	"io"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/ansi/parser"
	"golang.org/x/time/rate"
)

const (
	maxSequence = 256       // bytes of an ESC or CSI sequence
	maxString   = 128 << 10 // bytes of an OSC string
	c1Lead      = 0xC2      // U+0080 to U+009F begin with it, and terminals obey them as controls
)

// Allow lists what the person lets output do beyond drawing (DEV-25).
type Allow struct {
	Clipboard     bool // write it; reading is never allowed
	Links         bool
	Notifications bool
}

// A Filter writes what is safe of its input to a terminal.
type Filter struct {
	terminal io.Writer
	allow    Allow
	parser   *ansi.Parser
	modes    modes
	notified *rate.Limiter

	muted         bool
	replaying     bool
	reportsHeld   bool
	suspect       bool   // part of the sequence in progress was replayed
	sequence      []byte // in progress, without the controls inside it
	heldLead      bool   // a c1Lead waits for the next byte
	continuations int    // bytes that the last character still lacks
	out           []byte
}

// NewFilter returns a filter in front of terminal.
func NewFilter(terminal io.Writer, allow Allow) *Filter {
	f := &Filter{terminal: terminal, allow: allow, parser: ansi.NewParser(), notified: rate.NewLimiter(notificationsPerSecond, notificationBurst)}
	f.parser.SetDataSize(maxString)
	f.parser.SetHandler(ansi.Handler{Execute: f.control, HandleEsc: f.esc, HandleCsi: f.csi, HandleOsc: f.osc})
	return f
}

// Replaying says whether what follows is a replay, whose queries must get no answer (DEV-27).
func (f *Filter) Replaying(on bool) { f.replaying = on }

// Mute holds back every query. It is for a terminal whose answers do not reach
// the session, and would be read by the person's own shell.
func (f *Filter) Mute() { f.muted = true }

func (f *Filter) mayAsk() bool { return !f.muted && !f.suspect }

func (f *Filter) Write(p []byte) (int, error) {
	f.out = f.out[:0]
	f.releaseReports()
	for rest := p; len(rest) > 0; {
		if f.parser.State() == parser.GroundState && rest[0] != ansi.ESC {
			rest = rest[f.text(rest):]
		} else {
			f.advance(rest[0])
			rest = rest[1:]
		}
	}
	f.modes.shifts(f.out)
	if _, err := f.terminal.Write(f.out); err != nil {
		return 0, err
	}
	return len(p), nil
}

// text passes on a run of ASCII or one other byte, and returns its length. The
// parser is not used for text, since it would replace what is not UTF-8.
func (f *Filter) text(p []byte) int {
	if p[0] >= utf8.RuneSelf {
		f.highByte(p[0])
		return 1
	}
	f.endCharacter()
	if p[0] == ansi.ENQ { // asks for the terminal's answerback text
		return 1
	}
	n := 1
	for n+8 <= len(p) && plain(binary.LittleEndian.Uint64(p[n:])) {
		n += 8
	}
	for n < len(p) && p[n] < utf8.RuneSelf && p[n] != ansi.ESC && p[n] != ansi.ENQ {
		n++
	}
	f.out = append(f.out, p[:n]...)
	return n
}

// plain reports whether eight bytes are all ASCII, and none is ESC or ENQ.
func plain(word uint64) bool {
	const each = 0x0101010101010101
	// In ASCII, only a byte of zero sets its high bit when one is taken from it.
	return (word|((word^ansi.ESC*each)-each)|((word^ansi.ENQ*each)-each))&(0x80*each) == 0
}

func (f *Filter) highByte(b byte) {
	switch {
	case b < 0xA0 && (f.heldLead || f.continuations == 0 && introduces(b)):
		f.heldLead = false
	case b < 0xC0 && f.heldLead:
		f.heldLead = false
		f.out = append(f.out, c1Lead, b)
	case b < 0xC0 && f.continuations > 0:
		f.continuations--
		f.out = append(f.out, b)
	default:
		f.endCharacter()
		if f.heldLead = b == c1Lead; !f.heldLead {
			f.continuations = continuationsOf(b)
			f.out = append(f.out, b)
		}
	}
}

// endCharacter drops a lone c1Lead. Were it passed on, dropping what follows could join it to a control.
func (f *Filter) endCharacter() { f.heldLead, f.continuations = false, 0 }

// introduces reports whether b is an 8-bit control that begins a sequence or asks for an answer.
func introduces(b byte) bool { return b == ansi.DCS || b >= ansi.SOS }

func continuationsOf(lead byte) int {
	switch {
	case lead > 0xF4 || lead < 0xC2:
		return 0
	case lead >= 0xF0:
		return 3
	case lead >= 0xE0:
		return 2
	}
	return 1
}

func (f *Filter) advance(b byte) {
	f.endCharacter()
	f.suspect = f.suspect || f.replaying
	if b >= ' ' && b != ansi.DEL && len(f.sequence) <= maxSequence {
		f.sequence = append(f.sequence, b)
	}
	if b >= utf8.RuneSelf && droppedString(f.parser.State()) {
		b = '~' // the parser would end the string at a character, and the rest would show as text
	}
	f.parser.Advance(b)
	if b == ansi.ESC || f.parser.State() == parser.GroundState {
		f.sequence, f.suspect = f.sequence[:0], f.replaying && b == ansi.ESC
	}
}

func droppedString(state parser.State) bool {
	switch state {
	case parser.DcsEntryState, parser.DcsParamState, parser.DcsIntermediateState, parser.DcsStringState,
		parser.SosStringState, parser.PmStringState, parser.ApcStringState:
		return true
	}
	return false
}

// control handles a control character inside a sequence, which terminals obey on the spot.
func (f *Filter) control(b byte) {
	if ansi.BEL <= b && b <= ansi.SI {
		f.out = append(f.out, b)
	}
}
