package screen

import (
	"bytes"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"
)

func screenOf(cols, rows int, output ...[]byte) *Screen {
	s := New(cols, rows, 1<<20)
	for _, p := range output {
		s.Write(p)
	}
	return s
}

// state spells out all of a screen but its history, apart from how it is stored. It does not use the painter.
func state(s *Screen) string {
	var out strings.Builder
	for _, p := range []*page{&s.main, s.page} {
		for _, r := range p.grid {
			last := look{}
			for x := range s.cols {
				c := r.at(x)
				if c.r == secondHalf {
					continue
				}
				if l := s.styles.looks[c.style]; l != last {
					fmt.Fprintf(&out, "<%v %q %q>", l.pen, l.link.String(), l.marks.String())
					last = l
				}
				out.WriteRune(max(c.r, ' '))
			}
			fmt.Fprintln(&out, "|", r.wraps)
		}
		fmt.Fprintln(&out, p.saved, p.keys)
	}
	fmt.Fprintf(&out, "%v %v %v %v %q %v %v %v %v %v %q", s.altMode, s.cursor, s.wrapDue, s.printed, s.link.String(), s.margins, s.tabs, s.modes, s.window, s.state, s.pending)
	return out.String()
}

// scrolled returns the rows of the history, as a tall window shows them.
// Only the text counts, since a line that wraps as it scrolls in gives the rest of its row its background.
func scrolled(s *Screen) (rows []string) {
	tall := New(s.cols, 1, 0)
	tall.rows = bytes.Count(s.history.out, []byte("\n")) + 2*len(s.history.out)/s.cols + 2
	tall.grid, tall.margins = newGrid(tall.rows), tall.whole()
	tall.Write(s.history.out)
	for _, row := range tall.View().Rows[:tall.y] {
		rows = append(rows, strings.TrimRight(ansi.Strip(row), " "))
	}
	return rows
}

func mustEqual(t *testing.T, what string, want, got *Screen) {
	t.Helper()
	lines := func(s *Screen) []string { return slices.Concat(scrolled(s), strings.Split(state(s), "\n")) }
	wanted, had := lines(want), lines(got)
	for i := range min(len(wanted), len(had)) {
		if wanted[i] != had[i] {
			t.Fatalf("%s, at %dx%d: line %d is\n%s, want\n%s\ndump: %q", what, want.cols, want.rows, i, had[i], wanted[i], want.Dump())
		}
	}
}

// handOver checks that a screen made from a dump is equal, and stays so.
func handOver(t *testing.T, what string, s *Screen, then []byte) {
	t.Helper()
	copied := screenOf(s.cols, s.rows, s.Dump())
	mustEqual(t, what+", from its dump", s, copied)
	s.Write(then)
	copied.Write(then)
	mustEqual(t, what+", later", s, copied)
}

func TestADumpGivesAnEqualScreen(t *testing.T) {
	for seed := range uint64(*streams) {
		g := newStream(seed, anything)
		output := []byte(strings.Join(g.pieces, ""))
		cut := g.IntN(len(output) + 1)
		s := screenOf(g.cols, g.rows, output[:cut])
		if seed%2 == 0 {
			s.Resize(2+g.IntN(40), 1+g.IntN(12))
		}
		handOver(t, fmt.Sprint("seed ", seed), s, output[cut:])
	}
}

// Single bytes never take a fast path.
func TestItDoesNotMatterHowOutputIsCut(t *testing.T) {
	for seed := range uint64(200) {
		g := newStream(seed, anything)
		output := []byte(g.lines() + g.lines() + strings.Join(g.pieces, ""))
		mustEqual(t, fmt.Sprint("seed ", seed), screenOf(g.cols, g.rows, slices.Collect(slices.Chunk(output, 1))...), screenOf(g.cols, g.rows, output))
	}
}

