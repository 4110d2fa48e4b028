//go:build linux

package chromium_test

import (
	"net/http"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"bothy.example/terminal/conformance/chromium"
	"bothy.example/terminal/conformance/instance"
	"bothy.example/terminal/internal/testkit"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
)

// The server lives under a path, and nothing but the console is used. IDN-8, DEV-19
func TestFromInvitationToShellToRevocation(t *testing.T) {
	address := testkit.FreeAddress(t)
	base := "http://localhost" + address[strings.LastIndex(address, ":"):] + "/term"
	owner := start(t, instance.Options{Settings: map[string]string{"server.listen": address, "server.public_url": base}})

	owner.Go(base) // without the slash
	owner.Press("People")
	owner.Press("Add a person")
	owner.Fill("Name", "  member ")
	owner.Press("Add")
	owner.See("This person cannot log in until they have used an invitation.")
	owner.Inspect("new-person")
	owner.Press("Invite")
	owner.Press("Invite")
	link := owner.copyable(0)
	owner.Inspect("invitation-link")
	owner.Press("Done")

	member := chromium.Open(t, base)
	_, code, _ := strings.Cut(link, "#invite=")
	for _, pasted := range []string{" \t" + code[:20] + " " + code[20:] + "\u00a0", "  " + link + " "} {
		member.Go(base + "/#/hosts")
		member.Press("Use an invitation")
		member.Fill("Link or code", pasted)
		member.Press("Continue")
		member.See("This invitation is for member.")
	}
	member.Inspect("invitation")
	member.Press("Create a passkey")
	member.See("An owner has yet to give you a host.")
	if member.Shows("Audit") || strings.Contains(chromium.Get[string](member, `return page.url()`), "bothy_inv") {
		t.Error("a member is offered the audit, or the code is still in the URL")
	}

	host := owner.addPairAndConfirm()
	member.Go(base + "/#/hosts/" + host.ID.String())
	member.See("You have no grant for this host.")
	owner.Press("Let in")
	owner.See("member gets a grant.")
	owner.Press("Let in")
	owner.See("member on lab")
	owner.Inspect("host")
	owner.Press("Let me in")
	owner.Choose("Account", "spare")
	owner.Press("Let in")
	owner.See("As spare, an owner")

	member.Press("Open")
	member.AwaitPrompt()
	member.Type("echo I am $BOTHY_SESSION_USER $$")
	shell, _ := strconv.Atoi(member.Expect(`^I am member-lab (\d+)$`)[1])

	owner.Press("Revoke")
	owner.Press("Revoke")
	member.See("The session ended because access to this host was revoked. The last output may be missing.")
	member.Inspect("revoked")
	testkit.Eventually(t, "the shell to be gone", func() bool { return syscall.Kill(shell, 0) != nil })

	owner.Press("Audit")
	owner.See("to member", "access to this host was revoked")
	owner.Inspect("audit")
	owner.Choose("Outcome", "Denied or failed")
	testkit.Eventually(t, "the filter", func() bool { return !owner.Shows("access to this host was revoked") })
	owner.See("The fingerprint was wrong.")

	owner.Press("People")
	owner.Press("member")
	owner.See("Browser, last seen")
	owner.Do(`await page.getByRole("region", {name: "Devices"}).getByRole("button").click()`)
	owner.Press("Revoke")
	owner.See("No device is logged in.")
	member.Go(base + "/#/sessions")
	member.See("login has expired or was revoked")
	member.Inspect("login")
	member.Press("Log in with a passkey")
	member.See("access to this host was revoked")
	member.Press("Hosts")
	member.See("You have no grant", "Online", "No LLM login")
	member.Inspect("hosts")
	member.Go(link)
	member.See("This invitation is incomplete, used or expired.")
}

func (f fixture) copyable(index int) string {
	return chromium.Get[string](f.Tab, `return page.locator(".copyable code").nth(args[0]).innerText()`, index)
}

