package install

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"bothy.example/terminal/reference/internal/host/config"
)

// HST-10
func TestEditsKeepTheOperatorsText(t *testing.T) {
	const tables = "[[host_service.claude_workdirs.a]] # first\nlabel = 'x'\npath = '/x'\n"
	for _, c := range []struct{ before, change, after string }{
		{"", "+a", "[host_service]\nsession_users = [\"a\"]\n"},
		{"[host_service]", "+a", "[host_service]\nsession_users = [\"a\"]\n"},
		{"\uFEFF# top\r\n[ host_service ] # x\r\n", "+a", "\uFEFF# top\r\n[ host_service ] # x\r\nsession_users = [\"a\"]\r\n"},
		{"[host_service]\nsession_users = [ ]  # none\n", "+a", "[host_service]\nsession_users = [ \"a\"]  # none\n"},
		{"host_service.session_users = [\n  'a', # Ann\n]\n", "+b.c", "host_service.session_users = [\n  'a', \"b.c\", # Ann\n]\n"},
		{tables, "+a", "[host_service]\nsession_users = [\"a\"]\n" + tables},
		{"[host_service]\nsession_users = ['a', 'ab', 'a'] # all\n", "-a", "[host_service]\nsession_users = ['ab'] # all\n"},
		{"[host_service]\nsession_users = [\n'b', # Bo\n'a'\n]", "-a", "[host_service]\nsession_users = [\n'b', # Bo\n\n]"},
		{"[host_service]\nsession_users = ['a']\n" + tables + tables + "# end", "-a", "[host_service]\nsession_users = []\n# end"},
		{
			"[host_service]\r\nsession_users = ['b', 'a']\r\n[host_service.claude_workdirs]\r\n\"a\" = [\r\n{label='x', path='/x'}]\r\nb = [{label='a', path='/y'}]\r\n", "-a",
			"[host_service]\r\nsession_users = ['b']\r\n[host_service.claude_workdirs]\r\nb = [{label='a', path='/y'}]\r\n",
		},
		{"host_service = {session_users = ['a']}", "+b", "cannot edit"},
		{"[host_service]\nsession_users = ['a']\nclaude_workdirs = {a = [{label='x', path='/x'}]}", "-a", "cannot edit"},
		{"[host_service]\nsession_user = []", "+a", "unknown setting"},
	} {
		edit := map[byte]func([]byte, string) ([]byte, error){'+': withUser, '-': withoutUser}[c.change[0]]
		if got, err := edit([]byte(c.before), c.change[1:]); string(got) != c.after && (err == nil || !strings.Contains(err.Error(), c.after)) {
			t.Errorf("%q with %s:\n got %q, %v\nwant %q", c.before, c.change, got, err, c.after)
		}
	}
}

func TestAPathStaysOneWordInAUnit(t *testing.T) {
	unit, err := renderUnit("bothy-host.service", `/etc/my "100%" $HOME.toml`, `/var/a b\$`)
	for _, want := range []string{`--config "/etc/my \"100%%\" $$HOME.toml"`, `ReadWritePaths="-/var/a b\\$"`} {
		if !strings.Contains(string(unit), want+"\n") {
			t.Errorf("no %s in:\n%s%v", want, unit, err)
		}
	}
	if _, err := renderUnit("bothy-host.service", "/etc/x", "/var/x\nUser=root"); err == nil {
		t.Error("a path with a line end was written")
	}
}

func TestTheShippedExamplesAreValid(t *testing.T) {
	manual, _ := os.ReadFile("../../../../docs/host-configuration.md")
	for name, text := range map[string][]byte{
		"the manual's":      regexp.MustCompile("(?s)```toml\n(.*?)```").FindSubmatch(manual)[1],
		"the commented one": regexp.MustCompile(`(?m)^# (\[|\w+ = )`).ReplaceAll(firstConfig, []byte("$1")),
	} {
		if c, err := config.Parse(text); err != nil || c.ClaudeBin == "" || len(c.ClaudeWorkdirs) != 1 {
			t.Errorf("%s: %+v, %v", name, c, err)
		}
	}
}
