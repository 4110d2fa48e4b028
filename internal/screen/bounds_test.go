package screen

import (
	"bytes"
	"fmt"
	"strings"
	"testing"
)

// These count work and bytes. BenchmarkHostile has the times.

func TestTheLargestWindowIsCutToSize(t *testing.T) {
	for name, unit := range hostile {
		s := screenOf(65535, 65535, repeated(unit, 2<<10))
		if s.Resize(65535, 65534); s.cols != MaxCols || len(s.grid) != MaxRows {
			t.Fatalf("the screen has %d by %d cells", s.cols, len(s.grid))
		}
		if size := len(s.Dump()); size > 2<<20 {
			t.Errorf("%s: the dump has %d bytes", name, size)
		}
	}
}

func TestARepeatFillsAtMostARow(t *testing.T) {
	if v := screenOf(4, 3, []byte("x\x1b[65535b")).View(); strings.Join(v.Rows, "|") != "xxxx|x|" {
		t.Errorf("the rows are %q", v.Rows)
	}
}

func TestAFloodOfAreaWorkIsSkippedUntilItIsPaidFor(t *testing.T) {
	const fill = "\x1b[%d$x"
	s := screenOf(MaxCols, MaxRows, repeated(fmt.Sprintf(fill, 'a'), 1000), fmt.Appendf(nil, fill, 'b'))
	if got := s.grid[0].at(0).r; got != 'a' {
		t.Errorf("after a flood of fills the screen shows %q", got)
	}
	s.Write(fmt.Appendf(make([]byte, MaxCols*MaxRows/creditPerByte), fill, 'c'))
	if got := s.grid[0].at(0).r; got != 'c' {
		t.Errorf("after the flood has ended the screen shows %q", got)
	}
}

func TestAFloodOfScrollsIsSkippedToo(t *testing.T) {
	s := screenOf(MaxCols, MaxRows, append(repeated("\x1b[999S", 8<<10), "x\x1b[999S"...))
	if got := s.grid[0].at(0).r; got != 'x' {
		t.Errorf("after a flood of scrolls the screen shows %q", got)
	}
}

func TestEndlessOutputLeavesLittleBehind(t *testing.T) {
	address := strings.Repeat("a", 4000)
	for name, c := range map[string]struct {
		n    int
		unit func(i int) string
	}{
		"colours": {50_000, func(i int) string { return fmt.Sprintf("\x1b[38;2;%d;%d;0mx\r", i>>8, i&0xff) }},
		"marks":   {50_000, func(i int) string { return fmt.Sprintf("\rx%c%c%c", 0x300+i%64, 0x300+i>>6%64, 0x300+i>>12) }},
		"a cell":  {50_000, func(int) string { return "\u0301\u0301\u0301" }},
		"links":   {1000, func(i int) string { return fmt.Sprintf("\x1b]8;;%d%s\ax", i, address) }},
		"a link in pieces": {1900, func(i int) string {
			return map[bool]string{true: "\x1b]8;;" + address + "\a" + strings.Repeat("x", 1900) + "\x1b]8;;\a"}[i == 0] + fmt.Sprintf("\x1b[%d;%dHy", 1+i/80, 1+i%80&^1)
		}},
		"titles":     {1000, func(int) string { return "\x1b]0;" + address + "\a\x1b[22t" }},
		"a string":   {1000, func(i int) string { return "\x1bP"[min(2*i, 2):] + address }},
		"a sequence": {1000, func(i int) string { return "\x1b["[min(2*i, 2):] + strings.Repeat("1", 4000) }},
		"a line":     {1000, func(int) string { return address }},
	} {
		s := New(80, 24, 64<<10)
		s.Write([]byte("x"))
		for i := range c.n {
			s.Write([]byte(c.unit(i)))
		}
		size := cap(s.history.out) + cap(s.pending)
		for _, l := range s.styles.looks {
			size += 100 + len(l.link.String()) + len(l.marks.String())
		}
		if dump := s.Dump(); size > 1<<20 || len(dump) > 512<<10 {
			t.Errorf("%s: the screen holds about %d bytes, and its dump %d", name, size, len(dump))
		}
	}
}

func TestTheHistoryKeepsTheNewestWholeLines(t *testing.T) {
	for _, format := range []string{"line %d\r\n", "\x1b[0;1mline %d\x1b[m\r\n"} {
		var output []byte
		for i := range 2000 {
			output = fmt.Appendf(output, format, i)
		}
		s := New(20, 5, 1000)
		s.Write(output)
		lines, _, _ := bytes.Cut(s.Dump(), []byte("\x1b[5;1H"))
		if len(s.history.out) < 700 || len(s.history.out) > 1000 || !bytes.HasSuffix(output, append([]byte("\n"), lines...)) {
			t.Errorf("a history of %d bytes gives %q", len(s.history.out), lines)
		}
	}
}

// The history would get the link once for each row, and the fill pays only for its cells.
func TestAFilledRectangleHasNoLink(t *testing.T) {
	s := screenOf(80, 24, []byte("\x1b]8;;"+strings.Repeat("a", 4000)+"\a\x1b[1m\x1b[42;;;;1$x\x1b[24S"))
	if want := strings.Repeat("\x1b[0;1m*\x1b[m\r\n", 24); string(s.history.out) != want {
		t.Errorf("the history has %d bytes: %.80q", len(s.history.out), s.history.out)
	}
}
