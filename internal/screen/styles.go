package screen

import "unique"

// Cells may hold this much between them. Beyond it they lose their links, or their style.
const (
	maxLooks     = 1 << 15
	maxLinkBytes = 256 << 10
)

// A text is a string that is compared by its address. The zero value is empty.
type text struct{ handle unique.Handle[string] }

func newText(s string) text {
	if s == "" {
		return text{}
	}
	return text{unique.Make(s)}
}

func (t text) String() string {
	if t == (text{}) {
		return ""
	}
	return t.handle.Value()
}

// A look is all of a cell but its character.
type look struct {
	pen
	link  text // as in OSC 8: parameters;address
	marks text // that combine with the character
}

// erased returns the look that erasing with l leaves.
func (l look) erased() look { return look{pen: pen{bg: l.bg}} }

func (l look) unmarked() look { return look{pen: l.pen, link: l.link} }

// A styleID stands for a look, which keeps a cell to 8 bytes. The plain look is 0.
type styleID uint32

type styles struct {
	looks     []look
	ids       map[look]styleID
	kept      int // looks after the last sweep
	linkBytes int // an upper bound
}

func (t *styles) reset() { *t = styles{looks: []look{{}}, ids: map[look]styleID{}} }

func (t *styles) id(l look) styleID {
	if l == (look{}) {
		return 0
	}
	id, ok := t.ids[l]
	if !ok {
		id = styleID(len(t.looks))
		t.looks, t.ids[l] = append(t.looks, l), id
	}
	return id
}

// mixInk brings ink and blank up to date. It may renumber all styles, so nobody holds an ID across it.
func (s *Screen) mixInk() {
	if s.inkStale {
		s.remix()
	}
}

func (s *Screen) remix() {
	// A sweep visits every cell, so it waits for enough new looks to pay for that.
	if t := &s.styles; len(t.looks) > 2*t.kept+max(128, s.cols*s.rows/32) || t.linkBytes > 2*maxLinkBytes {
		s.sweep()
	}
	l := s.nextLook()
	s.ink, s.blank, s.inkStale = s.styles.id(l), s.styles.id(l.erased()), false
}

// nextLook returns that of the next character.
func (s *Screen) nextLook() look {
	l := look{pen: s.pen, link: s.link}
	l.charset = s.charsets.g[s.charsets.shift]
	return l
}

// sweep forgets the looks that no cell has.
func (s *Screen) sweep() {
	old := s.styles.looks
	s.styles.reset()
	if s.altMode == 0 {
		s.styles.adopt(old, s.grid)
	} else {
		s.styles.adopt(old, s.grid, s.main.grid)
	}
	s.styles.kept, s.inkStale = len(s.styles.looks), true
}

// adopt renumbers cells whose styles stand for the old looks.
func (t *styles) adopt(old []look, grids ...[]*row) {
	ids, links := make([]styleID, len(old)), map[text]bool{{}: true}
	renumber := func(id *styleID) {
		if *id != 0 && ids[*id] == 0 && len(t.looks) < maxLooks {
			l := old[*id]
			if size := len(l.link.String()); !links[l.link] && t.linkBytes+size > maxLinkBytes {
				l.link = text{}
			} else if !links[l.link] {
				links[l.link], t.linkBytes = true, t.linkBytes+size
			}
			ids[*id] = t.id(l)
		}
		*id = ids[*id]
	}
	for _, grid := range grids {
		for _, r := range grid {
			renumber(&r.fill)
			for x := range r.cells {
				renumber(&r.cells[x].style)
			}
		}
	}
}
