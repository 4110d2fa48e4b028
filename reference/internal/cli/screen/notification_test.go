package screen_test

import (
	"strings"
	"testing"

	"bothy.example/terminal/reference/internal/cli/screen"
)

var notifying = screen.Allow{Notifications: true}

func TestNotificationsPassAsPlainText(t *testing.T) {
	for sent, want := range map[string]string{
		"9;Waiting for you ✓":                "9;Waiting for you ✓",
		"9;3 tests failed":                   "9; 3 tests failed",
		"9;a\u009b6n\u202eb":                 "9;a\ufffd6n\ufffdb",
		"9;x" + strings.Repeat("é", 5000):    "9;x" + strings.Repeat("é", 511),
		"9;7;calc.exe":                       "",
		"9; 7;calc.exe":                      "",
		"9;5":                                "",
		"777;notify;Agent;Done; look":        "777;notify;Agent;Done; look",
		"777;perl;eval":                      "",
		"99;;Hello":                          "99;p=title;Hello",
		"99;i=7:d=0:p=title;Agent":           "99;p=title:d=0:i=7;Agent",
		"99;i=7:a=report:c=1:s=eA==:p=body;": "99;p=body:i=7;",
		"99;i=`id`:e=1;YQobWzZuYg==":         "99;p=title;a \ufffd[6nb",
		"99;i=7:p=icon:e=1;iVBORw==":         "99;p=body:i=7;",
		"99;e=1;!":                           "",
		"99;i=7:p=?;":                        "",
		"99;i=7:p=alive;":                    "",
	} {
		if want != "" {
			want = "\x1b]" + want + "\x1b\\"
		}
		output := "\x1b]" + sent + "\a"
		if got := filtered(output, 3, notifying, false); got != want {
			t.Errorf("%.40q: got %.60q", sent, got)
		}
		if got := filtered(output, 3, notifying, true) + filtered(output, 3, screen.Allow{}, false); got != "" {
			t.Errorf("%.40q passed in a replay, or against the person's wish: %.60q", sent, got)
		}
	}
}

func TestAFloodOfNotificationsIsThinned(t *testing.T) {
	got := strings.Count(filtered(strings.Repeat("\x1b]9;look\a", 10_000), 1<<20, notifying, false), "look")
	if got < 30 || got > 1000 {
		t.Errorf("%d passed", got)
	}
}
