package screen

import (
	"cmp"
	"unicode/utf8"
)

// maxRowLinks bounds the bytes of the links in one row. A link that is cut into pieces is written for each.
const maxRowLinks = 8 << 10

// A painter turns rows into output. It writes a wrapped line as one, and
// begins each line with the plain look, so that the output suits any width.
type painter struct {
	out  []byte
	look look // that the output has left on
	open bool // the last row wraps
	// The last row ended in padding. It is left out if the wide character still follows.
	padded  bool
	padLook look
}

// use changes to a look, with G0 as its character set.
func (p *painter) use(l look) {
	if l.charset != p.look.charset {
		p.out = append(p.out, esc, '(', cmp.Or(l.charset, 'B'))
	}
	if p.look.charset = l.charset; l.pen != p.look.pen {
		p.out = l.append(p.out)
	}
	if l.link != p.look.link {
		p.out = append(append(append(p.out, "\x1b]8;"...), cmp.Or(l.link.String(), ";")...), "\x1b\\"...)
	}
	p.look = l
}

func (p *painter) char(r rune, l look) {
	p.use(l)
	p.out = append(utf8.AppendRune(p.out, max(r, ' ')), l.marks.String()...)
}

// row writes at least the first cells of r, and does not end the line.
func (p *painter) row(r *row, atLeast, cols int, t *styles) {
	n, fill := r.extent(cols, t)
	first := t.looks[r.at(0).style]
	if p.padded && (!r.wide(0) || first.unmarked() != p.padLook) {
		p.char(' ', p.padLook)
	}
	continues := p.open
	if n = max(n, atLeast); continues {
		n = max(n, 1) // only a character makes the terminal wrap
	}
	if p.open, p.padded = r.wraps, r.wraps && r.at(cols-1).r == padding; p.padded {
		p.padLook = t.looks[r.at(cols-1).style]
		p.cells(r, n-1, t)
		return
	}
	p.cells(r, n, t)
	// A wrap that scrolls fills the new row with the background of its first character.
	if n < cols && (fill != 0 || continues && first.bg != 0) {
		p.use(t.looks[fill])
		p.out = append(p.out, "\x1b[K"...)
	}
}

func (p *painter) cells(r *row, n int, t *styles) {
	stored, linkBytes := r.cells[:min(n, len(r.cells))], 0
	for len(stored) > 0 {
		style := stored[0].style
		l := t.looks[style]
		if l.link != p.look.link {
			if linkBytes += len(l.link.String()); linkBytes > maxRowLinks {
				l.link = text{}
			}
		}
		if l != p.look {
			p.use(l)
		}
		out, marks, i := p.out, l.marks.String(), 0
		for ; i < len(stored) && stored[i].style == style; i++ {
			if c := stored[i].r; uint32(c) < utf8.RuneSelf && marks == "" {
				out = append(out, byte(c))
			} else if c != secondHalf {
				out = append(utf8.AppendRune(out, max(c, ' ')), marks...)
			}
		}
		p.out, stored = out, stored[i:]
	}
	for range n - len(r.cells) {
		p.char(' ', t.looks[r.fill])
	}
}

func (p *painter) endLine() {
	if p.padded {
		p.char(' ', p.padLook)
	}
	if p.look != (look{}) {
		p.use(look{})
	}
	p.out, p.open, p.padded = append(p.out, "\r\n"...), false, false
}
