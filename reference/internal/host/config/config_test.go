package config

import (
	"reflect"
	"strings"
	"testing"
	"time"

	"bothy.example/terminal/reference/protocol"
)

const example = `# Two people, and the coding agent.
[host_service]
session_users = ["term-a", "term-b"]
claude_bin = "/opt/claude/bin/claude"
local_confirm_timeout = "90s"

[[host_service.profiles]]
name = "top"
kind = "command"
command = ["/usr/bin/top", "-d", "1"]

[[host_service.claude_workdirs.term-a]]
label = "Notes"
path = "/home/term-a/notes"
`

func TestFileAsPeopleSaveIt(t *testing.T) {
	want := Default()
	want.SessionUsers, want.ClaudeBin = []string{"term-a", "term-b"}, "/opt/claude/bin/claude"
	want.LocalConfirmTimeout.Duration = 90 * time.Second
	want.Profiles = []Profile{{Name: "top", DisplayName: "top", Kind: protocol.KindCommand, Command: []string{"/usr/bin/top", "-d", "1"}}}
	want.ClaudeWorkdirs = map[string][]Workdir{"term-a": {{"Notes", "/home/term-a/notes"}}}
	encoded, err := want.Encode()
	if err != nil {
		t.Fatal(err)
	}
	for _, text := range []string{example, "\uFEFF" + strings.ReplaceAll(example, "\n", " \r\n\r\n\t"), string(encoded)} {
		if got, err := Parse([]byte(text)); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%q gives %+v, %v", text, got, err)
		}
	}
	if got, err := Parse(nil); err != nil || !reflect.DeepEqual(got, Default()) {
		t.Errorf("an empty file gives %+v, %v", got, err)
	}
}

func TestMistakesAreNamed(t *testing.T) {
	for line, want := range map[string]string{
		`scrollback = 1`:                                                  "line 2: unknown setting host_service.scrollback",
		`scrollback_bytes = "1M"`:                                         "line 2",
		`on_subscription_login = "ignore"`:                                `host_service.on_subscription_login must be "halt" or "block"`,
		`scrollback_bytes = -1`:                                           "host_service.scrollback_bytes",
		`state_dir = "state"`:                                             "host_service.state_dir must be an absolute path",
		`claude_proxy = "proxy:3128"`:                                     "host_service.claude_proxy must look like",
		`claude_proxy = "socks5://proxy"`:                                 "host_service.claude_proxy must look like",
		`claude_no_proxy = "a\nb"`:                                        "host_service.claude_no_proxy",
		`claude_ca_file = "ca.pem"`:                                       "host_service.claude_ca_file must be an absolute path",
		`entry_scan_timeout = "10"`:                                       "host_service.entry_scan_timeout must be a positive duration with a unit",
		`credential_check_interval = 60`:                                  "credential_check_interval",
		`session_users = ["a"`:                                            "line 2",
		`profiles = [{name="A", kind=""}]`:                                "profiles[0].name",
		`profiles = [{name="a", kind="command", command=["top"]}]`:        "profiles[0].command must begin with an absolute path",
		`profiles = [{name="a", kind="shell"}, {name="a", kind="shell"}]`: "profiles[1].name is the name of an earlier profile",
		`claude_workdirs.a = [{label="x\u001b", path="/x"}]`:              "claude_workdirs.a[0].label",
		`claude_workdirs.a = [` + strings.Repeat(`{label="x", path="/x"},`, 257) + `]`: "claude_workdirs.a has more than 256",
		`profiles = [` + strings.Repeat(`{name="a", kind="shell"},`, 65) + `]`:         "profiles has more than 64",
		`#` + strings.Repeat("x", maxFileSize):                                         "larger than",
	} {
		if _, err := Parse([]byte("[host_service]\n" + line)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.80s: got %.200v, want %q", line, err, want)
		}
	}
}
