package screen

import (
	"bytes"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"
)

// The private modes that a program may leave behind, by their state in a shell.
var (
	normallyOff = []int{1049, 1047, 47, 1, 5, 9, 45, 66, 69, 1000, 1001, 1002, 1003, 1004, 1005, 1006, 1007, 1015, 1016, 2004, 2026, 2031, 2048, 7727}
	normallyOn  = []int{7, 25}
)

// modes remembers what the output has changed. Undoing only that keeps a plain
// session's end free of sequences, and leaves the cursor where it is.
type modes struct {
	undo        []string // in the order of the changes
	cursorSaved bool     // and not yet restored
	otherKeys   int      // the level of xterm's modifyOtherKeys
	// These have been touched. A restored cursor may bring the origin mode back unseen.
	origin, tabs bool
}

// The kitty keyboard protocol has flags for each of the two screens, so each has an undoing of its own.
const mainKittyOff, alternateKittyOff, otherKeysOff = "\x1b[=0u", "\x1b[=0;1u", "\x1b[>4m"

func (m *modes) changed(undo string) bool { return slices.Contains(m.undo, undo) }

func (m *modes) fullScreen() bool {
	return m.changed(resetMode(1049)) || m.changed(resetMode(1047)) || m.changed(resetMode(47))
}

// plainKeys returns what makes the terminal send keys as usual, and what then gives the program its own way back.
func (m *modes) plainKeys() (enter, leave string) {
	if m.changed(mainKittyOff) || m.changed(alternateKittyOff) {
		enter, leave = "\x1b[>0u", "\x1b[<u"
	}
	if m.changed(otherKeysOff) {
		enter, leave = enter+otherKeysOff, leave+fmt.Sprintf("\x1b[>4;%dm", m.otherKeys)
	}
	return enter, leave
}

func (m *modes) note(changed bool, undo string) {
	switch at := slices.Index(m.undo, undo); {
	case changed && at < 0:
		m.undo = append(m.undo, undo)
	case !changed && at >= 0:
		m.undo = slices.Delete(m.undo, at, at+1)
	}
}

func (m *modes) csi(cmd ansi.Cmd, params ansi.Params) {
	first, _, _ := params.Param(0, 0)
	switch int(cmd) {
	case ansi.Command('?', 0, 'h'), ansi.Command('?', 0, 'l'):
		params.ForEach(0, func(_, mode int, _ bool) { m.private(mode, cmd.Final() == 'h') })
	case 'h', 'l':
		params.ForEach(0, func(_, mode int, _ bool) { m.standard(mode, cmd.Final() == 'h') })
	case 's', 'u':
		m.cursorSaved = cmd == 's'
	case 'g':
		m.tabs = true
	case 'm':
		m.note(len(params) > 1 || first != 0, "\x1b[m")
	case 'r': // setting the margins moves the cursor, so it is saved around that
		m.note(len(params) > 0, "\x1b7\x1b[r\x1b8")
	case ansi.Command(0, ' ', 'q'):
		m.note(first != 0, "\x1b[0 q")
	case ansi.Command('>', 0, 'm'):
		if first == 4 || len(params) == 0 {
			m.otherKeys, _, _ = params.Param(1, 0)
			m.note(len(params) > 1, otherKeysOff)
		}
	case ansi.Command('>', 0, 'u'), ansi.Command('=', 0, 'u'):
		if m.fullScreen() {
			m.note(false, alternateKittyOff) // that of an earlier visit would come after leaving the screen
			m.note(true, alternateKittyOff)
		} else {
			m.note(true, mainKittyOff)
		}
	}
}

func resetMode(mode int) string { return fmt.Sprintf("\x1b[?%dl", mode) }

func (m *modes) private(mode int, on bool) {
	if mode == 6 { // ending it takes the cursor home, where a prompt would overwrite the output
		m.origin = true
		m.note(on, resetMode(6)+lastRow)
	} else if slices.Contains(normallyOff, mode) {
		m.note(on, resetMode(mode))
	} else if slices.Contains(normallyOn, mode) {
		m.note(!on, fmt.Sprintf("\x1b[?%dh", mode))
	}
}

func (m *modes) standard(mode int, on bool) {
	switch mode {
	case 2, 4, 20: // a locked keyboard, inserting, Enter as CR LF
		m.note(on, fmt.Sprintf("\x1b[%dl", mode))
	case 12: // when off, the terminal echoes by itself
		m.note(!on, "\x1b[12h")
	}
}

// shifts follows the two controls that choose between character sets.
func (m *modes) shifts(output []byte) {
	if bytes.IndexByte(output, ansi.SO) >= 0 || bytes.IndexByte(output, ansi.SI) >= 0 {
		m.note(bytes.LastIndexByte(output, ansi.SO) > bytes.LastIndexByte(output, ansi.SI), "\x0f")
	}
}

var colourResets = map[string]string{"4": "104", "10": "110", "11": "111", "12": "112"}

func (m *modes) osc(number, payload string) {
	if reset := colourResets[number]; reset != "" && !strings.HasSuffix(payload, "?") {
		m.note(true, "\x1b]"+reset+"\x1b\\")
	} else if _, address, _ := strings.Cut(payload, ";"); number == "8" {
		m.note(address != "", "\x1b]8;;\x1b\\")
	} else if payload == "" {
		m.note(false, "\x1b]"+number+"\x1b\\")
	}
}

func (m *modes) esc(cmd ansi.Cmd) {
	switch {
	case cmd == '=' || cmd == '>':
		m.note(cmd == '=', "\x1b>")
	case '(' <= cmd.Intermediate() && cmd.Intermediate() <= '+':
		m.note(cmd.Final() != 'B', string([]byte{ansi.ESC, cmd.Intermediate(), 'B'}))
	case cmd == 'n' || cmd == 'o':
		m.note(true, "\x0f")
	case cmd == 'H':
		m.tabs = true
	case cmd == '7' || cmd == '8':
		m.cursorSaved = cmd == '7'
	case cmd == 'c':
		m.undo = nil
	}
}

// layout returns what undoes the origin mode and the tab stops, in a window of this width.
func (m *modes) layout(cols int) (undo string) {
	if m.origin {
		undo = resetMode(6)
	}
	if m.tabs {
		undo += usualTabs(cols)
	}
	return undo
}

func usualTabs(cols int) string { return "\x1b[3g\r" + strings.Repeat("\x1b[8C\x1bH", (cols-1)/8) }

// Restore undoes the modes that the output has set, and drops a sequence that it left unfinished.
func (f *Filter) Restore() error {
	slices.Reverse(f.modes.undo)
	undo := strings.Join(f.modes.undo, "")
	f.parser.Reset()
	f.modes.undo, f.sequence, f.heldLead, f.continuations, f.replaying, f.suspect = nil, nil, false, 0, false, false
	_, err := io.WriteString(f.terminal, undo)
	return err
}
