package screen_test

import (
	"bytes"
	"io"
	"regexp"
	"strings"
	"testing"

	"bothy.example/terminal/reference/internal/cli/screen"
)

// filtered returns what the terminal gets when output arrives in pieces of this size.
func filtered(output string, piece int, allow screen.Allow, replaying bool) string {
	var terminal strings.Builder
	f := screen.NewFilter(&terminal, allow)
	f.Replaying(replaying)
	for rest := output; rest != ""; rest = rest[min(piece, len(rest)):] {
		_, _ = f.Write([]byte(rest[:min(piece, len(rest))]))
	}
	return terminal.String()
}

var harmless = []string{
	"plain\r\n\t\b\a", "€ 漢 🙂 £ Н\u045d", "\xe2\x82\xac\xff", "\xc3x\x80", "\x1b[1;38:2::1:2:3m", "\x1b[?1049h\x1b[2 q",
	"\x1b(0\x1b7\x1bM", "\x1b]0;a title ✓\x1b\\", "\x1b[22;0;0t", "\x1b[>4;2m",
}

var queries = []string{"\x1b[6n", "\x1b[c", "\x1b[>c", "\x1b[?2026$p", "\x1b[18t", "\x1b]11;?\x1b\\", "\x1b[?u", "\x1b[>0q"}

var hostile = []string{
	"\x1b]52;c;eA==\a", "\x1b]52;c;?\x1b\\", "\x1b]052;c;eA==\a", "\x1b]5\n2;c;eA==\a", "\x1b]8;;https://a.example\x1b\\",
	"\x1b]1337;File=:eA==\a", "\x1b[21t", "\x1b[20t", "\x1b[021;0t", "\x1b[4294967317t", "\x1b[8;1;1t", "\x1b[5i", "\x1b%@", "\x1b[?2l", "\x1b[?7;38h", "\x1bZ", "\x05",
	"\x1bP$qm\x1b\\", "\x1bPtmux;\x1b\x1b]52;c;eA==\a\x1b\\", "\x1b_Ga=q\x1b\\", "\x1b]0;\u009c\u009d52;c;eA==\a",
	"\x1bP✓ text\a\x1b\\", "\x1bPq✓ text\x1b\\", "\x1b_é text\x1b\\", "\x1bXé text\x1b\\", "\x1b^é text\x1b\\",
	"\u009d", "\u009b", "\x9d", "\x9b", "\x1b[" + strings.Repeat("1;", 200) + "m", "\x1b]0;" + strings.Repeat("x", 200<<10) + "\a",
}

// DEV-25, DEV-26, DEV-27
func TestWhatPasses(t *testing.T) {
	check := func(outputs []string, replaying, passes bool) {
		for _, output := range outputs {
			want := "<>"
			if passes {
				want = "<" + output + ">"
			}
			for _, piece := range []int{1, 2, 3, 1 << 20} {
				if got := filtered("<"+output+">", piece, screen.Allow{}, replaying); got != want {
					t.Errorf("%.40q in pieces of %d, replaying %v: got %.40q", output, piece, replaying, got)
				}
			}
		}
	}
	for _, replaying := range []bool{false, true} {
		check(harmless, replaying, true)
		check(queries, replaying, !replaying)
		check(hostile, replaying, false)
	}
}

// DEV-25
func TestLongTextHidesNothing(t *testing.T) {
	text := strings.Repeat("x", 20)
	for b := range 256 {
		for at := range len(text) {
			output := text[:at] + string([]byte{byte(b)}) + "[21t" + text
			if got, want := filtered(output, len(output), screen.Allow{}, false), filtered(output, 1, screen.Allow{}, false); got != want {
				t.Fatalf("%q: got %q at once, and %q byte by byte", output, got, want)
			}
		}
	}
}

func TestWhatThePersonAllows(t *testing.T) {
	const write, read, link = "\x1b]52;c;eA==\x1b\\", "\x1b]52;c;?\x1b\\", "\x1b]8;;https://a.example/?q\x1b\\"
	for allow, want := range map[screen.Allow]string{{Clipboard: true}: write, {Links: true}: link} {
		if got := filtered(write+read+link, 1, allow, false); got != want {
			t.Errorf("%+v: got %q", allow, got)
		}
	}
	if got := filtered(write, 1, screen.Allow{Clipboard: true}, true); got != "" {
		t.Errorf("a replay wrote the clipboard again: %q", got)
	}
}

