package main

import (
	"os"
	"strings"
	"testing"

	"bothy.example/terminal/conformance/sandbox"
	"bothy.example/terminal/internal/testkit"
)

func expect(t *testing.T, h *sandbox.Machine, script string, wantCode int, want string) {
	t.Helper()
	if output, code := h.Try(script); code != wantCode || !strings.Contains(output, want) {
		t.Errorf("%s: exit code %d and %q; want %d and %q", script, code, output, wantCode, want)
	}
}

func TestInstallAsksAndCanBeUndone(t *testing.T) {
	t.Parallel()
	m := sandbox.New(t)
	m.Put(testkit.Binary(t, "reference/cmd/bothy-host"), "/opt/new")
	const nothing = "; ! getent passwd bothy-host; test ! -e /etc/bothy-host -a ! -e /var/lib/bothy-host -a ! -e /usr/local/bin/bothy-host"
	m.Sh("useradd --create-home dana; chmod 755 /home/dana")
	expect(t, m, "/opt/new doctor", 1, "run bothy-host install first")
	expect(t, m, "/opt/new install --dry-run --fix --yes"+nothing, 0, "write /usr/local/bin/bothy-host")
	expect(t, m, "/opt/new install </dev/null", 1, "add --yes")
	expect(t, m, "echo no | /opt/new install || true"+nothing, 0, "nothing was changed")
	expect(t, m, `umask 077; printf 'y\r\nn\r\n' | /opt/new install; stat -c %a /etc/bothy-host /usr/local/bin/bothy-host /home/dana`, 0, "755\n711\n755")
	expect(t, m, "echo ' Yes' | bothy-host install; stat -c %a /home/dana", 0, "Done.\n750")
	expect(t, m, "echo '# mine' >>/etc/bothy-host/config.toml; bothy-host install; tail -1 /etc/bothy-host/config.toml", 0, "Nothing to do.\n# mine")
	expect(t, m, "bothy-host uninstall --yes; ls -d /var/lib/bothy-host /etc/bothy-host/config.toml; ! ls /usr/local/bin/bothy-host", 0, "No such file")
	expect(t, m, "/opt/new uninstall --yes --purge"+nothing, 0, "Done")
	if _, err := os.Stat("/opt/new"); err == nil {
		t.Error("the sandbox wrote to the real machine")
	}
}

func TestBadInputChangesNothing(t *testing.T) {
	t.Parallel()
	h := sandbox.NewHost(t, "", "alice")
	h.Sh("useradd --create-home dana; chmod 755 /home/dana")
	const state = "cat /etc/passwd /etc/bothy-host/config.toml; ls -l /var/lib/bothy-host /home"
	before := h.Sh(state)
	for script, want := range map[string]string{
		"session-user add 'a b'":              "no name for a session user",
		"session-user add -- --root=/x":       "no name for a session user",
		"session-user add 1000":               "no name for a session user",
		"session-user add alice":              "already",
		"session-user add dana":               "--existing",
		"session-user add root --existing":    "is root",
		"session-user add ghost --existing":   "unknown user",
		"session-user remove dana":            "not a session user",
		"session-user delete alice":           "unknown command",
		"restart":                             "start bothy-host supervise",
		"api-key set sk-SECRET":               "not taken from the command line",
		"api-key set </dev/null":              "one word",
		"api-key set </dev/zero":              "one word",
		"confirm":                             "not running",
		"confirm allow 7":                     "no session ID",
		"pair https://server.test </dev/null": "code",
		"fingerprint":                         "not paired",
		"pty-helper":                          "only the service manager",
		"doctor --config /etc/hosts":          "/etc/hosts: line 1",
	} {
		if output, code := h.Try("bothy-host " + script); code != 1 || !strings.Contains(output, want) || strings.Contains(output, "SECRET") {
			t.Errorf("%s: exit code %d and %q; want %q", script, code, output, want)
		}
	}
	for _, command := range []string{"doctor", "restart", "supervise", "session-user add eve", "confirm", "uninstall --yes"} {
		if output, code := h.As("alice", "bothy-host "+command); code != 1 || !strings.Contains(output, "needs root") {
			t.Errorf("%s as alice: exit code %d and %q", command, code, output)
		}
	}
	if after := h.Sh(state); after != before {
		t.Errorf("before:\n%s\nafter:\n%s", before, after)
	}
	expect(t, h.Machine, "bothy-host session-user add dana --existing; stat -c %a /home/dana; bothy-host session-user list", 0, "700\nNAME   STATE\nalice  no session yet\ndana")
	expect(t, h.Machine, `printf ' sk-1\r\n' | bothy-host api-key set; cd /var/lib/bothy-host; stat -c '%U %a' api-key; cat api-key`, 0, "bothy-host 600\nsk-1")
	expect(t, h.Machine, "bothy-host api-key remove; ls /var/lib/bothy-host/api-key", 2, "No such file")
}

// HST-10
func TestANewSessionUserDoesNotInheritADeletedOnesFiles(t *testing.T) {
	t.Parallel()
	h := sandbox.NewHost(t, "", "alice", "bob")
	const login = "/home/bob/.credentials.json"
	h.As("bob", "echo CANARY >"+login)
	expect(t, h.Machine, "runuser -u bob cat "+login, 0, "CANARY")
	h.Sh("bothy-host session-user remove bob; userdel bob; bothy-host session-user add carol")
	expect(t, h.Machine, "runuser -u carol cat "+login, 1, "Permission denied")

	h.Sh("useradd --create-home dana; bothy-host session-user add dana --existing; userdel dana; bothy-host session-user add erin")
	expect(t, h.Machine, "runuser -u erin ls /home/dana", 2, "Permission denied")

	const record = "/etc/bothy-host/last-id.json"
	h.Write(record, `{"version":1,"last_id":2000}`, 0o644)
	expect(t, h.Machine, "bothy-host session-user add fay; id fay", 0, "uid=2001(fay) gid=2001(fay)")
	for text, want := range map[string]string{`{"version":2}`: "newer bothy-host", `{"vers`: "is damaged"} {
		h.Write(record, text, 0o644)
		expect(t, h.Machine, "! bothy-host session-user add gus && ! id gus", 0, want)
	}
}
