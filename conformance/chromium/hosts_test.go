//go:build linux

package chromium_test

import (
	"fmt"
	"net/http"
	"testing"

	"bothy.example/terminal/conformance/chromium"
	"bothy.example/terminal/conformance/instance"
	"bothy.example/terminal/internal/testkit"
	"bothy.example/terminal/reference/device"
	"bothy.example/terminal/reference/protocol/api"
)

// API-11, LIF-5
func TestChangingAHostWhileThingsGoWrong(t *testing.T) {
	f := start(t, instance.Options{})
	owner, alice := f.server.Owner(), f.server.Person("alice")
	host := f.server.AddHost(instance.HostOptions{Name: "lab", Assignee: alice})
	path := "/hosts/" + host.ID.String()
	instance.Must[api.Grant](owner, http.MethodPost, "/grants", api.GrantRequest{SubjectKind: api.SubjectUser, SubjectID: alice.ID,
		TargetKind: api.TargetHost, TargetID: host.ID, Capabilities: []string{api.CapabilityTerminal}, Reason: "test"})
	instance.Must[api.User](owner, http.MethodPatch, "/users/"+alice.ID.String(), api.UpdateUserRequest{Disabled: new(true)})

	// The page opens during an outage. With its clock stopped, it gets only as far as the first retry.
	f.See("lab")
	f.Do(`await page.clock.install(); await page.clock.pauseAt(Date.now() + 60_000); await page.route("**/api/**", route => route.abort())`)
	f.Go(f.server.URL + "/#" + path)
	await := func(text string, times int) {
		t.Helper()
		testkit.Eventually(t, text, func() bool {
			if times--; times >= 0 {
				f.Do(`await page.clock.runFor(100)`)
			}
			return f.Shows(text)
		})
	}
	await("The server at", 20)
	f.Do(`page.onTheWay = new Set(); page.on("request", request => page.onTheWay.add(request));
		for (const end of ["requestfinished", "requestfailed"]) page.on(end, request => page.onTheWay.delete(request));
		await page.unrouteAll()`)
	await("Assigned to alice", 100)

	// Then the link loses requests without a word. Each section asks within 5 s, and waits 5 s more.
	f.Do(`await page.route("**/api/**", route => page.mended ? route.continue() : page.onTheWay.delete(route.request()))`)
	testkit.Eventually(t, "earlier answers, which would withdraw the note", func() bool {
		return chromium.Get[bool](f.Tab, `return page.onTheWay.size === 0`)
	})
	f.Do(`await page.clock.runFor(10_000)`)
	await("The server has not answered for a while.", 100)
	f.Do(`page.mended = true`)
	f.Press("Ask again")
	f.Do(`await page.clock.runFor(200)`)
	testkit.Eventually(t, "the answers", func() bool { return !f.Shows("has not answered") })
	f.Do(`await page.unrouteAll()`)
	f.Do(`await page.clock.resume()`)
	f.See("No effect: the person is disabled")

	f.Press("Edit")
	f.Fill("Name", "bench")
	f.Press("Save")
	if f.See("alice on bench"); f.server.View(host).AssignedUserID != alice.ID {
		t.Error("a new name has cost the host its assignee")
	}

	f.Press("Edit")
	f.Fill("Name", "workshop")
	testkit.Check(t, owner.Do(t.Context(), device.Request{Method: http.MethodPatch, Path: path, Version: f.server.View(host).Version,
		Body: api.UpdateHostRequest{AssignedUserID: owner.ID, Reason: "test"}}, nil))
	f.Press("Save")
	f.See("Someone changed this host in the meantime")
	f.Press("Save")
	f.See("alice on workshop", "Assigned to owner")

	f.Press("Set the limits")
	f.Fill("Idle limit", "2h")
	testkit.Check(t, owner.Do(t.Context(), device.Request{Method: http.MethodPut, Path: path + "/limits", Version: f.server.View(host).Version,
		Body: api.HostLimitsRequest{Limits: api.ChosenLimits{DetachGraceMS: new(int64(3_600_000))}, Reason: "test"}}, nil))
	f.Press("Save")
	f.See("Someone changed this host in the meantime")
	f.Press("Save")
	f.See("2h without input, 1h detached")

	host.Pair(f.server.URL, f.server.NewCode(host).PairingCode)
	for _, answer := range []string{"Tries left: 2.", "Tries left: 1.", "The host is not confirmed"} {
		f.Fill("fingerprint", "0000-0000")
		f.Press("Confirm the host")
		f.See(answer)
	}
	f.See("The host's keys were discarded", "Get a new code")
	f.Press("Close")

	f.Do(`await page.route("**/state", route => { page.release = () => route.continue() })`)
	f.Press("Retire")
	f.Do(`await page.getByRole("dialog").waitFor(); await page.keyboard.press("Enter"); await page.getByRole("dialog").waitFor({state: "detached"})`)
	f.Press("Retire") // a second Enter has only cancelled
	f.See("Retire this host?\n\nworkshop", "No running session ends.")
	f.Inspect("retire")
	f.Press("Retire")
	testkit.Eventually(t, "the request", func() bool { return chromium.Get[bool](f.Tab, `return !!page.release`) })
	f.Press("Cancel")
	f.Do(`for (let i = 0; i < 3; i++) await page.keyboard.press("Escape"); await page.goBack()`)
	f.See("Add a host", "Retire this host?")
	f.Do(`await page.release(); await page.getByRole("dialog").waitFor({state: "detached"})`)
	f.Press("People")
	f.See("No effect: the host is retired")
}

