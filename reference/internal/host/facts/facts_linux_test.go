package facts_test

import (
	"slices"
	"testing"

	"bothy.example/terminal/reference/internal/host/facts"
)

// TRM-3
func TestOnlyWhatIsInstalledIsPassedOn(t *testing.T) {
	have := []string{"TERM=vt100", "COLORTERM=truecolor", "LANG=C.UTF-8", "LC_TIME=POSIX"}
	lack := []string{"TERM=no-such-terminal", "LC_ALL=xx_YY.UTF-8", "LC_CTYPE=UTF-8"}
	if got := facts.Installed(t.Context(), slices.Concat(lack, have)); !slices.Equal(got, have) {
		t.Errorf("got %q, want %q", got, have)
	}
}
