package screen_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	model "bothy.example/terminal/internal/screen"
	"bothy.example/terminal/reference/internal/cli/screen"
)

func modelAfter(output string) *model.Screen {
	s := model.New(20, 4, 1000)
	s.Write([]byte(output))
	return s
}

// settings are outputs that may each set something. The tests ask the model which do, so they cover what it learns later.
func settings() (outputs []string) {
	for mode := range 2100 {
		outputs = append(outputs, fmt.Sprintf("\x1b[?%dh", mode), fmt.Sprintf("\x1b[?%dl", mode))
	}
	for n := range 120 {
		outputs = append(outputs, fmt.Sprintf("\x1b[%dh", n), fmt.Sprintf("\x1b[%dm", n), fmt.Sprintf("\x1b[%dt", n), fmt.Sprintf("\x1b]%d;1;red\a", n))
	}
	for final := '0'; final <= '~'; final++ {
		for body := range strings.SplitSeq(",(,),*,+,#,[2,[3,[2;3,[1 ,[>1,[>4;1,[=1,[?69h\x1b[2;3,[4:3;58:2::1:2:3,[?6h\x1b,7\x1b", ",") {
			outputs = append(outputs, "\x1b"+body+string(final))
		}
	}
	return outputs
}

// SCR-1
func TestAllThatAHostDumpsPassesTheFilter(t *testing.T) {
	dumps := map[string]bool{}
	for _, output := range settings() {
		dump := string(modelAfter("ab" + output + "c\x18").Dump())
		if dumps[dump] {
			continue
		}
		dumps[dump] = true
		var terminal strings.Builder
		filter := screen.NewFilter(&terminal, screen.Allow{Links: true})
		filter.Replaying(true)
		_, _ = filter.Write([]byte(dump))
		filter.Replaying(false)
		_, _ = filter.Write(nil)
		if got := string(modelAfter(terminal.String()).Dump()); got != dump {
			t.Errorf("after %q the terminal holds %q, and the host %q", output, got, dump)
		}
	}
	if len(dumps) < 300 {
		t.Errorf("only %d states were tried", len(dumps))
	}
}

// SCR-1: a second replay in one terminal is drawn as the first was.
func TestWhatBearsOnDrawingIsUndoneBeforeAReplay(t *testing.T) {
	const replay = "\x1b[3;4r\x1b[Hq\tq\r\n\x0eq\x0f\x1b[1;20Hqq\x1b[r\x1b[2H\b\bq"
	want, fresh := modelAfter(replay).View(), string(modelAfter("").Dump())
	for _, output := range settings() {
		if string(modelAfter(output+"\x18").Dump()) == fresh {
			continue
		}
		var terminal strings.Builder
		display := screen.NewDisplay(&terminal, &terminal, func() (uint16, uint16) { return 20, 4 }, screen.Allow{Links: true}, true)
		_, _ = display.Write([]byte("ab" + output))
		display.BeginReplay()
		if got := modelAfter(terminal.String() + replay).View(); fmt.Sprint(got.Rows, got.X, got.Y) != fmt.Sprint(want.Rows, want.X, want.Y) {
			t.Errorf("after %q a replay draws %q, want %q", output, got.Rows, want.Rows)
		}
	}
}

func afterLeaving(output string) string {
	var terminal strings.Builder
	display := screen.NewDisplay(&terminal, &terminal, func() (uint16, uint16) { return 20, 4 }, screen.Allow{Links: true}, true)
	_, _ = display.Write([]byte(output))
	display.Close()
	return terminal.String()
}

func TestLeavingUndoesWhatADumpSets(t *testing.T) {
	const next = "\x1b[H\x1b[2J\x1b[3;4r\x1b[Hq\tq\x1b[r"
	// Nobody knows how the person had these. An entry without flags on kitty's stack does nothing.
	ignored := regexp.MustCompile(`\x1b\[(\?(8|12|67|1007|103[4569]|2027)[hl]|>0u)`)
	view := func(output string) string {
		v := modelAfter(output + next).View()
		return fmt.Sprintf("%q %d,%d %q", v.Rows, v.X, v.Y, ignored.ReplaceAllString(v.Modes, ""))
	}
	fresh, want := string(modelAfter("").Dump()), view("")
	for _, output := range settings() {
		if dump := string(modelAfter(output + "\x18").Dump()); dump != fresh {
			if got := view(afterLeaving(dump)); got != want {
				t.Errorf("after %q the next program has %s, want %s", output, got, want)
			}
		}
	}
}

func TestTheAlternateScreensKeyboardFlagsAreUndoneOnIt(t *testing.T) {
	const enter, leave = "\x1b[?1049h\x1b[>1u", "\x1b[<u\x1b[?1049l"
	if got, want := afterLeaving(enter+leave+enter), enter+leave+enter+"\x1b[=0;1u\x1b[?1049l"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
