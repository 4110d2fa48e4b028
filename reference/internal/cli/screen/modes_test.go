package screen_test

import (
	"fmt"
	"strings"
	"testing"

	"bothy.example/terminal/reference/internal/cli/screen"
	"bothy.example/terminal/reference/internal/host/scrollback"
)

// replayed returns what a host sends in place of output that it has dropped.
func replayed(output string) string {
	b := scrollback.New(0, 1, 1, nil)
	b.Append([]byte(output))
	return string(b.Replay()[0])
}

// FRM-10: the test asks the host what it replays, so a mode that it learns later is covered too.
func TestEveryModeThatAHostReplaysIsUndone(t *testing.T) {
	var outputs []string
	for mode := range 1 << 16 {
		for _, format := range []string{"\x1b[?%dh", "\x1b[?%dl", "\x1b[%dh", "\x1b[%dl"} {
			outputs = append(outputs, fmt.Sprintf(format, mode))
		}
	}
	for final := '0'; final <= '~'; final++ {
		for _, body := range strings.Split(",(,),#,[1,[1 ,[1\",[1$,[>1,[>4;1,[=1,[?1", ",") {
			outputs = append(outputs, "\x1b"+body+string(final))
		}
	}
	found := 0
	for _, output := range outputs {
		replay := replayed(output)
		if replay == "" {
			continue
		}
		found++
		var terminal strings.Builder
		filter := screen.NewFilter(&terminal, screen.Allow{})
		_, _ = filter.Write([]byte(replay))
		_ = filter.Restore()
		// The host follows kitty's flags by their stack, so it is told of their clearing in those terms.
		if left := replayed(strings.ReplaceAll(terminal.String(), "\x1b[=0u", "\x1b[<u")); left != "" {
			t.Errorf("after %q the terminal is left with %q", output, left)
		}
	}
	if found < 25 {
		t.Errorf("only %d modes were tried", found)
	}
}
