package tty

import (
	"bytes"
	"strings"
	"unicode"

	"github.com/charmbracelet/x/ansi"
)

// A Key is one thing that a terminal has sent. Under the kitty keyboard protocol
// or xterm's modifyOtherKeys, even a letter or Enter can be an escape sequence.
type Key struct {
	Raw  []byte
	Kind KeyKind
	// Char is the one byte that a terminal in its usual mode sends for the key, or 0 if there is none.
	Char byte
}

// A KeyKind says whether a person has typed something.
type KeyKind int

// The kinds of [Key].
const (
	Press  KeyKind = iota
	Motion         // a key has been let go, or a modifier pressed on its own
	Report         // the focus, the mouse, or the answer to a query
)

const (
	maxKey = 64 // bytes

	shift, ctrl, locks = 1, 4, 64 | 128 // bits of the modifiers
	released           = 3              // an event type
	keypadEnter        = 57414

	// A program can ask for keys without their shifted form. Then the US layout is the best guess.
	unshifted, shifted = "`1234567890-=[]\\;',./", "~!@#$%^&*()_+{}|:\"<>?"
)

// FirstKey returns the key with which input begins. A sequence that a read has cut counts as single bytes.
func FirstKey(input []byte) Key {
	if input[0] == ansi.ESC && ansi.HasCsiPrefix(input) {
		parser := ansi.GetParser()
		defer ansi.PutParser(parser)
		if sequence, _, _, state := ansi.DecodeSequence(input[:min(len(input), maxKey)], ansi.NormalState, parser); state == ansi.NormalState {
			key := decodeKey(ansi.Cmd(parser.Command()), parser.Params())
			key.Raw = sequence
			return key
		}
	}
	return Key{Raw: input[:1], Char: input[0]}
}

// Pressed returns the keys that were pressed, as a terminal in its usual mode would have sent them where it can.
func Pressed(input []byte) []byte {
	if bytes.IndexByte(input, ansi.ESC) < 0 {
		return input
	}
	var pressed []byte
	for len(input) > 0 {
		key := FirstKey(input)
		if input = input[len(key.Raw):]; key.Char != 0 {
			pressed = append(pressed, key.Char)
		} else if key.Kind == Press {
			pressed = append(pressed, key.Raw...)
		}
	}
	return pressed
}

// decodeKey reads CSI code:shifted:base ; modifiers:event ; text u, and CSI 27 ; modifiers ; code ~.
func decodeKey(cmd ansi.Cmd, params ansi.Params) Key {
	var fields [3][3]rune
	field, part := 0, 0
	params.ForEach(0, func(_, value int, more bool) {
		if field < len(fields) && part < len(fields[0]) {
			fields[field][part] = rune(value)
		}
		if part++; !more {
			field, part = field+1, 0
		}
	})
	code, text, modifiers := fields[0][0], fields[2][0], max(fields[1][0]-1, 0)&^locks
	switch {
	case cmd.Prefix() != 0 || strings.ContainsRune("IORnt", rune(cmd.Final())):
		return Key{Kind: Report}
	case fields[1][1] == released || cmd == 'u' && isModifier(code):
		return Key{Kind: Motion}
	case cmd == '~' && code == 27:
		return Key{Char: char(text, modifiers)}
	case cmd != 'u':
		return Key{}
	case text != 0:
		code = text
	case modifiers == shift && fields[0][1] != 0:
		code = fields[0][1]
	case modifiers == shift && strings.ContainsRune(unshifted, code):
		code = rune(shifted[strings.IndexRune(unshifted, code)])
	case modifiers == shift:
		code = unicode.ToUpper(code)
	case modifiers == ctrl && code > unicode.MaxASCII && fields[0][2] != 0: // a layout that is not Latin
		code = fields[0][2]
	}
	return Key{Char: char(code, modifiers)}
}

func isModifier(code rune) bool {
	const capsLock, numLock, leftShift, level5Shift = 57358, 57360, 57441, 57454
	return capsLock <= code && code <= numLock || leftShift <= code && code <= level5Shift
}

func char(code, modifiers rune) byte {
	switch {
	case code == '\r' || code == keypadEnter:
		return '\r'
	case code < 0 || code > unicode.MaxASCII:
		return 0
	case modifiers&^shift == 0:
		return byte(code)
	case modifiers == ctrl && unicode.IsLetter(code):
		return byte(code) & 0x1f
	}
	return 0
}
