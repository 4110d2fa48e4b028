//go:build linux

package chromium_test

import (
	"net/http"
	"slices"
	"testing"

	"bothy.example/terminal/conformance/chromium"
	"bothy.example/terminal/conformance/instance"
	"bothy.example/terminal/reference/protocol/api"
)

// row works the button in the row of a section that has the text.
func (f fixture) row(section, text, button string) {
	f.t.Helper()
	f.Do(`await page.getByRole("region", {name: args[0], exact: true}).getByRole("listitem").filter({hasText: args[1]})
		.getByRole("button", {name: args[2], exact: true}).press("Enter")`, section, text, button)
}

func (f fixture) offers(label string, want ...string) {
	f.t.Helper()
	got := chromium.Get[[]string](f.Tab, `const select = page.getByRole("dialog").getByRole("combobox", {name: args[0]});
		await select.waitFor();
		return select.locator("option:not([value=''])").allInnerTexts()`, label)
	if !slices.Equal(got, want) {
		f.t.Errorf("%s offers %q, want %q", label, got, want)
	}
}

func offersOpen(tab *chromium.Tab) bool {
	return chromium.Get[int](tab, `return page.getByRole("button", {name: "Open", exact: true}).count()`) > 0
}

// AUZ-17, AUZ-22, LIM-13
func TestLettingPeopleInAndOut(t *testing.T) {
	f := start(t, instance.Options{})
	alice, bob := f.server.Person("alice"), f.server.Person("bob")
	host := f.server.AddHost(instance.HostOptions{Name: "lab", SessionUsers: []string{"owner", "alice", "bob", "spare"}})
	hostPage := f.server.URL + "/#/hosts/" + host.ID.String()

	f.Go(hostPage)
	f.See("owner\nCan open")
	f.Press("Let a person in")
	f.Choose("Person", "alice")
	f.See("The host is assigned to alice.", "alice gets a session user.", "alice gets a grant.")
	f.offers("Account", "alice", "bob", "spare")
	f.Choose("Account", "alice")
	f.Inspect("let-in")
	f.Press("Let in")
	f.See("alice\nCan open\nAs alice")
	member := chromium.Accept(t, f.server.Invite(alice.ID).URL)
	member.Press("Open")
	member.AwaitPrompt()

	// Each way to end her session names it first.
	const hers = "of alice on lab ends at once."
	for _, open := range []func(){
		func() { f.Press("Disable") }, func() { f.Press("Pair again") },
		func() { f.row("Grants", "alice", "Revoke") }, func() { f.row("Session users", "alice", "End") },
	} {
		open()
		f.See(hers)
		f.Press("Cancel")
	}
	f.Press("alice")
	f.See("lab\nCan open")
	f.Inspect("person")
	f.Press("Edit")
	f.Tick("Disabled")
	f.Press("Save")
	f.See(hers)
	f.Do(`await page.getByRole("dialog", {name: "End this session?"}).getByRole("button", {name: "Cancel"}).click()`)
	f.See("Nothing was changed.")

	// Bob takes her place, and his grant fails once. The second try has only that step left.
	f.Go(f.server.URL + "/#/people/" + bob.ID.String())
	f.Press("Let in on a host")
	f.Choose("Host", "lab")
	f.See("in place of alice", hers)
	f.Choose("Account", "bob")
	f.Inspect("let-in-instead")
	f.Do(`await page.route("**/grants", route => route.abort(), {times: 1})`)
	f.Press("Let in")
	f.See("it may have taken effect all the same")
	f.Do(`await page.getByRole("combobox", {name: "Account"}).waitFor({state: "detached"})`)
	f.Press("Let in")
	f.See("lab\nCan open")
	member.See("access to this host was revoked")
	member.Go(f.server.URL + "/#/hosts")
	if member.See("Assigned to another person", "This host is not assigned to you."); offersOpen(member) {
		t.Error("a member is offered Open on another's host")
	}
	member.Inspect("hosts-kept-out")

	f.Go(hostPage)
	f.See("alice\nCannot open\nNot the assignee.")
	f.Inspect("who-can-open")
	f.row("Session users", "alice", "End")
	f.Press("End the assignment")
	f.See("Not the assignee, no session user.")
	f.row("Who can open", "alice", "Let in")
	f.offers("Account", "spare")
	f.Press("Cancel")

	f.row("Grants", "alice", "Revoke")
	f.Press("Revoke")
	f.See("One other, and why not")
	f.Press("Declare the LLM login")
	f.Choose("LLM login", "One person's own subscription")
	f.Choose("Holder", "bob")
	f.Press("Save")
	if f.See("only its holder may open a terminal", "owner\nCannot open\nThe host holds another person's LLM login."); offersOpen(f.Tab) {
		t.Error("an owner is offered Open on another's personal host")
	}
	f.Press("Let a person in")
	f.Choose("Person", "alice")
	f.See("alice cannot be let in.")

	// IDN-18
	approval := instance.Must[api.Approval](f.server.Owner(), http.MethodPost, "/approvals", api.StepUpApprovalRequest{Action: api.ActionManage})
	member.Go(f.server.URL + "/#approve=" + approval.ID.String())
	member.See("logged in as alice, who has no such request")
	member.Inspect("approve-not-yours")
	member.Press("Log in as someone else")
	member.Press("Log out")
	member.See("Log in to see what a device is asking for.")
}
