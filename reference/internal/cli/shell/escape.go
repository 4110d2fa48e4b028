package shell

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
  %[1]s?  show this list
  %[1]s%[1]s  type the character itself`

// escapes finds commands in typed input as ssh does: the escape character after a line end, then a letter.
type escapes struct {
	char    byte // 0 for none
	midLine bool
	held    bool // the escape character has been typed, and not passed on
}

// scan returns the input for the session, up to the first command, and what follows that command.
func (e *escapes) scan(keys []byte) (input []byte, c command, rest []byte) {
	if e.char == 0 {
		return keys, none, nil
	}
	for i, key := range keys {
		held := e.held
		e.held = !held && !e.midLine && key == e.char
		switch c := command(key); {
		case e.held:
			continue
		case held && (c == closeSession || c == detach || c == help):
			return input, c, keys[i+1:]
		case held && key != e.char:
			input = append(input, e.char)
		}
		input = append(input, key)
		e.midLine = key != '\r' && key != '\n'
	}
	return input, none, nil
}
