package shell

import "bothy.example/terminal/reference/internal/cli/tty"

// A command is what the person asks of this program, not of the session.
type command byte

const (
	none         command = 0
	closeSession command = '.'
	detach       command = 'd'
	help         command = '?'
)

const escapeHelp = `
At the start of a line:
  %[1]sd  detach, and leave the session running
  %[1]s.  close the session
  %[1]s?  show this list, and when the session ends
  %[1]s%[1]s  type the character itself`

// maxMotions bounds the bytes of key releases and modifiers that wait behind the escape character.
const maxMotions = 1024

// escapes finds commands in typed input as ssh does: the escape character after a line end, then a letter.
// What it passes on keeps the form in which the terminal sent it.
type escapes struct {
	char    byte // 0 for none
	midLine bool
	held    []byte // the escape character, if it has been typed and not passed on
	motions []byte // what followed it, and must not overtake it
}

// scan returns the input for the session, up to the first command, and what follows that command.
func (e *escapes) scan(keys []byte) (input []byte, c command, rest []byte) {
	if e.char == 0 {
		return keys, none, nil
	}
	for len(keys) > 0 {
		key, held := tty.FirstKey(keys), e.held != nil
		keys = keys[len(key.Raw):]
		switch c := command(key.Char); {
		case held && key.Kind == tty.Motion && len(e.motions) < maxMotions:
			e.motions = append(e.motions, key.Raw...)
			continue
		case key.Kind != tty.Press:
			input = append(input, key.Raw...)
			continue
		case !held && !e.midLine && key.Char == e.char:
			e.held = append(e.held, key.Raw...)
			continue
		case held && (c == closeSession || c == detach || c == help):
			input, e.held, e.motions = append(input, e.motions...), nil, nil
			return input, c, keys
		case held && key.Char != e.char:
			input = append(input, e.held...)
		}
		input = append(append(input, e.motions...), key.Raw...)
		e.held, e.motions, e.midLine = nil, nil, key.Char != '\r' && key.Char != '\n'
	}
	return input, none, nil
}