func FuzzScreen(f *testing.F) {
	for seed := range uint64(8) {
		g := newStream(seed, anything)
		output := strings.Join(g.pieces[:min(len(g.pieces), 12)], "")
		f.Add([]byte(output), []byte(g.probe()), uint8(g.cols), uint8(g.rows), uint8(seed*5), uint8(seed))
	}
	f.Fuzz(func(t *testing.T, before, after []byte, cols, rows, newCols, newRows uint8) {
		s := screenOf(int(cols%40), int(rows%12), before)
		if newCols > 0 {
			s.Resize(int(newCols%40), int(newRows%12))
		}
		if dump := s.Dump(); bytes.ContainsAny(dump, "\a\x05") {
			t.Fatalf("the dump rings or asks: %q", dump)
		}
		if s.cols == 1 || len(before)+len(after) > 2000 { // wide characters cannot show, or a bound may act
			s.Write(after)
			return
		}
		handOver(t, "the screen", s, after)
	})
}

// Neither terminal of the comparison has these, or treats them as xterm does.
func TestSequencesThatNoComparisonCovers(t *testing.T) {
	const filled = "abcde\r\nfghij\r\nklmno"
	for name, c := range map[string]struct {
		output string
		want   View
	}{
		"a line feed between side margins": {filled + "\x1b[?69h\x1b[2;4s\x1b[3;2H\nX", View{[]string{"aghie", "flmnj", "kX  o"}, 2, 2, "\x1b[?69h"}},
		"a wrap between side margins":      {"\x1b[?69h\x1b[2;4s\x1b[1;2H12345\x1b[?69l", View{[]string{" 123", " 45", ""}, 3, 1, ""}},
		"lines between side margins":       {filled + "\x1b[?69h\x1b[2;4s\x1b[1;3H\x1b[L\x1b[?69l", View{[]string{"a   e", "fbcdj", "kghio"}, 1, 0, ""}},
		"rectangles":                       {filled + "\x1b[42;1;2;2;3$x\x1b[2;3;3;4$z", View{[]string{"a**de", "f*  j", "kl  o"}, 4, 2, ""}},
		"backspace with reverse wrap":      {"\x1b[?45habcdef\b\bX\x1b[?45l", View{[]string{"abcdX", "f", ""}, 4, 0, ""}},
		"a full reset":                     {"\x1b[?1049;2004h\x1b[1mab\x1b[>1u\x1bcc", View{[]string{"c", "", ""}, 1, 0, ""}},
		"a soft reset":                     {"\x1b[?1;2004h\x1b[4h\x1b[1m\x1b(0\x1b[!pq", View{[]string{"q", "", ""}, 1, 0, "\x1b[?2004h"}},
		"a stack of keyboard flags":        {"\x1b[>1u\x1b[>2u\x1b[>4u\x1b[<u\x1b[=8;2u", View{[]string{"", "", ""}, 0, 0, "\x1b[>1u\x1b[>10u"}},
		"keyboard flags of each page":      {"\x1b[>1u\x1b[?1049h\x1b[>2u\x1b[?1049l", View{[]string{"", "", ""}, 0, 0, "\x1b[>1u"}},
		"a title that is too long":         {"\x1b]2;" + strings.Repeat("x", 3*maxString) + "\aa", View{[]string{"a", "", ""}, 1, 0, ""}},
		"a sequence that is too long":      {"\x1b[" + strings.Repeat("0", maxSequence) + "2Ca", View{[]string{"a", "", ""}, 1, 0, ""}},
	} {
		if got := screenOf(5, 3, []byte(c.output)).View(); !reflect.DeepEqual(got, c.want) {
			t.Errorf("%s: got %#v, want %#v", name, got, c.want)
		}
	}
}

// SCR-5: xterm obeys a bell inside a string.
func TestAnUnfinishedSequenceKeepsNoBell(t *testing.T) {
	for _, begun := range []string{"\x1b", "\x1b(", "\x1b[", "\x1b[1", "\x1bP", "\x1bP1", "\x1bPq", "\x1b_", "\x1bX", "\x1b^"} {
		if dump := screenOf(5, 3, []byte(begun+"\a\x05")).Dump(); !bytes.HasSuffix(dump, []byte(begun)) {
			t.Errorf("after %q the dump is %q", begun, dump)
		}
	}
}
