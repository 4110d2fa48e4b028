package screen

import (
	"bytes"
	"fmt"
	"io"
	"slices"
	"sync"
	"unicode/utf8"
)

const (
	clearScreen     = "\x1b[H\x1b[2J"
	clearScrollback = "\x1b[3J"
	saveCursor      = "\x1b7"
	restoreCursor   = "\x1b8"
	lastRow         = "\x1b[9999H"
	plainPen        = "\x1b[m\x1b(B\x0f"
	// manyBytes is output that a frame's end may have cut inside a character.
	manyBytes = 512
)

// A Display is a filter whose terminal also shows a status line and questions,
// and looks afterwards as if it had not. Its methods may be called concurrently.
//
// A terminal cannot be asked what its cells hold. So the status line overwrites
// none: it is inserted where the row has room, and deleted again.
type Display struct {
	out, notices io.Writer
	size         func() (cols, rows uint16)

	mu      sync.Mutex
	filter  *Filter
	row     row
	partial []byte // the beginning of a character, which a status line must not interrupt
	inUTF8  bool   // the latest character beyond ASCII was UTF-8; in another encoding no rest would come
	used    bool   // output of the session is on the screen

	status   []string // wordings, the longest first
	remove   string   // takes the status line off the screen, if it is on it
	aside    bool
	keysBack string // gives the program its keyboard modes back after an aside
	covered  bool   // a full-screen program has lost cells
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }

// NewDisplay filters output to out. Notices is the same screen, which out may reach through a pipe.
func NewDisplay(out, notices io.Writer, size func() (cols, rows uint16), allow Allow, answers bool) *Display {
	d := &Display{out: out, notices: notices, size: size}
	if d.filter = NewFilter(writerFunc(d.pass), allow); !answers {
		d.filter.Mute()
	}
	return d
}

func (d *Display) pass(p []byte) (int, error) {
	if len(d.partial) > 0 {
		p, d.partial = append(d.partial, p...), nil
	}
	whole := len(p)
	for at := max(0, len(p)-utf8.UTFMax+1); at < whole; at++ {
		if !utf8.FullRune(p[at:]) {
			whole = at
		}
	}
	tail := p[max(0, whole-manyBytes):whole]
	if at := bytes.LastIndexFunc(tail, func(r rune) bool { return r >= utf8.RuneSelf }); at >= 0 {
		_, size := utf8.DecodeRune(tail[at:])
		d.inUTF8 = size > 1
	}
	if whole < len(p) && (d.inUTF8 || len(p) >= manyBytes) {
		p, d.partial = p[:whole], slices.Clone(p[whole:])
	}
	d.row.add(p)
	return d.out.Write(p)
}

// around keeps the status line out of the way of a change.
func (d *Display) around(change func()) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.say(d.remove)
	d.remove = ""
	if change(); len(d.status) > 0 && !d.aside && !d.filter.replaying {
		d.draw()
	}
}

func (d *Display) say(text string) {
	if text != "" {
		_, _ = io.WriteString(d.notices, text) // a terminal that has gone shows in the output's error
	}
}

func (d *Display) Write(p []byte) (n int, err error) {
	d.around(func() {
		d.used = true
		n, err = d.filter.Write(p)
	})
	return n, err
}

// BeginReplay makes room for a replay, so that nothing shows twice (DEV-17, SCR-1).
func (d *Display) BeginReplay() {
	d.around(func() {
		cols, _ := d.size()
		clearing := d.filter.modes.layout(int(cols)) + clearScreen
		if d.used {
			clearing += clearScrollback
		}
		d.partial, d.covered = nil, false
		_ = d.filter.Restore()
		d.filter.Replaying(true)
		_, _ = d.filter.Write([]byte(clearing))
	})
}

// EndReplay says that what follows is live.
func (d *Display) EndReplay() {
	d.around(func() {
		d.filter.Replaying(false)
		_, _ = d.filter.Write(nil) // it may have held modes back
	})
}

