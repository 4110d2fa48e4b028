//go:build linux

package chromium_test

import (
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"bothy.example/terminal/conformance/chromium"
	"bothy.example/terminal/conformance/instance"
	"bothy.example/terminal/internal/must"
	"bothy.example/terminal/internal/testkit"
	"bothy.example/terminal/reference/device"
	"bothy.example/terminal/reference/protocol/api"
)

// seeRows waits until the page's list has exactly one row for each pattern, in order.
func (f fixture) seeRows(patterns ...string) {
	f.t.Helper()
	f.Do(`await page.waitForFunction(patterns => {
		const rows = [...document.querySelector("main > .rows")?.children ?? []];
		return rows.length === patterns.length && rows.every((row, i) => new RegExp(patterns[i], "s").test(row.innerText));
	}, args[0], {polling: 25})`, patterns)
}

// Who opened a shell on lab yesterday, and from which device? AUD-10, AUD-11
func TestTheAuditAndTheSessionsSayWhoDidWhatFromWhere(t *testing.T) {
	owner := start(t, instance.Options{})
	server := owner.server
	alice, lab := admit(server, "alice", "lab")
	laptop := fixture{chromium.Accept(t, server.Invite(alice.ID).URL), server, t}
	phone := fixture{chromium.Accept(t, server.Invite(alice.ID).URL), server, t}

	// The host refuses a token that was damaged on its way.
	laptop.Do(`await page.route("**/hosts/*/terminal/sessions", async route => {
		const response = await route.fetch(), json = await response.json();
		json.session_token &&= json.session_token.replace(/[^.]+$/, signature => "A".repeat(signature.length));
		await route.fulfill({response, json});
	})`)
	laptop.Press("Open")
	laptop.See("did not accept the server's token")
	laptop.Do(`await page.unrouteAll()`)
	for _, tab := range []fixture{laptop, phone} {
		tab.Go(server.URL + "/#/hosts/" + lab.ID.String())
		tab.Press("Open")
		tab.AwaitPrompt()
	}
	phone.Press("Rename")
	phone.Fill("Name", "build")
	phone.Press("Save")
	phone.See("build")

	owner.Press("Sessions")
	owner.seeRows(`^build · lab.*alice from Chrome on Linux \(2\), opened`, `^…\w{8} · lab.*alice from Chrome on Linux, opened`)
	owner.Inspect("sessions")
	owner.pressIn("build", "Close")
	owner.seeInDialog("build", "alice from Chrome on Linux (2)")
	owner.Inspect("sessions-close")
	owner.Press("Cancel")
	phone.Type("exit 3")
	phone.See("exit code 3")
	phone.Go(server.URL + "/#/account")
	phone.Press("Log out")
	phone.Press("Log out")
	phone.See("Log in with a passkey")
	owner.Do(`await page.reload()`)
	owner.See("alice from Chrome on Linux (2), ended")
	owner.pressIn("build", "History")
	session := []string{`^End of a session.*for alice on lab in session build.*exit code 3`, `^Rename a session`, `^Open a session`}
	owner.seeRows(session...)

	// It is tomorrow, in a zone whose date is not that of UTC.
	rows := server.Audit("terminal.open")
	zone, opened := "Etc/GMT+12", rows[len(rows)-1].At
	if opened.UTC().Hour() >= 11 {
		zone = "Etc/GMT-14"
	}
	owner.Do(`await cdp.send("Emulation.setTimezoneOverride", {timezoneId: args[0]}); await page.clock.setFixedTime(args[1])`, zone, opened.Add(24*time.Hour).UnixMilli())
	owner.Press("Clear the filters")
	owner.Choose("Host", "lab")
	owner.Choose("Action", "Open a session")
	const refused = `^Open a session\nRefused by the host.*on lab from Chrome on Linux .*did not accept the server's token`
	openings := []string{`by alice on lab from Chrome on Linux \(2\) in session build.*It lasted .*exit code 3.*account alice`,
		`by alice on lab from Chrome on Linux in session ….*It is still open`, refused}
	owner.seeRows(openings...)
	owner.Inspect("audit-openings")
	owner.Press("Today")
	owner.See("No entry matches.")
	owner.Press("Yesterday")
	owner.seeRows(openings...)
	owner.Do(`await page.reload()`)
	owner.seeRows(openings...)
	if day := chromium.Get[string](owner.Tab, `return page.getByLabel("To", {exact: true}).inputValue()`); day == "" || day == opened.UTC().Format(time.DateOnly) {
		t.Errorf("after a reload, the last day is %q, which is not the local one", day)
	}
	owner.Press("build")
	owner.seeRows(session...)
	owner.Inspect("audit-session")
	owner.Press("Chrome on Linux (2)")
	owner.See("Only the device Chrome on Linux (2).")
	owner.seeRows(`^Log out`, `^Rename a session`, `^Open a session`, `^Confirm with a passkey`, `^Log in`)
	owner.Do(`await page.goBack(); await page.goBack()`)
	owner.seeRows(openings...)
	if action := chromium.Get[string](owner.Tab, `return page.getByLabel("Action").inputValue()`); action != "terminal.open" {
		t.Errorf("after Back, the action is %q", action)
	}

	owner.Press("Clear the filters")
	if alice.Do(t.Context(), device.Request{Method: http.MethodGet, Path: "/audit"}, nil) == nil {
		t.Fatal("a member has read the audit")
	}
	owner.Choose("Outcome", "Denied or failed")
	owner.seeRows(`^Read the audit log\nDenied.*by alice from device.*Only an owner may do this`, refused)
	owner.Choose("Outcome", "Step-up asked for")
	owner.See("which is routine")

	group := instance.Must[api.Group](server.Owner(), http.MethodPost, "/groups", api.GroupRequest{Name: "night shift"})
	testkit.Check(t, server.Owner().Do(t.Context(), device.Request{Method: http.MethodDelete, Path: "/groups/" + group.ID.String()}, nil))
	owner.Press("Clear the filters")
	owner.See("Delete a group: night shift")
	owner.Choose("Person", "alice")
	owner.Choose("Action", "Add a grant")
	owner.seeRows(`by owner on lab from device\n+to alice`)
	owner.Choose("Action", "Delete a group")
	owner.See("No entry matches.")

	offered := chromium.Get[[]string](owner.Tab, `return page.getByLabel("Action").locator("option").evaluateAll(all => all.map(option => option.value))`)
	chapter := string(must.Get(os.ReadFile(filepath.Join(testkit.Root(t), "spec/16-audit.md"))))
	actions := regexp.MustCompile("`([a-z]+\\.[a-z_]+)`").FindAllStringSubmatch(chapter, -1)
	for _, action := range actions {
		if !slices.Contains(offered, action[1]) {
			t.Errorf("the action %s is not offered", action[1])
		}
	}
	if len(actions) < len(offered)-1 {
		t.Errorf("the specification has %d actions, and the page offers %d", len(actions), len(offered)-1)
	}

	for i := range 50 {
		instance.Must[api.Group](server.Owner(), http.MethodPost, "/groups", api.GroupRequest{Name: strings.Repeat("g", i+1)})
	}
	owner.Press("Clear the filters")
	owner.Press("Older")
	owner.See("night shift", "Newest")
	if y := chromium.Get[int](owner.Tab, `return page.evaluate(() => scrollY)`); y != 0 {
		t.Errorf("the older page begins %d pixels down", y)
	}
	owner.Inspect("audit-older")
}
