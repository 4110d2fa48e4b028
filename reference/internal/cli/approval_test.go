//go:build linux

package cli_test

import (
	"net"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"bothy.example/terminal/internal/testkit"
	"bothy.example/terminal/internal/testkit/browser"
	"bothy.example/terminal/reference/internal/demo"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
)

// IDN-17, IDN-18
func TestLoginAndStepUpByApprovalInABrowser(t *testing.T) {
	t.Parallel()
	f := startWith(t, demo.Options{Passkeys: true})
	check := func(err error) {
		t.Helper()
		testkit.Check(t, err)
	}
	b, err := browser.New(f.Client.Server(), nil)
	check(err)
	_, invitation, _ := strings.Cut(f.invitation(), "#invite=")
	check(b.Accept(invitation))
	ask := func(args ...string) (term *testkit.Terminal, page api.Approval, code string) {
		term = testkit.StartInTerminal(t, f.command(args...), 132, 50)
		said := term.Expect(`(?s)#approve=(\S+).*code (\w{4}-\w{4})`)
		check(b.Do(http.MethodGet, "/approvals/"+said[1], nil, &page))
		return term, page, said[2]
	}

	term, page, code := ask("login", f.Client.Server())
	check(b.Approve(page.ID, code))
	term.Expect("Logged in")
	term.ExitCode()

	term, page, _ = ask("open", "demo")
	check(b.Do(http.MethodPost, "/approvals/"+page.ID.String()+"/deny", nil, nil))
	if term.Expect("denied"); term.ExitCode() != 255 || strings.Contains(f.run("sessions", "--all"), "demo") {
		t.Error("a denied opening opened")
	}

	approve := func(action api.Action, target protocol.ID, args ...string) *testkit.Terminal {
		term, page, code := ask(args...)
		if page.Action != action || page.TargetID != target || page.Code != code {
			t.Errorf("the terminal shows %s, and the page %+v", code, page)
		}
		check(b.Approve(page.ID, ""))
		return term
	}
	approve(api.ActionOpen, f.HostID, "open", "demo").Expect("prompt>")
	sessions, err := f.Client.Sessions(t.Context(), nil)
	check(err)
	approve(api.ActionAttach, sessions[0].ID, "attach").Expect("prompt>")
	approve(api.ActionManage, protocol.ID{}, "groups", "add", "team").Expect("team is added")
}

// A browser tries ::1 first. Another user who listened there would get the link's code.
func TestTheDemoHoldsBothAddressesOfLocalhost(t *testing.T) {
	t.Parallel()
	server, _ := url.Parse(startWith(t, demo.Options{Passkeys: true}).Client.Server())
	for _, host := range []string{"127.0.0.1", "::1"} {
		address := net.JoinHostPort(host, server.Port())
		if free, err := net.Listen("tcp", address); err == nil {
			_ = free.Close()
			t.Fatalf("%s is free", address)
		}
		if conn, err := net.Dial("tcp", address); err == nil { // a machine may have no IPv6
			_ = conn.Close()
			answer, err := http.Get("http://" + address + "/healthz")
			if err != nil || answer.StatusCode != http.StatusOK {
				t.Fatalf("%s does not answer: %v", address, err)
			}
			_ = answer.Body.Close()
		}
	}
}
