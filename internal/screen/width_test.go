package screen

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode"

	"bothy.example/terminal/internal/testkit"
)

var update = flag.Bool("update", false, "write the console's table of widths anew")

func TestTheConsoleHasTheSameWidths(t *testing.T) {
	var runs []string
	for r, last := rune(0), -1; r <= unicode.MaxRune; r++ {
		if w := width(r); w != last {
			runs, last = append(runs, fmt.Sprintf("[%d,%d]", r, w)), w
		}
	}
	want := "[" + strings.Join(runs, ",") + "]\n"
	path := filepath.Join(testkit.Root(t), "reference/web/console/terminal/widths.json")
	if *update {
		testkit.Check(t, os.WriteFile(path, []byte(want), 0o644))
	}
	got, err := os.ReadFile(path)
	testkit.Check(t, err)
	if string(got) != want {
		t.Error("the console counts other widths than the host; run this test with -update")
	}
}
