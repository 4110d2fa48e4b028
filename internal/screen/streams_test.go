package screen

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
)

var (
	streams   = flag.Int("streams", 300, "how many generated streams each test takes")
	firstSeed = flag.Uint64("seed", 1, "the seed of the first stream")
)

// A dialect is the terminal that a stream is for. The screen can follow only one
// where they differ, so a stream leaves out what its terminal does unlike xterm.
type dialect int

const (
	anything dialect = iota
	forXterm
	forTmux
)

// A stream is generated output, in pieces that each end between sequences.
type stream struct {
	*rand.Rand
	dialect    dialect
	cols, rows int
	pieces     []string

	// What this stream may use.
	saves, pages, tabs, wide bool
	// What it has set.
	alternate, origin, insert, noWrap bool
	top                               int
	leave                             string
}

func newStream(seed uint64, d dialect) *stream {
	g := &stream{Rand: rand.New(rand.NewPCG(seed, uint64(d))), dialect: d}
	if g.cols, g.rows = 4+g.IntN(30), 2+g.IntN(9); g.IntN(20) == 0 {
		g.cols, g.rows = 80, 24
	}
	g.saves, g.pages, g.wide = g.IntN(2) == 0, g.IntN(2) == 0, g.IntN(2) == 0
	g.tabs = !g.pages || d != forXterm // xterm.js has stops for each page
	kinds := []func() string{g.text, g.text, g.text, g.lines, g.pen, g.pen, g.move, g.move, g.edit, g.edit, g.mode, g.margins, g.page, g.save, g.other}
	for range 5 + g.IntN(80) {
		g.pieces = append(g.pieces, kinds[g.IntN(len(kinds))]())
	}
	return g
}

// probe makes visible what no cell shows: the pen, a pending wrap, the stops, the saved cursors, and the main page.
func (g *stream) probe() string {
	probe := "q"
	if g.saves && !g.origin {
		probe += g.restore() + "q"
	}
	if g.alternate {
		probe += "\x1b[r" + g.leave + "q"
	}
	return probe
}

func (g *stream) oneOf(choices ...string) string { return choices[g.IntN(len(choices))] }

func (g *stream) count(most int) string {
	return g.oneOf("", "0", "1", fmt.Sprint(1+g.IntN(most)), fmt.Sprint(1+g.IntN(most)), fmt.Sprint(most+3))
}

func (g *stream) place() string {
	return "\x1b[" + g.count(g.rows) + ";" + g.count(g.cols) + g.oneOf("H", "f")
}

func (g *stream) word(n int) string {
	word := make([]byte, n)
	for i := range word {
		word[i] = "abcdefghijklmnopqrstuvwxyz   ~#0"[g.IntN(32)]
	}
	return string(word)
}

func (g *stream) text() string {
	var text strings.Builder
	if g.dialect == forTmux {
		// It has no wrap pending while wrap is off, inserts before it wraps, and gives the row of a wrap no background.
		if g.noWrap || g.insert || g.IntN(2) == 0 {
			return "\r" + g.word(1+g.IntN(g.cols-1))
		}
		text.WriteString("\x1b[49m")
	}
	for range 1 + g.IntN(4) {
		text.WriteString(g.word(g.IntN(g.cols)))
		if text.WriteString(g.oneOf("", "é", "─", "e\u0301", "€\u0323\u0308")); g.wide && g.dialect != forTmux {
			text.WriteString(g.oneOf("", "日", "本語", "🦊", "界\u0301"))
		}
	}
	switch g.IntN(8) {
	case 0:
		return text.String() + g.place() + "\r" + g.word(g.cols) // up to the edge
	case 1:
		return text.String() + "\r-\x1b[" + g.oneOf("", "2") + "b"
	case 2: // tmux leaves halves of wide characters behind, so there they are erased whole
		return text.String() + "\r\x1b[2K日🦊\r\x1b[2K"
	}
	return text.String()
}

func (g *stream) lines() string {
	if g.dialect == forTmux && (g.noWrap || g.insert) {
		return "\r\n"
	}
	var lines strings.Builder
	if g.dialect == forTmux || g.IntN(2) == 0 {
		lines.WriteString("\x1b[m")
	}
	raw := g.dialect != forTmux && g.IntN(3) == 0
	styled := g.IntN(3) == 0
	for range 1 + g.IntN(3*g.rows) {
		if styled {
			lines.WriteString(g.oneOf("", "é─", "\x1b[1;32mok\x1b[m", "\x1b[38:5:9m€\x1b[0m", "\x1b[7m \x1b[00m", g.oneOf("", "", "\x1b[33m", "\x1b[0;3m")))
		}
		if lines.WriteString(g.word(g.IntN(g.cols * 3 / 2))); !raw || g.IntN(4) == 0 {
			lines.WriteByte('\r')
		}
		lines.WriteByte('\n')
	}
	return lines.String()
}

