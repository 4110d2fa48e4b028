package chromium

import (
	"encoding/json"
	"net/url"
	"os"
	"path/filepath"
	"testing"

	"bothy.example/terminal/internal/testkit"
)

// A Tab is one page, used as a person does: by the words and roles on it.
type Tab struct {
	t      testing.TB
	driver *driver
	id     int64
}

// Open goes to a link in a new profile, whose authenticator is empty.
func Open(t testing.TB, link string) *Tab {
	t.Helper()
	if inFirefox { // its profiles would share one authenticator
		return Launch(t, nil).Open(link)
	}
	return theDriver(t).open(t, link)
}

func (d *driver) open(t testing.TB, link string) *Tab {
	t.Helper()
	address, err := url.Parse(link)
	testkit.Check(t, err)
	tab := &Tab{t, d, d.lastID.Add(1)}
	tab.Do("", map[string]any{"origin": address.Scheme + "://" + address.Host, "patienceMs": 2 * testkit.Patience.Milliseconds()})
	t.Cleanup(tab.close)
	tab.Go(link)
	return tab
}

// Accept redeems an invitation's link, and returns the tab of its person.
func Accept(t testing.TB, link string) *Tab {
	t.Helper()
	tab := Open(t, link)
	tab.Press("Create a passkey")
	tab.See("Sessions")
	return tab
}

func (tab *Tab) close() {
	if tab.t.Failed() {
		text, _ := tab.driver.run(tab.id, `return page.locator("body").innerText()`)
		tab.t.Logf("the page shows %.3000s", text)
	}
	faults, err := tab.driver.run(tab.id, `await page.context().close(); return faults`)
	if string(faults) != "[]" {
		tab.t.Errorf("the page had the faults %s (%v)", faults, err)
	}
}

// Do runs the body of an async function that sees args, Playwright's page, a DevTools session cdp, and authenticatorId.
func (tab *Tab) Do(script string, args ...any) json.RawMessage {
	tab.t.Helper()
	result, err := tab.driver.run(tab.id, script, args...)
	if err != nil {
		tab.t.Fatalf("%s %q: %v", script, args, err)
	}
	return result
}

// Get returns the result of [Tab.Do].
func Get[T any](tab *Tab, script string, args ...any) (value T) {
	tab.t.Helper()
	if err := json.Unmarshal(tab.Do(script, args...), &value); err != nil {
		tab.t.Fatalf("%s: %v", script, err)
	}
	return value
}

// reachable is the open dialog, or else the page.
const reachable = `page.locator("dialog, body:not(:has(dialog))")`

// Go follows a URL.
func (tab *Tab) Go(link string) {
	tab.t.Helper()
	tab.Do(`await page.goto(args[0])`, link)
}

// Press works a button or a link, by the keyboard.
func (tab *Tab) Press(name string) {
	tab.t.Helper()
	tab.Do(`const named = role => `+reachable+`.getByRole(role, {name: args[0], exact: true});
		await named("button").or(named("link")).first().press("Enter")`, name)
}

// Fill types into the field whose label holds these words.
func (tab *Tab) Fill(label, text string) {
	tab.t.Helper()
	tab.Do(`await `+reachable+`.getByRole("textbox", {name: args[0]}).fill(args[1])`, label, text)
}

// Choose selects an option.
func (tab *Tab) Choose(label, option string) {
	tab.t.Helper()
	tab.Do(`await `+reachable+`.getByRole("combobox", {name: args[0]}).selectOption({label: args[1]})`, label, option)
}

// Tick ticks a box.
func (tab *Tab) Tick(label string) {
	tab.t.Helper()
	tab.Do(`await `+reachable+`.getByRole("checkbox", {name: args[0]}).check()`, label)
}

// See waits until the page shows each text.
func (tab *Tab) See(texts ...string) {
	tab.t.Helper()
	tab.Do(`await page.waitForFunction(texts => texts.every(text => document.body.innerText.includes(text)), args[0], {polling: 25})`, texts)
}

// Shows reports whether the page shows the text now.
func (tab *Tab) Shows(text string) bool {
	tab.t.Helper()
	return Get[bool](tab, `return page.evaluate(text => document.body.innerText.includes(text), args[0])`, text)
}

// Type enters a line into the terminal.
func (tab *Tab) Type(line string) {
	tab.t.Helper()
	how := "insertText"
	if inFirefox { // where Playwright only imitates that
		how = "type"
	}
	tab.Do(`await page.locator(".xterm textarea").focus(); await page.keyboard[args[1]](args[0]); await page.keyboard.press("Enter")`, line, how)
}

// Expect waits until the terminal's rows, without space at their ends, match a pattern. It returns the submatches.
func (tab *Tab) Expect(pattern string) []string {
	tab.t.Helper()
	return Get[[]string](tab, `const found = await page.waitForFunction(pattern => {
			const rows = [...document.querySelectorAll(".xterm-rows > div")].map(row => row.textContent.replaceAll("\xa0", " ").trimEnd());
			return rows.join("\n").match(new RegExp(pattern, "m"))?.slice();
		}, args[0], {polling: 25});
		return found.jsonValue()`, pattern)
}

// AwaitPrompt waits until the last row with text ends in a shell's prompt.
func (tab *Tab) AwaitPrompt() {
	tab.t.Helper()
	tab.Expect(`\$\s*(?![^])`)
}

// PasskeyUses counts the signatures that the authenticator has made.
func (tab *Tab) PasskeyUses() int {
	tab.t.Helper()
	return Get[int](tab, `const {credentials} = await cdp.send("WebAuthn.getCredentials", {authenticatorId});
		return credentials.reduce((sum, credential) => sum + credential.signCount, 0)`)
}

// Inspect fails unless the page fits a width of 375 pixels. If SCREENSHOTS names a folder,
// it leaves two pictures there: narrow and dark, and wide and light.
func (tab *Tab) Inspect(name string) {
	tab.t.Helper()
	path := os.Getenv("SCREENSHOTS")
	if inFirefox { // it cannot be made to switch the theme
		path = ""
	}
	if path != "" {
		path = filepath.Join(path, name)
	}
	tab.Do(`const wide = page.viewportSize();
		await page.setViewportSize({width: 375, height: 667});
		await page.waitForFunction(() => [...document.querySelectorAll("html, dialog, .card, .bar, .keys, .screen")]
			.every(box => box.scrollWidth <= box.clientWidth && box.getBoundingClientRect().right <= 375));
		if (args[0]) {
			await page.emulateMedia({colorScheme: "dark"});
			await page.screenshot({path: args[0] + "-narrow.png"});
			await page.emulateMedia({colorScheme: "light"});
		}
		await page.setViewportSize(wide);
		await page.evaluate(() => new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done))));
		if (args[0]) await page.screenshot({path: args[0] + "-wide.png"})`, path)
}
