//go:build linux

package chromium_test

import (
	"net/http"
	"strings"
	"testing"

	"bothy.example/terminal/conformance/chromium"
	"bothy.example/terminal/conformance/instance"
	"bothy.example/terminal/internal/testkit"
	"bothy.example/terminal/reference/device"
	"bothy.example/terminal/reference/protocol/api"
)

// admit adds a member, and a host on which they can open.
func admit(server *instance.Instance, name, hostName string) (*instance.Person, *instance.Host) {
	person := server.Person(name)
	host := server.AddHost(instance.HostOptions{Name: hostName, Assignee: person, Assign: map[*instance.Person]string{person: name, server.Owner(): instance.OwnerName}})
	instance.Must[api.Grant](server.Owner(), http.MethodPost, "/grants", api.GrantRequest{SubjectKind: api.SubjectUser, SubjectID: person.ID,
		TargetKind: "host", TargetID: host.ID, Capabilities: []string{"terminal"}, Reason: "test"})
	return person, host
}

// pressIn works a button or a link in the row that has this text.
func (f fixture) pressIn(row, button string) {
	f.t.Helper()
	f.Do(`await page.getByRole("listitem").filter({hasText: args[0]}).locator("button, a").filter({hasText: args[1]}).first().press("Enter")`, row, button)
}

// seeInDialog waits until the open dialog, and not just the page behind it, has each text.
func (f fixture) seeInDialog(texts ...string) {
	f.t.Helper()
	f.Do(`for (const hasText of args[0]) await page.locator("dialog", {hasText}).waitFor()`, texts)
}

func (f fixture) storedPasskeys() int {
	return chromium.Get[int](f.Tab, `return (await cdp.send("WebAuthn.getCredentials", {authenticatorId})).credentials.length`)
}

// A member's own page, with a password manager whose credentials throw in toJSON. IDN-23, IDN-24, IDN-25
func TestOwnPasskeys(t *testing.T) {
	t.Parallel()
	chromium.Need(t)
	server := instance.Start(t, instance.Options{})
	owner := server.Owner()
	alice, _ := admit(server, "alice", "lab")
	withdrawn := server.Invite(alice.ID)
	f := fixture{chromium.Open(t, withdrawn.URL), server, t}
	f.Do(`await page.evaluate(() => { PublicKeyCredential.prototype.toJSON = () => { throw new TypeError("Illegal invocation") } })`)

	for name, refusal := range map[string]string{strings.Repeat("🔑", 65): "this one has 65", "  ": "Give the passkey a name", "a\u202eb": "control character"} {
		f.Fill("Name", name)
		f.Press("Create a passkey")
		if f.See(refusal); f.storedPasskeys() != 0 {
			t.Fatalf("the authenticator has stored a passkey for the name %q", name)
		}
	}

	// The invitation is withdrawn while the authenticator is at work.
	f.Do(`await page.route("**/invitation/accept", route => { page.held = route }, {times: 1})`)
	f.Fill("Name", "key")
	f.Press("Create a passkey")
	testkit.Eventually(t, "the passkey", func() bool { return chromium.Get[bool](f.Tab, `return !!page.held`) })
	testkit.Check(t, owner.Do(t.Context(), device.Request{Method: http.MethodPost, Path: "/invitations/" + withdrawn.ID.String() + "/revoke"}, nil))
	f.Do(`await page.held.continue()`)
	f.See("This invitation is incomplete, used or expired.")
	testkit.Eventually(t, "the refused passkey to be dropped", func() bool { return f.storedPasskeys() == 0 })

	f.Go(server.Invite(alice.ID).URL)
	f.See("This invitation is for alice.")
	f.Fill("Name", "key")
	f.Press("Create a passkey")
	f.Press("alice")
	f.Press("Add a passkey")
	f.Fill("Name", "key")
	f.Press("Create a passkey")
	f.See("This authenticator already holds a passkey of yours.")
	f.Do(`await cdp.send("WebAuthn.clearCredentials", {authenticatorId})`)
	f.Press("Create a passkey")
	f.See("key (2)\nAdded", "This browser")
	f.Inspect("account")
	f.Press("Revoke") // the first passkey
	f.Press("Revoke")
	testkit.Eventually(t, "the first passkey to go", func() bool { return !f.Shows("key\nAdded") })
	f.Press("Log out")
	if f.seeInDialog("Log out?"); f.Shows("cannot log in again") {
		t.Error("a person who has a passkey is warned")
	}
	f.Press("Log out")
	f.See("Log in with a passkey")

	disable := func(disabled bool) {
		instance.Must[api.User](owner, http.MethodPatch, "/users/"+alice.ID.String(), api.UpdateUserRequest{Disabled: &disabled})
	}
	disable(true)
	f.Press("Log in with a passkey")
	f.See("an owner has disabled your account")
	f.Inspect("disabled")
	disable(false)
	f.Press("Log in with a passkey")

	// This leaves an unspent step-up, as a revocation does that comes minutes after the login.
	f.Press("alice")
	f.Do(`await page.route("**/passkeys/*/revoke", route => route.fulfill({status: 401, json: {code: "step_up_required"}}), {times: 1})`)
	f.pressIn("key (2)", "Revoke")
	f.seeInDialog("key (2)", "last used just now", "It is your only passkey.")
	f.Inspect("last-passkey")
	f.Press("Revoke")
	f.See("You have no passkey, so you can neither")
	f.Inspect("no-passkey")
	f.pressIn("This browser", "Revoke")
	f.seeInDialog("the browser that you are using", "cannot log in again")
	f.Press("Cancel")
	f.Press("Log out")
	f.seeInDialog("cannot log in again without a new invitation")
	f.Press("Cancel")
	f.Press("Hosts")
	f.Press("Open")
	f.See("This needs a passkey, and you have none.")

	f.Go(server.URL + "/#/account")
	f.Press("Add a passkey")
	f.Press("Create a passkey")
	f.See("not used since")
	f.Press("Hosts")
	f.Press("Open")
	f.AwaitPrompt()
}