func (g *stream) pen() string {
	var codes []string
	for range 1 + g.IntN(3) {
		n := func() int { return g.IntN(256) }
		codes = append(codes, g.oneOf("0", "0", "0", "1", "2", "3", "4", "4:3", "4:0", "5", "7", "8", "9", "21", "22", "23", "24", "25", "27", "28", "29", "53", "55",
			"39", "49", "49", fmt.Sprint(30+g.IntN(8)), fmt.Sprint(40+g.IntN(8)), fmt.Sprint(90+g.IntN(8)), fmt.Sprint(100+g.IntN(8)),
			fmt.Sprint("38;5;", n()), fmt.Sprint("48:5:", n()), fmt.Sprintf("48;2;%d;%d;%d", n(), n(), n()), fmt.Sprintf("38:2::%d:%d:%d", n(), n(), n()),
			fmt.Sprint("4;58:5:", n())))
	}
	if g.dialect == forXterm && g.saves { // it saves only half of an underline with the cursor
		codes = slices.DeleteFunc(codes, underlines.MatchString)
	}
	return "\x1b[" + strings.Join(codes, ";") + "m"
}

var underlines = regexp.MustCompile(`^(4|21)\b`)

// settled ends a pending wrap, past which tmux moves in a way of its own.
func (g *stream) settled() string {
	if g.dialect == forTmux {
		return "\x1b[" + g.count(g.cols) + "G"
	}
	return ""
}

func (g *stream) move() string {
	if g.origin && g.dialect == forXterm { // it adds the margin to relative moves
		return g.oneOf(g.place(), "\r", "\n", "\x1bM", "\b")
	}
	moves := []string{g.place(), g.place(), "\r", "\n", "\v", "\t", "\x1bD", "\x1bE", "\x1bM", "\x1b[" + g.count(3) + "Z",
		"\x1b[" + g.count(g.rows) + g.oneOf("A", "B", "E", "F", "d"), "\x1b[" + g.count(g.cols) + g.oneOf("C", "D", "G", "`")}
	if g.dialect == forTmux { // its backspace always wraps back
		return g.settled() + g.oneOf(append(moves, "\x1b[C\b")...)
	}
	return g.oneOf(append(moves, "\b", "\x1b["+g.count(3)+g.oneOf("I", "a", "e"), "\x1b[1\r;2H")...)
}

func (g *stream) edit() string {
	edits := []string{"\x1b[" + g.oneOf("", "0", "1", "2") + "K", "\x1b[K", "\x1b[" + g.oneOf("", "0", "2") + "J", "\x1b[" + g.count(g.cols) + g.oneOf("P", "X")}
	switch g.dialect {
	case forXterm:
		// It keeps no history for SU, gives the rows of SD no background, and unwraps the next row for ED 1 in the last column.
		edits = append(edits, "\x1b["+g.count(g.rows)+g.oneOf("L", "M"), "\x1b["+g.count(g.cols)+"@", "\x1b[49m\x1b["+g.count(g.rows)+"T", "\r\x1b[1J", "\x1b[3J",
			g.place()+"\x1b["+g.count(g.cols)+g.oneOf(" @", " A", "'}", "'~"))
		if g.alternate || g.top > 1 {
			edits = append(edits, "\x1b["+g.count(g.rows)+"S")
		}
	case forTmux:
		// It edits lines outside the margins too, and stays in its column.
		edits = append(edits, fmt.Sprintf("\x1b[%dH\x1b[%s%s", map[bool]int{false: g.top}[g.origin], g.count(g.rows), g.oneOf("L", "M")),
			"\r\x1b[@", "\x1b[1J", "\x1b["+g.count(g.rows)+g.oneOf("S", "T"))
	default:
		edits = append(edits, "\x1b["+g.count(g.cols)+g.oneOf("@", "L", "M", "S", "T", "J", "b", " @", " A", "'}", "'~"), "\x1b#8",
			fmt.Sprintf("\x1b[%d;%s;%s;%s;%s$x", 32+g.IntN(3), g.count(g.rows), g.count(g.cols), g.count(g.rows), g.count(g.cols)))
	}
	return g.settled() + g.oneOf(edits...)
}

