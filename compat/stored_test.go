//go:build compat && linux

package compat

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"bothy.example/terminal/internal/testkit"
	"bothy.example/terminal/internal/testkit/browser"
	"bothy.example/terminal/reference/protocol/admission"
)

var databases = map[string]func(testing.TB) string{
	"sqlite":   func(testing.TB) string { return "" },
	"postgres": testkit.Postgres,
}

// The listings that a backup keeps as they are, and those that only the database itself does.
var (
	lasting = []string{"people", "groups", "hosts", "hosts show lab", "grants", "passkeys", "audit -n 1000"}
	current = []string{"whoami", "devices", "tokens", "sessions --all"}
)

func TestDatabaseOpensWhole(t *testing.T) {
	eachDatabase(t, func(t *testing.T, old build, database func(testing.TB) string) {
		s := newSite(t, mix{old, old, old}, database(t))
		member := s.fill()
		term := s.shell()
		term.Type("kept=$((6*7)); echo before $kept\r")
		term.Expect("before 42")
		term.Type("~d")
		s.expectExit(term, 0)
		before, keys := s.list(slices.Concat(lasting, current)), s.instance.Run("keys", "list")

		s.awaitHost(func() {
			s.instance.Stop(syscall.SIGTERM)
			s.server = today
			s.instance.Start()
		})
		s.expectKept(before)
		expectShown(t, string(keys), string(s.instance.Run("keys", "list")))
		s.instance.Run("audit", "verify")
		check(t, member.Do("GET", "/me", nil, nil))
		check(t, member.Login())
		term = s.terminal("attach") // a shell outlives the server's upgrade
		term.Expect("before 42")
		term.Type("exit $kept\r")
		s.expectExit(term, 42)
		s.useShell()
	})
}

// Each kind of database takes the backup of the other, as in a move between them.
func TestBackupRestoresWhole(t *testing.T) {
	eachRelease(t, func(t *testing.T, old build) {
		for from, to := range map[string]string{"sqlite": "postgres", "postgres": "sqlite"} {
			t.Run(from+" to "+to, func(t *testing.T) {
				t.Parallel()
				target := databases[to](t)
				s := newSite(t, mix{old, old, old}, databases[from](t))
				member := s.fill()
				before, backup := s.list(lasting), filepath.Join(t.TempDir(), "backup")
				s.instance.Run("backup", backup)

				s.awaitHost(func() {
					s.instance.Stop(syscall.SIGTERM)
					const secret = "/master-secret"
					state := t.TempDir()
					check(t, os.Chmod(state, 0o700))
					check(t, os.Rename(s.instance.Settings["server.state_dir"]+secret, state+secret))
					s.instance.Set("server.state_dir", state)
					s.instance.Set("database.url", target)
					s.server = today
					s.instance.Run("restore", backup)
					s.instance.Run("audit", "verify")
					s.instance.Start()
					s.enrol() // a restore ends all logins
				})
				s.expectKept(before)
				check(t, member.Login())
				s.useShell()
			})
		}
	})
}

func TestHostStateOpensWhole(t *testing.T) {
	eachRelease(t, func(t *testing.T, old build) {
		s := newSite(t, mix{old, old, old}, "")
		s.useShell()
		spent, bindings := s.ledger(), s.hostData("bindings.json")
		if len(spent.Spent) == 0 {
			t.Fatal("the release has stored no spent token")
		}

		s.awaitHost(func() { s.machine.upgrade(today) })
		s.useShell() // the device's pin holds the host to its key, and the host saves its state anew
		expectKept(t, "bindings", parse(t, bindings), parse(t, s.hostData("bindings.json")))
		now := s.ledger()
		for jti, exp := range spent.Spent {
			if _, held := now.Spent[jti]; !held && exp > now.Floor {
				t.Errorf("the host has forgotten that the token %s is spent", jti)
			}
		}
	})
}

func TestDeviceStateOpensWhole(t *testing.T) {
	eachRelease(t, func(t *testing.T, old build) {
		s := newSite(t, mix{old, today, today}, "")
		s.useShell()
		before := s.list([]string{"whoami"})

		s.cli = today
		s.expectKept(before)
		// Only the pin that the release stored can show that the host's key changes now.
		s.awaitHost(func() {
			fingerprint := s.machine.pair(pairingCode.FindString(s.bothy("hosts", "pair-again", "lab")))
			s.bothy("hosts", "confirm", "lab", fingerprint, "--llm", "none")
			s.machine.restart()
		})
		term := s.terminal("open", "lab")
		term.Expect(`(?is)key.* changed.*yes`)
		term.Type("yes\r")
		term.Expect(`\$ `) // after a step-up with the key that the release locked
		term.Type("exit 7\r")
		s.expectExit(term, 7)
	})
}

func eachDatabase(t *testing.T, test func(t *testing.T, old build, database func(testing.TB) string)) {
	eachRelease(t, func(t *testing.T, old build) {
		for name, database := range databases {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				test(t, old, database)
			})
		}
	})
}

// fill stores some of all that a server keeps, and returns the browser of a person with a passkey.
func (s *site) fill() *browser.Browser {
	member, err := browser.New(s.instance.URL, nil)
	check(s.t, err)
	check(s.t, member.Accept(invitationCode.FindString(s.bothy("people", "add", "Zoë"))))
	for _, command := range []string{
		"people add gone", "people disable gone",
		"groups add team", "groups join team Zoë",
		"hosts add spare --assignee Zoë", "hosts add former", "hosts retire former",
		"grants add spare Zoë --expires 30d", "grants add spare team --group",
		"tokens add agent build --expires 30d",
	} {
		s.bothy(strings.Fields(command)...)
	}
	s.useShell()
	return member
}

// hostData returns the content of a state file, without its version and checksum.
func (s *site) hostData(name string) []byte {
	var file struct{ Data json.RawMessage }
	check(s.t, json.Unmarshal([]byte(s.machine.stored(name)), &file))
	return file.Data
}

func (s *site) ledger() (l admission.Ledger) {
	check(s.t, json.Unmarshal(s.hostData("spent.json"), &l))
	return l
}
