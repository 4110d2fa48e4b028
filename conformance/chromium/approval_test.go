//go:build linux

package chromium_test

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"bothy.example/terminal/conformance/instance"
	"bothy.example/terminal/internal/testkit"
	"bothy.example/terminal/reference/protocol/api"
)

// IDN-17, IDN-18
func TestApprovingTheCommandLine(t *testing.T) {
	f := start(t, instance.Options{})
	f.server.AddHost(instance.HostOptions{Name: "lab"})
	home := t.TempDir()
	const device = "<i>laptop</i>"
	ask := func(args ...string) (terminal *testkit.Terminal, code string) {
		cmd := exec.Command(testkit.Binary(t, "reference/cmd/bothy"), args...)
		cmd.Env = append(os.Environ(), "BOTHY_HOME="+home)
		terminal = testkit.StartInTerminal(t, cmd, 200, 50)
		asked := terminal.Expect(`(?s)(http\S+#approve=\S+)\s.*code (\w{4}-\w{4})`)
		f.Go(asked[1])
		return terminal, asked[2]
	}
	deny := func(terminal *testkit.Terminal) {
		f.Press("Deny")
		f.See("Denied.")
		if terminal.Expect(`denied`); terminal.ExitCode() == 0 {
			t.Fatal("the command succeeded")
		}
	}

	terminal, _ := ask("login", f.server.URL, "--name", device)
	deny(terminal)

	f.Do(`await page.context().clearCookies()`) // the link survives a login
	terminal, code := ask("login", f.server.URL, "--name", device)
	f.Press("Log in with a passkey")
	f.See(device, "Log in as you", "127.0.0.1")
	if f.Shows(code) {
		t.Error("the page shows the code that has to be typed")
	}
	f.Inspect("approve-login")
	f.Fill("Code", "0000-0000")
	f.Press("Approve with a passkey")
	f.See("That is not the code which the device shows.")
	f.Fill("Code", strings.ToLower(strings.ReplaceAll(code, "-", " "))+" ")
	f.Press("Approve with a passkey")
	if f.See("Approved."); terminal.ExitCode() != 0 {
		t.Fatal("the login failed")
	}

	terminal, _ = ask("open", "lab")
	deny(terminal)
	for _, row := range f.server.Audit("terminal.open") {
		if row.Outcome == api.AuditAllowed {
			t.Fatal("a denied request opened a session")
		}
	}

	terminal, code = ask("open", "lab")
	f.See(device, "Open a terminal", "lab", code)
	f.Inspect("approve-open")
	f.Press("Approve with a passkey")
	terminal.Expect(`\$ $`)
	if terminal.Type("exit 7\r"); terminal.ExitCode() != 7 {
		t.Fatal("the shell's exit code did not arrive")
	}
}