func (g *stream) mode() string {
	on := g.IntN(2) == 0
	set := map[bool]string{true: "h", false: "l"}[on]
	switch g.IntN(10) {
	case 0:
		g.insert = on
		return "\x1b[4" + set
	case 1:
		if g.wide && g.dialect == forXterm { // what it does to a wide character at the edge depends on how the output is cut
			return ""
		}
		g.noWrap = !on
		return g.settled() + "\x1b[?7" + set
	case 2:
		if g.dialect != forTmux {
			return "\x1b[" + g.oneOf("20", "?66", "?9", "?1006;1016") + set
		}
	case 3:
		return g.oneOf("\x1b=", "\x1b>", "\x1b["+g.oneOf("0", "2", "5")+" q", "\x1b[>4;2m", "\x1b[>4m")
	case 4:
		if g.dialect == anything {
			return g.oneOf("\x1b[>1u", "\x1b[>31u", "\x1b[<u", "\x1b[<9u", "\x1b[=4;2u", "\x1b[?45"+set)
		}
	}
	if g.dialect == forXterm && !on { // either takes both encodings away
		return "\x1b[?" + g.oneOf("1", "12", "25", "1000", "1004", "1006;1016", "2004") + set
	}
	return "\x1b[?" + g.oneOf("1", "12", "25", "1000", "1002", "1003", "1004", "1006", "1005", "1002;1006;1015", "2004") + set
}

func (g *stream) margins() string {
	switch top := 1 + g.IntN(g.rows-1); g.IntN(5) {
	case 0:
		g.top = 0
		return "\x1b[r"
	case 1:
		if g.origin = !g.origin; g.origin {
			return "\x1b[?6h"
		}
		return "\x1b[?6l"
	case 2:
		if g.dialect == anything {
			return g.oneOf("\x1b[?69l", "\x1b[?69h\x1b["+g.count(g.cols)+";"+g.count(g.cols)+"s")
		}
		return ""
	default: // tmux goes home as if there were no origin mode
		g.top = top
		return fmt.Sprintf("\x1b[%d;%dr\x1b[H", top, top+1+g.IntN(g.rows-top))
	}
}

// plain undoes what the two terminals do not keep across pages, or do not save with the cursor.
func (g *stream) plain() string {
	if g.dialect == anything {
		return ""
	}
	g.origin = false
	return "\x1b[?6l\x1b(B\x1b)B\x0f" + g.place()
}

func (g *stream) page() string {
	if !g.pages || g.IntN(2) == 0 {
		return ""
	}
	before := g.plain()
	if g.dialect == forXterm { // it has margins for each page
		before, g.top = "\x1b[r\x1b[m"+before, 0
	}
	if g.alternate = !g.alternate; !g.alternate {
		return before + g.leave
	}
	mode := g.oneOf("1049", "1049", "1047", "47")
	if g.dialect == forTmux && g.saves { // it has one saved cursor, and another for this mode
		g.alternate = false
		return before
	}
	g.leave = "\x1b[?" + mode + "l"
	switch enter := "\x1b[?" + mode + "h"; {
	case g.dialect == forTmux: // it gives the new page no background
		return before + "\x1b[49m" + enter
	case g.dialect == forXterm && g.saves: // it remembers the saved cursor of the last visit
		return before + enter + "\x1b7"
	default:
		return before + enter
	}
}

func (g *stream) restore() string {
	if g.dialect == anything {
		return g.oneOf("\x1b8", "\x1b[u", "\x1b[?1048l")
	}
	return g.plain() + g.oneOf("\x1b8", "\x1b[u")
}

func (g *stream) save() string {
	switch {
	case !g.saves:
		return ""
	case g.IntN(2) == 0:
		return g.restore()
	}
	return g.plain() + g.oneOf("\x1b7", "\x1b[s")
}

func (g *stream) other() string {
	others := []string{"\a", "\x1b[6n", "\x1b[c", "\x1b]11;?\a", "\x1b]52;c;aGk=\a", "\x1bP$qm\x1b\\", "\x1b[12\x18", "\x00",
		"\x1b]" + g.oneOf("0", "2") + ";tïtle " + g.word(3) + "." + g.oneOf("\a", "\x1b\\"), "\x1b]2;pushed\a\x1b[22;0t", "\x1b[23;0t",
		"\x1b]4;" + g.oneOf("1", "200") + ";rgb:12/34/5" + g.oneOf("6", "7") + "\a", "\x1b]10;#102030;#405060\a", "\x1b]104\a", "\x1b]104;1\a", "\x1b]111\a",
		"\x1b(0", "\x1b(B", "\x1b(B", "\x1b)0\x0e", "\x0f", "\x0f"}
	if g.dialect != forTmux { // it takes this for a title
		others = append(others, "\x1b_Gi=1;AAAA\x1b\\")
	}
	if g.tabs {
		others = append(others, g.place()+"\x1bH", g.place()+"\x1b[g", "\x1b[3g")
	}
	if g.dialect == anything || g.dialect == forXterm && !g.saves && !g.pages { // it loses a link when it restores the cursor
		others = append(others, "\x1b]8;;https://example.com/"+g.oneOf("a", "b")+"\x1b\\link", "\x1b]8;id=1;https://example.com/\alink", "\x1b]8;;\a", "\x1b]8;;\a")
	}
	if g.dialect == anything {
		others = append(others, "\x1b[!p", "\x1bc", "\x1b*A\x1bn", "\xff", "\xe2\x82", "\u0301", "\u0085")
	}
	return g.oneOf(others...)
}
