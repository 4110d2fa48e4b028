package screen

import (
	"encoding/hex"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"bothy.example/terminal/internal/testkit"
	"bothy.example/terminal/vectors"
)

const ampleHistory = 1 << 20

// attach compares a terminal that gets all the parts with one that gets a dump in place of
// the first cut bytes. The cut is in the first part, and both are looked at after each.
func attach(show terminal, j job, cut int, parts ...string) error {
	s := New(j.Cols, j.Rows, ampleHistory)
	s.Write([]byte(parts[0][:cut]))
	dump := s.Dump()
	whole, attached := j, j
	for i, part := range parts {
		whole.Steps = append(whole.Steps, step{Output: []byte(part)})
		if i == 0 {
			part = string(dump) + part[cut:]
		}
		attached.Steps = append(attached.Steps, step{Output: []byte(part)})
	}
	want, got := show(whole), show(attached)
	for i := range want {
		if want[i].String() != got[i].String() {
			return fmt.Errorf("at %dx%d, after part %d:\nuninterrupted: %v\nattached: %v\noutput: %q\ndump: %q\nthen: %.1000q %.1000q",
				j.Cols, j.Rows, i, want[i], got[i], parts[0][:cut], dump, parts[0][cut:], parts[1:i+1])
		}
	}
	return nil
}

func eachTerminal(t *testing.T, test func(*testing.T, dialect, terminal)) {
	t.Parallel()
	t.Run("xterm.js", func(t *testing.T) { t.Parallel(); test(t, forXterm, startXterm(t)) })
	t.Run("tmux", func(t *testing.T) { t.Parallel(); test(t, forTmux, startTmux(t)) })
}

// SCR-2, SCR-3
func TestAnAttachAtAnyByteChangesNothing(t *testing.T) {
	eachTerminal(t, func(t *testing.T, d dialect, show terminal) {
		failures := 0
		for i := range uint64(*streams) {
			g := newStream(*firstSeed+i, d)
			j := job{Cols: g.cols, Rows: g.rows}
			if !g.saves { // with a history, xterm.js scrolls a saved cursor along with the text
				j.History = 5000
			}
			// Each piece is as likely to be cut, so that long text does not crowd out the sequences.
			at := g.IntN(len(g.pieces))
			first := strings.Join(g.pieces[:at+1], "")
			cut := len(first) - g.IntN(len(g.pieces[at])+1)
			if err := attach(show, j, cut, first, strings.Join(g.pieces[at+1:], ""), g.probe()); err != nil {
				t.Errorf("seed %d %v", *firstSeed+i, err)
				if failures++; failures == 5 {
					return
				}
			}
		}
	})
}

// SCR-4
func TestLinesWrapAnewAsInXterm(t *testing.T) {
	t.Parallel()
	show := startXterm(t)
	// How many rows lie above the screen is each terminal's own choice.
	text := func(s shot) string {
		return fmt.Sprintf("cursor %d,%d\n%s", s.X, s.Top+s.Y, strings.TrimRight(strings.Join(s.Main, "\n"), "\n"))
	}
	for i := range uint64(*streams / 3) {
		g := &stream{Rand: rand.New(rand.NewPCG(*firstSeed+i, 0))}
		size := func() (int, int) { return 4 + g.IntN(30), 2 + g.IntN(9) }
		j := job{History: 5000}
		j.Cols, j.Rows = size()
		s, cols, rows := New(j.Cols, j.Rows, ampleHistory), 0, 0
		for range 1 + g.IntN(3) {
			var output string
			for range g.IntN(15) {
				for range g.IntN(12) {
					output += g.oneOf("abc", "d", "two words", "日本", "e\u0301", "\x1b[1;31mred\x1b[m", "\x1b[4m_ _\x1b[m")
				}
				output += "\r\n"
			}
			cols, rows = size()
			j.Steps = append(j.Steps, step{Output: []byte(output)}, step{Cols: cols, Rows: rows})
			s.Write([]byte(output))
			s.Resize(cols, rows)
		}
		want := show(j)[len(j.Steps)-1]
		got := show(job{cols, rows, j.History, []step{{Output: s.Dump()}}})[0]
		if text(want) != text(got) {
			t.Fatalf("seed %d: resized: %s\nattached: %s\n%s", *firstSeed+i, text(want), text(got), fmt.Sprintf("%d %d %v", j.Cols, j.Rows, j.Steps))
		}
	}
}

// SCR-2, SCR-3, SCR-4: what the vectors expect is what a real terminal shows that never left.
func TestTheVectorsAreWhatXtermShows(t *testing.T) {
	t.Parallel()
	show := startXterm(t)
	text, err := vectors.Files.ReadFile("extensions/screen.json")
	testkit.Check(t, err)
	all, err := vectors.Parse(text)
	testkit.Check(t, err)
	looks := regexp.MustCompile(`<[^>]*>`)
	for _, v := range all {
		var in struct {
			Cols, Rows   int
			AttachCols   int `json:"attach_cols"`
			AttachRows   int `json:"attach_rows"`
			Output, Then string
		}
		testkit.Check(t, json.Unmarshal(v.Input, &in))
		output, _ := hex.DecodeString(in.Output) // the schema has checked both
		then, _ := hex.DecodeString(in.Then)
		s := show(job{in.Cols, in.Rows, 10, []step{{Output: output}, {in.AttachCols, in.AttachRows, then}}})[1]
		rows := s.Main[s.Top:]
		if len(s.Alternate) > 0 {
			rows = s.Alternate
		}
		result, _ := json.Marshal(map[string]any{"rows": strings.Split(looks.ReplaceAllString(strings.Join(rows, "\n"), ""), "\n"), "x": s.X, "y": s.Y})
		if err := v.Judge(result); err != nil {
			t.Errorf("%s: %v", v.ID, err)
		}
	}
}

// SCR-5
func TestADumpRingsNoBellAndGetsNoAnswer(t *testing.T) {
	t.Parallel()
	show := startXterm(t)
	output := []byte("\a\x1b[6n\x1b[c\x1b[>c\x1b[?25$p\x1bP$qm\x1b\\\x1b]11;?\a\x1b]4;1;?\a\x1b]10;#102030;?\a\x1b]2;title\a")
	s := New(80, 24, ampleHistory)
	s.Write(output)
	shots := show(job{Cols: 80, Rows: 24, Steps: []step{{Output: s.Dump()}, {Output: output}}})
	if shots[0].Noise != 0 || shots[1].Noise != 9 {
		t.Errorf("the dump causes %d bells and answers, and the output %d", shots[0].Noise, shots[1].Noise)
	}
}
