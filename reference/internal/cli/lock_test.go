//go:build linux

package cli_test

import (
	"regexp"
	"strings"
	"testing"

	"bothy.example/terminal/internal/testkit"
)

var anyCode = regexp.MustCompile(`\b\w{4}(-\w{4}){6}\b`)

// The scenarios try the lock on real hosts. These are the questions that a person meets.
func TestTheLockBetweenTwoOwners(t *testing.T) {
	t.Parallel()
	first := enrolled(t, nil)
	second := &fixture{first.Demo, t, []string{"BOTHY_HOME=" + t.TempDir(), first.env[1]}}
	second.run("enrol", first.invitation())
	lockCode := anyCode.FindString(first.run("lock", "init", "--account", "demo", "--name", "laptop"))
	second.run("lock", "join", lockCode)
	first.run("lock", "add-key", anyCode.FindString(second.run("lock", "key")), "--name", "second")

	// LCK-22: a revocation arrives while a renewal waits for the passphrase.
	renew := first.command("lock", "renew", "laptop")
	renew.Env = append(renew.Env, "BOTHY_PASSPHRASE_FILE=")
	term := testkit.StartInTerminal(t, renew, 200, 50)
	term.Expect(`Passphrase`)
	second.run("lock", "revoke", "laptop")
	term.Type(passphrase + "\r")
	term.Expect(`nothing was signed`)
	if status := first.run("lock", "status"); strings.Contains(status, "laptop") {
		t.Errorf("the revoked device is back:\n%s", status)
	}

	if said := second.run("lock", "revoke", "key:demo"); !strings.Contains(said, `whose they are: "second"`) {
		t.Errorf("the removal of a key does not say which stay:\n%s", said)
	}

	// LCK-7: the server's text can advise this very command.
	otherCode := anyCode.FindString(second.run("lock", "init", "--replace", "--account", "demo"))
	term = testkit.StartInTerminal(t, first.command("lock", "join", otherCode, "--replace"), 200, 50)
	term.Expect(`has to come from an owner(?s:.*)Go on\?`)
	term.Type("no\r")
	term.Expect(`nothing was changed`)
	if strings.Contains(first.run("lock", "status"), otherCode) {
		t.Error("the device has changed its log unasked")
	}
	first.run("lock", "join", otherCode, "--replace")
	if status := first.run("lock", "status"); !strings.Contains(status, otherCode) {
		t.Errorf("a script could not change the log:\n%s", status)
	}
}