func (f fixture) addPairAndConfirm() *instance.Host {
	f.Press("Hosts")
	f.Press("Add a host")
	f.Fill("Name", "lab")
	f.Choose("Assigned to", "member")
	f.Press("Get a pairing code")
	f.See("bothy-host pair " + f.server.URL)
	f.Inspect("pair")
	host := instance.NewHost(f.t, instance.HostOptions{SessionUsers: []string{"member-lab", "spare"}})
	host.Pair(f.server.URL, f.copyable(1))
	host.Run()

	f.Fill("fingerprint", "0000-0000")
	f.Choose("member-lab", "member")
	if f.Shows(host.Fingerprint[:9]) {
		f.t.Error("the page shows what has to be read on the host")
	}
	f.Press("Confirm the host")
	f.See("Tries left: 2.")
	f.Inspect("confirm")
	f.Fill("fingerprint", " "+strings.ToLower(strings.ReplaceAll(host.Fingerprint[:9], "-", " – ")))
	f.Tick("For long jobs")
	f.Press("Confirm the host")
	f.See("Online", host.Fingerprint, "member-lab", "A session may last 7d without input or output, 7d detached, 30d in all.")
	host.ID = instance.Must[api.Page[api.Host]](f.server.Owner(), http.MethodGet, "/hosts", nil).Items[0].ID
	return host
}

// DEV-28. The owner also does what the journey above leaves out.
func TestHostileNamesStayText(t *testing.T) {
	f := start(t, instance.Options{})
	markup := func(kind string) string { return `<img src=x onerror=alert('` + kind + `')><b>&amp;"` }
	wide := strings.Repeat("W", 60)
	f.server.Person(markup("person"))
	host := f.server.AddHost(instance.HostOptions{Name: markup("host"), Commands: map[string][]string{"constructor": {"/bin/true"}}})
	f.server.AddHost(instance.HostOptions{Name: wide, Assignee: f.server.Person(wide)})
	check := func(page string, texts ...string) {
		t.Helper()
		f.See(texts...)
		if n := chromium.Get[int](f.Tab, `return page.locator("b, img[src=x]").count()`); n != 0 {
			t.Errorf("%s: %d elements came from names", page, n)
		}
		f.Inspect("names-" + page)
	}

	f.Press("People")
	f.Press("Add a group")
	f.Fill("Name", markup("group"))
	f.Press("Add")
	f.Press("Edit")
	f.Tick(markup("person"))
	f.Press("Save")
	f.Press("Add a grant")
	f.Choose("Host", markup("host"))
	f.Choose("Person or group", "Group: "+markup("group"))
	f.Choose("Expires", "In 8 hours")
	f.Fill("Reason", markup("reason"))
	f.Press("Grant")
	check("people", markup("group")+" on "+markup("host"), markup("reason"), "7 h 59 min left", markup("group")+"\n"+markup("person"))

	f.Press("Hosts")
	check("hosts", markup("host"), wide)
	f.Press(markup("host"))
	f.Press("Assign")
	f.Choose("Person", markup("person"))
	f.Choose("Account", "alice")
	f.Press("Assign")
	f.Press("Declare the LLM login")
	f.Choose("LLM login", "One person's own subscription")
	f.Choose("Holder", instance.OwnerName)
	f.Press("Save")
	f.See("just one grant")
	f.Choose("LLM login", "The organization's API key")
	f.Press("Save")
	check("host", markup("person")+"\nalice", "Organization's LLM key")

	f.Press("Open")
	f.Choose("Profile", "constructor")
	f.Press("Open")
	check("terminal", markup("host"), "The program ended with exit code 0.")
	f.Go(f.server.URL + "/#/sessions")
	check("sessions", markup("host"), "The program ended with exit code 0.")
	f.Press("Audit")
	check("audit", markup("host"), markup("person"), markup("group"))

	f.Go(f.server.URL + "/#/hosts/" + host.ID.String())
	f.Press("Edit")
	f.Fill("Name", "renamed")
	f.Press("Save")
	f.Press("Disable")
	f.Press("Disable")
	f.See("Disabled")
	if view := f.server.View(host); view.Name != "renamed" || view.State != api.HostDisabled || view.LLMCredentials != protocol.LLMOrganization {
		t.Errorf("the host is %+v", view)
	}
}
