package e2e

import (
	"testing"

	process "bothy.example/terminal/conformance/instance"
	"bothy.example/terminal/conformance/sandbox"
	"bothy.example/terminal/internal/testkit"
	"bothy.example/terminal/reference/device"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
)

// isolatedShell runs the real commands, since only the isolated host changes
// accounts. It returns a shell of alice's at its prompt.
func isolatedShell(t *testing.T) (*sandbox.Host, *terminal) {
	sandbox.Need(t)
	server := process.Start(t, process.Options{Settings: map[string]string{"limits.per_person": "1000000"}})
	owner, machine := server.Owner(), sandbox.NewHost(t, server.URL, "alice", "bob")
	machine.Sh(`groupadd one; groupadd two; usermod -aG one,two alice; echo 'PS1=ready:' >>~alice/.profile`)
	code, err := owner.CreateHost(t.Context(), api.CreateHostRequest{Name: "host", Reason: "test"})
	check(t, err)
	view := func() api.Host { return process.Must[api.Host](owner, "GET", "/hosts/"+code.HostID.String(), nil) }
	fingerprint := machine.Pair(code.PairingCode)
	_, err = owner.ConfirmHost(t.Context(), view(), api.ConfirmHostRequest{
		FingerprintPrefix: fingerprint, LLMCredentials: protocol.LLMNone, Reason: "test",
		SessionUsers: []api.AssignmentRequest{{UserID: owner.ID, OSUser: "alice"}},
	})
	check(t, err)
	machine.Supervise()
	testkit.Eventually(t, "the host to connect", func() bool { return view().Connected })

	term := instance{t: t}.adopt(owner.Open(t.Context(), code.HostID, device.Options{Profile: "shell", Cols: 200, Rows: 24}))
	term.until("ready:")
	return machine, term
}

// HST-2, HST-11
func TestLoginShellHasLocaleGroupsAndTerminalType(t *testing.T) {
	t.Parallel()
	_, term := isolatedShell(t)
	term.send(`echo "=$(locale charmap) $(id -Gn) $TERM $PWD"` + "\n")
	term.until("$PWD")
	term.until("=")
	if got, want := term.until("\r\n"), "UTF-8 alice one two xterm-256color /home/alice"; got != want {
		t.Fatalf("got %q, want %q", got, want)
	}
}

// HST-10
func TestALastShellCannotKeepItsHomeOpen(t *testing.T) {
	t.Parallel()
	machine, term := isolatedShell(t)
	term.send("trap '' HUP; echo $((6*7)); while :; do chmod 755 ~; done\n")
	term.until("42\r\n")
	machine.Sh("bothy-host session-user remove alice")
	if mode := machine.Sh("stat -c %a /home/alice"); mode != "700" {
		t.Fatalf("the home has the mode %s", mode)
	}
	testkit.Eventually(t, "the service to run", func() bool {
		_, code := machine.Try("bothy-host confirm")
		return code == 0
	})
}
