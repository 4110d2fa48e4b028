package shell

import (
	"os/exec"
	"strings"
	"testing"
)

func TestAShellReadsTheSameWords(t *testing.T) {
	words := []string{"", "plain/1.0", "two words", `it's`, `\'\\`, "$HOME `id` $(id)", "*", "~", "a\nb", "#", "€;&|<>"}
	out, err := exec.Command("sh", "-c", `printf '%s\0' `+Quote(words...)).Output()
	if want := strings.Join(words, "\x00") + "\x00"; err != nil || string(out) != want {
		t.Errorf("got %q, %v; want %q", out, err, want)
	}
}