func TestFindingOneAmongMany(t *testing.T) {
	f := start(t, instance.Options{})
	owner := f.server.Owner()
	var people []api.User
	for i := range 40 {
		people = append(people, instance.Must[api.User](owner, http.MethodPost, "/users", api.CreateUserRequest{Name: fmt.Sprint("Zoë ", i+100)}))
	}
	for i := range 59 {
		instance.Must[api.PairingCode](owner, http.MethodPost, "/hosts",
			api.CreateHostRequest{Name: fmt.Sprint("rack-", i), AssignedUserID: people[i%40].ID, Reason: "test"})
	}
	f.server.AddHost(instance.HostOptions{Name: "lab"})
	search := func(text string) { f.Do(`await page.getByRole("searchbox").last().fill(args[0])`, text) }
	lists := func(want int) {
		t.Helper()
		f.Do(`await page.waitForFunction(want => document.querySelectorAll("main > .rows > li").length === want, args[0])`, want)
	}

	f.Do(`await page.reload()`)
	lists(60)
	f.Inspect("many-hosts")
	search(" ZOE  105")
	lists(2)
	search("")
	f.Choose("Show", "Those I may open")
	lists(1)
	f.Choose("Show", "Being paired")
	search("rack")
	f.Do(`await page.reload()`)
	lists(59)
	const scroll = `return page.evaluate(() => scrollY)`
	f.Do(`await page.getByRole("link", {name: "rack-50"}).focus()`)
	left := chromium.Get[float64](f.Tab, scroll)
	f.Press("rack-50")
	f.See("Get a new code")
	f.Do(`await page.goBack()`)
	if lists(59); left == 0 || chromium.Get[float64](f.Tab, scroll) != left {
		t.Errorf("Back does not return to %v pixels", left)
	}
	f.Press("Hosts")
	lists(60)

	f.Press("lab")
	f.Do(`await page.getByText("40 others, and why not").click()`)
	search("117")
	if f.See("Zoë 117\nCannot open\nNo grant, not the assignee, no session user."); f.Shows("Zoë 118") {
		t.Error("the search leaves others in the list")
	}
	f.Inspect("many-others")

	f.Press("People")
	lists(41)
	f.Press("Add a group")
	f.Fill("Name", "night shift")
	f.Press("Add")
	f.Press("Edit")
	for _, name := range []string{"Zoë 103", "Zoë 139"} {
		search(name)
		f.Tick(name)
	}
	search("")
	f.Inspect("many-members")
	f.Press("Save")
	f.See("Zoë 103, Zoë 139")
	search("night")
	lists(2)
	f.Inspect("many-people")
}
