package shell

import (
	"strings"
	"testing"
)

func TestEscapesInEveryKeyboardMode(t *testing.T) {
	const shift, shiftUp, enter = "^57441;2u", "^57441;1:3u", "^13u^13;1:3u"
	for name, c := range map[string]struct {
		keys, input string // ^ stands for CSI
		command     command
	}{
		"plain":                         {"ls\r~d", "ls\r", detach},
		"in a line":                     {"a~d", "a~d", none},
		"modifyOtherKeys":               {"a^27;2;13~^27;2;126~.", "a^27;2;13~", closeSession},
		"modifyOtherKeys, both shifted": {"^27;2;126~^27;2;63~", "", help},
		"formatOtherKeys":               {"^126;2ud", "", detach},
		"kitty, with releases":          {"a\r^13;1:3u~^96;2:3ud", "a\r^13;1:3u^96;2:3u", detach},
		"kitty, all keys":               {"^97u" + enter + shift + "^96;2u^96;2:3u" + shiftUp + "^100u", "^97u" + enter + shift + "^96;2:3u" + shiftUp, detach},
		"kitty, shifted keys":           {"^186:126;2u^46u", "", closeSession},
		"kitty, text":                   {"^43;;126u^46;;46u", "", closeSession},
		"kitty, Num Lock and keypad":    {"^97;129u^57414;129u^96;130u^100;129u", "^97;129u^57414;129u", detach},
		"kitty, in a line":              {"^97u^96;2u^100u", "^97u^96;2u^100u", none},
		"kitty, with Alt":               {"^96;2u^100;3u", "^96;2u^100;3u", none},
		"kitty, a capital":              {"^96;2u^100;2u", "^96;2u^100;2u", none},
		"kitty, another letter":         {"^96;2u^96;2:3u^120u", "^96;2u^96;2:3u^120u", none},
		"kitty, the character itself":   {"^96;2u^96;2u^100u", "^96;2u^100u", none},
		"an arrow begins a line":        {"^A~d", "^A~d", none},
		"a key that ends in ~":          {"^3~d", "^3~d", none},
		"reports begin none":            {"^I^?1u^3;1R^<0;1;1M~^Od", "^I^?1u^3;1R^<0;1;1M^O", detach},
	} {
		csi := strings.NewReplacer("^", "\x1b[").Replace
		// The keys come in one read, and with a read for each sequence.
		for _, reads := range [][]string{{c.keys}, strings.Split(strings.ReplaceAll(c.keys, "^", "|^"), "|")} {
			e, input, found := escapes{char: '~'}, "", none
			for _, read := range reads {
				data, command, _ := e.scan([]byte(csi(read)))
				input, found = input+string(data), max(found, command)
			}
			if input != csi(c.input) || found != c.command {
				t.Errorf("%s: passed on %q, and found the command %q", name, input, found)
			}
		}
	}
}

func FuzzEscapesLoseNoKey(f *testing.F) {
	f.Add([]byte("\x1b[96;2u\x1b[1;1:3A\x1b[27;5;99~\x1b[\x1b[99999999999999999999;2u"))
	f.Fuzz(func(t *testing.T, keys []byte) {
		e := escapes{char: '~'}
		input, c, _ := e.scan(keys)
		if c == none && !strings.ContainsAny(string(keys), "~u") && string(input) != string(keys) {
			t.Errorf("passed on %q", input)
		}
	})
}
