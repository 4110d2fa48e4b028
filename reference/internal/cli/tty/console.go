package tty

import (
	"io"
	"unicode/utf16"
)

// A consoleReader turns the UTF-16 of a Windows console into UTF-8. The
// standard library does that too, but takes Ctrl-Z for the end of the input.
type consoleReader struct {
	read   func(units []uint16) (int, error)
	held   []uint16 // the first half of a surrogate pair
	unread []byte
}

func (c *consoleReader) Read(p []byte) (int, error) {
	for len(c.unread) == 0 {
		var buffer [4096]uint16
		n, err := c.read(buffer[:])
		if err != nil {
			return 0, err
		} else if n == 0 {
			return 0, io.EOF
		}
		units := append(c.held, buffer[:n]...)
		whole := len(units)
		if last := units[whole-1]; 0xD800 <= last && last < 0xDC00 {
			whole--
		}
		c.unread, c.held = []byte(string(utf16.Decode(units[:whole]))), units[whole:]
	}
	n := copy(p, c.unread)
	c.unread = c.unread[n:]
	return n, nil
}
