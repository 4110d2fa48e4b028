//go:build linux

package cli_test

import (
	"strings"
	"testing"

	"bothy.example/terminal/internal/testkit"
)

func TestNamingASession(t *testing.T) {
	t.Parallel()
	f := enrolled(t, nil)
	f.open()
	sessions, err := f.Client.Sessions(t.Context(), nil)
	testkit.Check(t, err)
	id := sessions[0].ID.String()
	end := id[len(id)-8:]

	// A script whose variable is unset must close nothing.
	if out, err := f.command("sessions", "close", "").CombinedOutput(); err == nil || !strings.Contains(f.run("sessions"), end) {
		t.Errorf("closing without a name: %s", out)
	}
	f.run("sessions", "close", id)
	testkit.Eventually(t, "the audit log", func() bool { return strings.Contains(f.run("audit", "--session", id), "session="+end) })
	if out, _ := f.command("audit", "--session", strings.ToUpper(end)).CombinedOutput(); !strings.Contains(string(out), "session="+end) {
		t.Errorf("the audit log by the ID's end: %s", out)
	}
	if out := f.run("audit", "--session", id, "--action", "terminal.open"); !strings.Contains(out, "end=client_closed after=") {
		t.Errorf("the opening does not tell its end: %s", out)
	}
	if out, _ := f.command("attach", id).CombinedOutput(); !strings.Contains(string(out), "You closed the session") {
		t.Errorf("attaching after the end: %s", out)
	}
}