// Close removes the status line, and undoes the modes that the output has set.
func (d *Display) Close() {
	d.around(func() {
		d.status = nil
		d.leaveAside()
		if _ = d.filter.Restore(); d.filter.modes.tabs {
			cols, _ := d.size()
			d.say(saveCursor + usualTabs(int(cols)) + restoreCursor)
		}
	})
}

// SetStatus shows the first of these ASCII wordings that has room, or with none removes the line.
func (d *Display) SetStatus(wordings ...string) { d.around(func() { d.status = wordings }) }

// Bell calls for the person's attention.
func (d *Display) Bell() { d.around(func() { d.say("\a") }) }

// Print lets print write whole lines between the session's.
func (d *Display) Print(print func()) {
	d.around(func() {
		print()
		d.row = row{}
	})
}

// Aside gives a question an empty screen and plain keys, until done is called.
func (d *Display) Aside() (done func()) {
	d.around(func() {
		if d.aside = true; d.filter.modes.fullScreen() {
			d.covered = true
			d.say(saveCursor + plainPen + clearScreen)
		} else {
			d.say("\x1b[?1049h" + plainPen + clearScreen)
		}
		enter, leave := d.filter.modes.plainKeys()
		d.say(enter)
		d.keysBack = leave
	})
	return func() { d.around(d.leaveAside) }
}

func (d *Display) leaveAside() {
	d.say(d.keysBack)
	if d.aside && d.filter.modes.fullScreen() {
		d.say(clearScreen + restoreCursor)
	} else if d.aside {
		d.say("\x1b[?1049l")
	}
	d.aside, d.keysBack = false, ""
}

// Uncovered reports, once, that a full-screen program has lost cells and nothing covers them any more.
func (d *Display) Uncovered() bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	uncovered := d.covered && d.remove == "" && !d.aside
	d.covered = d.covered && !uncovered
	return uncovered
}

// draw puts the status line beside the cursor, or else on a row of its own
// below. A full-screen program's cursor may be anywhere, so there it takes the last row.
func (d *Display) draw() {
	cols, _ := d.size()
	wording := func(room int) (string, bool) {
		if at := slices.IndexFunc(d.status, func(w string) bool { return len(w) < room }); at >= 0 {
			return d.status[at], true
		}
		last := d.status[len(d.status)-1]
		return last[:min(len(last), int(cols)-1)], false
	}
	whole, _ := wording(int(cols))
	beside, fits := wording(d.row.room(int(cols)) - 1)
	at := func(place, edit string) string { return saveCursor + plainPen + place + edit + restoreCursor }
	const nextRow, reverse = "\r\x1b[B", "\x1b[7m"
	switch n := len(beside) + 1; {
	case d.filter.modes.fullScreen():
		d.covered = true
		d.say(at(lastRow, d.inserting(len(whole), reverse+whole)))
		d.remove = at(lastRow, fmt.Sprintf("\x1b[%dP", len(whole)))
	case fits && d.filter.modes.cursorSaved: // the terminal has one place to save a cursor in
		d.say(d.inserting(n, " "+beside) + fmt.Sprintf("\x1b[%dD", n))
		d.remove = fmt.Sprintf("\x1b[%dP", n)
	case fits:
		d.say(at("", d.inserting(n, " "+reverse+beside)))
		d.remove = at("", fmt.Sprintf("\x1b[%dP", n))
	default: // down and up again scrolls only if there is no row below
		d.say("\x1bD\x1bM" + at(nextRow, "\x1b[L"+reverse+whole))
		d.remove = at(nextRow, "\x1b[M")
	}
}

// inserting writes text of n cells without overwriting or wrapping, and leaves the modes as the program has them.
func (d *Display) inserting(n int, text string) string {
	if !d.filter.modes.changed("\x1b[4l") {
		text = fmt.Sprintf("\x1b[%d@%s", n, text)
	}
	if !d.filter.modes.changed("\x1b[?7h") {
		text = "\x1b[?7l" + text + "\x1b[?7h"
	}
	return text
}