func TestAQueryThatTheReplayBeganGetsNoAnswer(t *testing.T) {
	var terminal bytes.Buffer
	f := screen.NewFilter(&terminal, screen.Allow{})
	f.Replaying(true)
	_, _ = f.Write([]byte("\x1b[6"))
	f.Replaying(false)
	_, _ = f.Write([]byte("n\x1b[c"))
	if terminal.String() != "\x1b[c" {
		t.Errorf("got %q", terminal.String())
	}
}

func TestRestoreUndoesWhatWasLeftOn(t *testing.T) {
	for output, want := range map[string]string{
		"plain \x1b[1mbold\x1b[0m\x1b[?2004h\x1b[?2004l":    "",
		"\x1b[?1049h\x1b[?1002;1006h\x1b[?25l\x1b=\x1b]0;a": "\x1b>\x1b[?25h\x1b[?1006l\x1b[?1002l\x1b[?1049l",
		"\x1b[2;4;20h\x1b[12l":                              "\x1b[12h\x1b[20l\x1b[4l\x1b[2l",
		"\x1b[4h\x1b[4l\x0e\x0f\x1b]11;?\a":                 "",
		"a\x0eb":                                            "\x0f",
		"\x1b]10;#000\a\x1b]4;1;#000\a":                     "\x1b]104\x1b\\\x1b]110\x1b\\",
		"\x1b]11;#000\a\x1b]111\a":                          "",
	} {
		var terminal bytes.Buffer
		f := screen.NewFilter(&terminal, screen.Allow{})
		_, _ = f.Write([]byte(output))
		terminal.Reset()
		_ = f.Restore()
		if _, _ = f.Write([]byte("x")); terminal.String() != want+"x" {
			t.Errorf("after %q: got %q", output, terminal.String())
		}
	}
}

// DEV-28
func TestText(t *testing.T) {
	if got := screen.Text("é\x1b[2J\n\u009b\u202e\x9b"); got != "é\ufffd[2J\ufffd\ufffd\ufffd\ufffd" {
		t.Errorf("got %q", got)
	}
}

// FuzzFilter judges the result by a pattern that knows nothing of the parser.
func FuzzFilter(f *testing.F) {
	dangerous := regexp.MustCompile(`\x1b\]0*(52|8);|\x1b\[0*2[01][;0-9]*t|\x1b[P_^X%Z]|[\x{80}-\x{9f}]|\x1b[^\x20-\x7e]`)
	for _, seed := range append(append(hostile[:len(hostile)-1:len(hostile)-1], harmless...), "\xc2\x1b[5i\x9d", "\xc2\x05\x85", "\x1b\x1b]52;\a") {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, output string) {
		whole := filtered(output, len(output), screen.Allow{}, false)
		if dangerous.MatchString(whole) || filtered(output, 1, screen.Allow{}, false) != whole {
			t.Errorf("got %q", whole)
		}
	})
}

func BenchmarkFilter(b *testing.B) {
	output := bytes.Repeat([]byte("a line of plain output, as from a build or a log file\r\n"), 1000)
	f := screen.NewFilter(io.Discard, screen.Allow{})
	b.SetBytes(int64(len(output)))
	for b.Loop() {
		_, _ = f.Write(output)
	}
}

// DEV-27: terminals answer the switching on of focus and size reports at once.
func TestAReplaySwitchesOnOnlyTheReportsThatAreStillWanted(t *testing.T) {
	for replay, want := range map[string]string{
		"\x1b[?2048ha\x1b[?2048l":     "a\x1b[?2048l|",
		"\x1b[?1004ha\x1bc":           "a\x1bc|",
		"\x1b[?1049;01004;2004ha":     "\x1b[?1049;2004ha|\x1b[?1004h",
		"\x1b[?2048h\x1b[?1004;2048h": "|\x1b[?1004h\x1b[?2048h",
	} {
		var terminal bytes.Buffer
		f := screen.NewFilter(&terminal, screen.Allow{})
		f.Replaying(true)
		_, _ = f.Write([]byte(replay))
		terminal.WriteString("|")
		f.Replaying(false)
		_, _ = f.Write(nil)
		if _, _ = f.Write([]byte("x")); terminal.String() != want+"x" {
			t.Errorf("%q: got %q", replay, terminal.String())
		}
	}
}
