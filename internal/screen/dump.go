package screen

import (
	"cmp"
	"fmt"
)

// Dump returns output that takes a fresh terminal of the screen's size to the
// screen's state. It ends inside a sequence or a character if the output did,
// so that whatever the program prints next can follow at once (SCR-3).
func (s *Screen) Dump() []byte {
	d := dumper{Screen: s, painter: s.history.painter}
	d.out = append(s.window.append(make([]byte, 0, len(s.history.out)+4096)), s.history.out...)
	if len(s.history.out) > 0 {
		d.paint(&s.main, s.rows) // which scrolls all of the history away
	} else {
		d.paint(&s.main, s.usedRows(&s.main))
	}
	if s.altMode == 1049 {
		d.save(s.main.saved.cursor, "\x1b[?1049h")
	} else {
		d.saveAgain(s.main.saved)
		d.out = appendIf(d.out, s.altMode != 0, "\x1b[?%dh", s.altMode)
	}
	if s.altMode != 0 {
		d.say("\x1b[H\x1b[2J")
		d.paint(s.page, s.usedRows(s.page))
		d.saveAgain(s.saved)
	}
	m := s.margins
	d.out = s.modes.append(d.out)
	d.out = appendIf(d.out, m.top > 0 || m.bottom < s.rows, "\x1b[%d;%dr", m.top+1, m.bottom)
	d.out = appendIf(d.out, !s.fullWidth(), "\x1b[%d;%ds", m.left+1, m.right)
	d.out = appendIf(d.out, s.origin, "\x1b[?6h")
	d.placeCursor()
	return append(d.out, s.pending...)
}

type dumper struct {
	*Screen
	painter
}

func (d *dumper) say(format string, args ...any) { d.out = fmt.Appendf(d.out, format, args...) }

// paint draws the first rows of a page, and sets what terminals keep for each page.
func (d *dumper) paint(p *page, rows int) {
	for y, r := range p.grid[:rows] {
		if y > 0 && !d.open {
			d.endLine()
		}
		atLeast := 0
		if p == d.page && y == d.y { // the space after a prompt is text
			atLeast = d.next()
		}
		d.row(r, atLeast, d.cols, &d.styles)
	}
	d.use(look{})
	d.out = p.keys.append(d.out)
	for x, stop := range d.tabs {
		if stop != usualStop(x) {
			d.setTabs()
			break
		}
	}
}

func (d *dumper) setTabs() {
	d.say("\x1b[3g")
	for x, stop := range d.tabs {
		d.out = appendIf(d.out, stop, "\x1b[%dG\x1bH", x+1)
	}
}

func (d *dumper) saveAgain(c savedCursor) {
	if c.restored {
		d.save(c.cursor, "\x1b7\x1b8")
	} else if c.set {
		d.save(c.cursor, "\x1b7")
	}
}

// save has the terminal save c with a sequence, and leaves it plain. There are no margins yet.
func (d *dumper) save(c cursor, sequence string) {
	d.out = appendIf(d.out, c.origin, "\x1b[?6h")
	d.say("\x1b[%d;%dH", c.y+1, c.x+1)
	d.use(look{pen: c.pen})
	d.changeCharsets(charsets{}, c.charsets)
	d.out = append(d.out, sequence...)
	d.changeCharsets(c.charsets, charsets{})
	d.use(look{})
	d.out = appendIf(d.out, c.origin, "\x1b[?6l")
}

func (d *dumper) changeCharsets(from, to charsets) {
	for g, final := range to.g {
		d.out = appendIf(d.out, final != from.g[g], "\x1b%c%c", '('+g, cmp.Or(final, 'B'))
	}
	if to.shift != from.shift {
		d.out = append(d.out, [...]string{"\x0f", "\x0e", "\x1bn", "\x1bo"}[to.shift]...)
	}
}

// placeCursor also sets the pen. No sequence makes a wrap due, or gives a mark
// or a repeat its character, so for these it prints the last character again.
func (d *dumper) placeCursor() {
	x, home, again := d.x, d.addressable(), d.printed || d.wrapDue
	if again {
		x = d.before()
	}
	d.say("\x1b[%d;%dH", d.y-home.top+1, x-home.left+1)
	r := d.grid[d.y]
	c, l := r.at(x), d.styles.looks[r.at(x).style]
	if again && d.modes.insert {
		d.say("\x1b[%dP", d.next()-x)
	}
	if again && !d.printed {
		d.char(c.r, l)
		d.use(look{})
		d.say("\x1b[m") // also if the pen is plain, since the character did not come last
	}
	d.use(look{pen: d.pen, link: d.link})
	d.changeCharsets(charsets{}, d.charsets)
	if d.printed {
		d.say("%c%s", c.r, l.marks)
	}
}
