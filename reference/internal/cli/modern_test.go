//go:build linux

package cli_test

import (
	"strings"
	"testing"
	"time"

	"bothy.example/terminal/internal/testkit"
	"bothy.example/terminal/reference/internal/cli/tty"
)

func TestNotificationsPassOnlyWhenLiveAndWanted(t *testing.T) {
	t.Parallel()
	f := enrolled(t, nil)
	notify := func(term *testkit.Terminal, text string) {
		term.Type(`printf '\033]9;%s\007sent-%s\n' ` + text + " " + text + "\r")
		term.Expect("sent-" + text)
	}
	first := f.open()
	if notify(first, "one"); !strings.Contains(first.Screen.String(), "\x1b]9;one\x1b\\") {
		t.Error("a live notification was held back")
	}
	for _, args := range [][]string{{"attach"}, {"attach", "--no-notifications"}} {
		term := testkit.StartInTerminal(t, f.command(args...), 80, 24)
		term.Expect("sent-one")
		notify(term, "by"+args[len(args)-1])
		if got, want := strings.Count(term.Screen.String(), "\x1b]9;"), 2-len(args); got != want {
			t.Errorf("%v passed %d notifications, and should have passed %d", args, got, want)
		}
	}
}

// RES-17
func TestBothysOwnKeysWorkUnderTheKittyProtocol(t *testing.T) {
	t.Parallel()
	const ctrl, ctrlUp = "\x1b[57442;5u", "\x1b[57442;1:3u"
	open := func(f *fixture) *testkit.Terminal {
		term := f.open()
		term.Type(`printf '\033[>11u\033[?1049h\033[>11uon\n'; cat -v` + "\r")
		term.Expect(`11uon\r`)
		return term
	}
	var net network
	f := net.behind(t, true)

	leaves := open(f)
	leaves.Type("\x1b[97u\x1b[13u\x1b[13;1:3u\x1b[57441;2u\x1b[96;2u\x1b[96;2:3u\x1b[57441;1:3u\x1b[100u")
	leaves.Expect(`\x1b\[=0;1u\x1b\[\?1049l\x1b\[=0u(?s:.*)Detached`)

	answers, stops := open(f), open(f)
	answers.Type("in doubt")
	answers.Expect("in doubt")
	net.down(answers)
	stops.Expect("Attaching again")
	if stops.Type(ctrl + "\x1b[99;5u"); stops.ExitCode() != 130 {
		t.Error("Ctrl-C did not stop the attempts")
	}
	answers.Type("held")
	answers.Expect("4 bytes waiting")
	net.cut(working)
	answers.Expect("Ctrl-G y")
	time.Sleep(3 * tty.PasteGap)
	for _, key := range []string{ctrl, "\x1b[103;5u", "\x1b[103;5:3u", ctrlUp, "\x1b[121u"} {
		answers.Type(key)
		time.Sleep(10 * time.Millisecond)
	}
	answers.Expect("held")
}
