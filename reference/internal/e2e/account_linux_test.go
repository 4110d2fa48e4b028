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

// HST-2, HST-11. Only the isolated host changes accounts, so this one runs the real commands.
func TestLoginShellHasLocaleGroupsAndTerminalType(t *testing.T) {
	t.Parallel()
	sandbox.Need(t)
	server := process.Start(t, process.Options{Settings: map[string]string{"limits.per_person": "1000000"}})
	owner, machine := server.Owner(), sandbox.NewHost(t, server.URL, "alice")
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
	term.send(`echo "=$(locale charmap) $(id -Gn) $TERM $PWD"` + "\n")
	term.until("$PWD")
	term.until("=")
	if got, want := term.until("\r\n"), "UTF-8 alice one two xterm-256color /home/alice"; got != want {
		t.Fatalf("got %q, want %q", got, want)
	}
}
