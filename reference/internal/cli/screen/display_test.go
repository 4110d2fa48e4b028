//go:build linux

package screen_test

import (
	"bytes"
	"strings"
	"testing"

	"bothy.example/terminal/internal/testkit"
	"bothy.example/terminal/reference/internal/cli/screen"
)

const cols, rows = 40, 6

func display() (*screen.Display, *bytes.Buffer) {
	var out bytes.Buffer
	return screen.NewDisplay(&out, &out, func() (uint16, uint16) { return cols, rows }, screen.Allow{}, true), &out
}

// RES-14
func TestAStatusLineShowsAndLeavesNoTrace(t *testing.T) {
	t.Parallel()
	history := strings.Repeat("line\r\n", 10)
	for name, c := range map[string]struct{ before, after, shows string }{
		"a prompt on the last row":   {history + "$ ls", " -l", "a long wording of it"},
		"little room":                {history + "\x1b[1m$\x1b[m " + strings.Repeat("界", 12), "x", "short"},
		"no room":                    {"$ " + strings.Repeat("x", 35), "y\r\nz", "a long wording of it"},
		"a wrapped line":             {history + strings.Repeat("x", cols+3), "y", "a long wording of it"},
		"the cursor inside a line":   {history + "$ echo one two\b\b\b", "\x1b[@-", "a long wording of it"},
		"a full row behind a cursor": {strings.Repeat("x", 38) + "\r\x1b[5C", "y", "a long wording of it"},
		"an inline program":          {history + "> ask\r\nfooter\x1b[A\r\x1b[5C", "ed\x1b[B\rFOOTER", "a long wording of it"},
		"a colour and a charset":     {"\x1b[31;44m\x1b(0lq", "qk", "a long wording of it"},
		"inserting":                  {"abc\b\b\x1b[4h", "x", "a long wording of it"},
		"a saved cursor":             {"a\x1b7\r\nb", "\x1b8c", "a long wording of it"},
		"half a character":           {strings.Repeat("line\r\n", 100) + "\xe7\x95", "\x8c!", "a long wording of it"},
		"half a sequence":            {"a\x1b[3", "1mb", "a long wording of it"},
		"a full-screen program":      {history + "\x1b[?1049h\x1b[Htop\x1b[6H:status\x1b[2;5r\x1b[3;3H", "x", "a long wording of it"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d, out := display()
			_, _ = d.Write([]byte(c.before))
			d.SetStatus("a long wording of it", "short")
			if got := testkit.Render(t, out.String(), cols, rows); !strings.Contains(got, c.shows) {
				t.Errorf("the status does not show:\n%s", got)
			}
			_, _ = d.Write([]byte(c.after))
			d.SetStatus()
			if got, want := testkit.Render(t, out.String(), cols, rows), testkit.Render(t, c.before+c.after, cols, rows); got != want {
				t.Errorf("got\n%q\nwant\n%q", got, want)
			}
		})
	}
}

func TestAQuestionLeavesNoTrace(t *testing.T) {
	t.Parallel()
	before := strings.Repeat("line\r\n", 10) + "\x1b[32m$ ls"
	d, out := display()
	_, _ = d.Write([]byte(before))
	done := d.Aside()
	out.WriteString(strings.Repeat("Passphrase:\r\n", 10))
	done()
	_, _ = d.Write([]byte(" -l"))
	if got, want := testkit.Render(t, out.String(), cols, rows), testkit.Render(t, before+" -l", cols, rows); got != want || d.Uncovered() {
		t.Errorf("got\n%q\nwant\n%q", got, want)
	}
}

func TestAQuestionGetsPlainKeys(t *testing.T) {
	d, out := display()
	_, _ = d.Write([]byte("\x1b[?1049h\x1b[>31u\x1b[>4;2m"))
	done := d.Aside()
	if !strings.HasSuffix(out.String(), "\x1b[>0u\x1b[>4m") {
		t.Errorf("the question was asked after %q", out)
	}
	out.Reset()
	if done(); !strings.HasPrefix(out.String(), "\x1b[<u\x1b[>4;2m") {
		t.Errorf("the program got its keyboard back by %q", out)
	}
}
