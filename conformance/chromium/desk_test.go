//go:build linux

package chromium_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"bothy.example/terminal/conformance/chromium"
	"bothy.example/terminal/conformance/instance"
	"bothy.example/terminal/internal/testkit"
	"bothy.example/terminal/reference/protocol/api"
)

// The parts share one session, which the last one ends.
func TestADayAtTheTerminal(t *testing.T) {
	f := start(t, instance.Options{})
	f.Do(`await page.context().grantPermissions(["clipboard-read", "clipboard-write", "notifications"])`)
	f.shell()
	f.tellsUnnamedSessionsApart()
	f.editsWideCharacters()
	f.keepsTheFocus()
	f.copiesWholeLines()
	f.finds()
	f.keepsColoursLegible()
	f.callsFromTheBackground()
	f.tellsTheEndAfterAReload()
}

func (f fixture) click(name string) {
	f.t.Helper()
	f.Do(`await page.getByRole("button", {name: args[0], exact: true}).click()`, name)
}

// strike presses keys wherever the focus is. A name in braces is one key, and the rest is text.
func (f fixture) strike(keys string) {
	f.t.Helper()
	f.Do(`for (const [text, key] of args[0].matchAll(/\{(.+?)\}|[^{]+/g)) await (key ? page.keyboard.press(key) : page.keyboard.type(text))`, keys)
}

func (f fixture) awaitTitle(pattern string) {
	f.t.Helper()
	f.Do(`await page.waitForFunction(pattern => new RegExp(pattern).test(document.title), args[0], {polling: 25})`, pattern)
}

func (f fixture) tellsUnnamedSessionsApart() {
	link := chromium.Get[string](f.Tab, `return page.url()`)
	label := "…" + link[len(link)-8:]
	f.awaitTitle("^" + label + " · lab")
	f.See(label + " · lab")
	f.Press("Close")
	f.See("Everything that "+label+" runs", "from Chrome on Linux")
	f.Press("Cancel")
}

// Bash takes its widths from the C library. Where the console's differ, the line that shows is not the line that runs.
func (f fixture) editsWideCharacters() {
	f.Type(`clear; LC_ALL=C.UTF-8 PS1='bash$ ' bash --norc`)
	f.Expect(`^bash\$$`)
	// Emoji of Unicode 9 and 14, a kanji, an accent of Unicode 14, a heart with its selector, and a syllable of old Hangul.
	for i, char := range []string{"🦊", "🫠", "日", "e\u1ac1", "❤\ufe0f", "\u1100\ud7b0", "㉈"} {
		f.strike(fmt.Sprintf("echo %dabc%s", i, char))
		f.Expect(fmt.Sprintf(`echo %dabc%s$`, i, char))
		f.strike("{Backspace}d{Enter}")
		f.Expect(fmt.Sprintf(`echo %dabcd\n%[1]dabcd$`, i))
	}
	f.Type("exit")
}

func (f fixture) keepsTheFocus() {
	f.Type("clear; echo ready")
	f.Expect(`^ready\n.*\$$`)
	for i, buttons := range [][]string{{"Copy"}, {"Close", "Cancel"}, {"Rename", "Save"}, {"Find", "Done"}} {
		for j, press := range []func(string){f.click, f.Press} {
			for _, name := range buttons {
				press(name)
			}
			f.Do(`await page.locator("dialog, search").waitFor({state: "detached"})`)
			f.strike(fmt.Sprintf("echo %d%d{Enter}", i, j))
			f.Expect(fmt.Sprintf(`^%d%d$`, i, j))
		}
	}
}

// The address begins above what shows.
func (f fixture) copiesWholeLines() {
	f.Type(`clear; printf 'https://example.com/%06000d/end\nnext\n' 0`)
	f.Expect(`^next$`)
	f.Do(`await page.getByRole("button", {name: "Copy", exact: true}).evaluate(button =>
			new MutationObserver(() => { window.said ||= button.textContent === "Copied" }).observe(button, {subtree: true, characterData: true}));
		await page.keyboard.press("Control+Shift+C");
		await page.waitForFunction(() => window.said)`)
	want := "https://example.com/" + strings.Repeat("0", 6000) + "/end\nnext\n"
	testkit.Eventually(f.t, "the address to be copied as one line", func() bool {
		return strings.HasPrefix(chromium.Get[string](f.Tab, `return page.evaluate(() => navigator.clipboard.readText())`), want)
	})
}

func (f fixture) finds() {
	f.Type(`clear; seq 500 | sed 's/^[123]00$/& N''eedle/'`)
	f.Expect(`^500$`)
	f.strike("{Control+Shift+F}")
	f.See("Done")
	f.strike("needle")
	f.See("3 of 3")
	f.Expect(`^300 Needle$`)
	f.strike("{Enter}{Enter}")
	f.Expect(`^100 Needle$`)
	f.strike("{Shift+Enter}")
	f.See("2 of 3")
	f.Expect(`^200 Needle$`)
	f.Inspect("find") // its resizes keep the place
	f.strike("{Enter}")
	f.See("1 of 3")
	f.strike(".*")
	f.See("No match")
	f.strike("{Escape}echo found{Enter}")
	f.Expect(`\$ echo found\nfound$`)
}

func (f fixture) keepsColoursLegible() {
	f.Type(`clear; for b in $(seq 0 15); do for c in $(seq 0 15); do printf '\033[48;5;%d;38;5;%dmx' $b $c; done; printf '\033[m\n'; done; echo painted`)
	f.Expect(`^painted$`)
	for _, scheme := range []string{"dark", "light"} {
		f.Do(`await page.emulateMedia({colorScheme: args[0]});
			await page.waitForFunction(dark => {
				const luminance = colour => colour.match(/\d+/g).slice(0, 3).map(part => part / 255)
					.reduce((sum, c, i) => sum + [0.2126, 0.7152, 0.0722][i] * (c <= 0.03928 ? c / 12.92 : ((c + 0.055) / 1.055) ** 2.4), 0.05);
				const cells = [...document.querySelectorAll(".xterm-rows span")].filter(cell => cell.textContent === "x");
				const ratios = cells.map(cell => getComputedStyle(cell)).map(style => luminance(style.color) / luminance(style.backgroundColor));
				const switched = dark === luminance(getComputedStyle(document.querySelector(".xterm-rows")).color) > 0.5;
				return switched && cells.length === 256 && ratios.every(ratio => Math.max(ratio, 1 / ratio) >= 4.5);
			}, args[0] === "dark")`, scheme)
	}
}

// DEV-28, DEV-29
func (f fixture) callsFromTheBackground() {
	f.Do(`page.sent = [];
		page.on("request", request => page.sent.push(request.url() + request.postData()));
		await page.evaluate(() => {
			window.shown = [];
			window.Notification = class extends Notification {
				constructor(...args) { super(...args); shown.push(this.title + "|" + this.body) }
			};
			window.look = looking => { document.hasFocus = () => looking; dispatchEvent(new Event(looking ? "focus" : "blur")) };
		})`)
	look := func(looking bool) { f.Do(`await page.evaluate(looking => look(looking), args[0])`, looking) }
	steps := 0
	emit := func(output string) {
		f.t.Helper()
		steps++
		f.Type(fmt.Sprintf(`clear; printf '%sstep %d\n'`, output, steps))
		f.Expect(fmt.Sprintf(`^step %d$`, steps))
	}
	f.Press("Rename")
	f.Fill("Name", "build")
	f.Press("Save")
	emit(`\033]2;<b>secret</b>\342\200\256 plan\007\033[22t\033]2;editor\007\033[23t\007\033]9;seen\007`)
	f.awaitTitle(`^build · <b>secret</b> plan · lab · Bothy$`)

	look(false)
	emit(`\033]9;4;1;50\007\007\007\007`)
	f.awaitTitle(`^🔔 build`)
	look(true)
	f.awaitTitle(`^build`)
	look(false)
	emit(`\033]9;<i>secret</i> done\007\007\033]9;overtaken\007\033]777;notify;Tests;2 failed; 1 secret\007\007`)
	want := []string{"build · lab|The program rang the bell.", "build · lab|<i>secret</i> done", "build · lab|Tests: 2 failed; 1 secret"}
	f.Do(`await page.waitForFunction(() => shown.some(text => text.includes("Tests")))`)
	if shown := chromium.Get[[]string](f.Tab, `return page.evaluate(() => shown)`); !slices.Equal(shown, want) {
		f.t.Errorf("the notifications were %q, want %q", shown, want)
	}

	f.Press("Detach")
	f.Press("Attach")
	f.awaitTitle(`^build · <b>secret</b> plan`)
	if sent := chromium.Get[string](f.Tab, `return page.sent.join(" ")`); !strings.Contains(sent, "/attach") || strings.Contains(sent, "secret") {
		f.t.Errorf("the page's requests were %s", sent)
	}
}

func (f fixture) tellsTheEndAfterAReload() {
	f.Type("exit 7")
	f.See("The program ended with exit code 7.")
	testkit.Eventually(f.t, "the server to hear of the end", func() bool {
		return len(instance.Must[api.Page[api.Session]](f.server.Owner(), http.MethodGet, "/terminal/sessions?state=closed", nil).Items) == 1
	})
	uses := f.PasskeyUses()
	f.Do(`await page.reload()`)
	f.See("The program ended with exit code 7.", "build · lab")
	f.awaitTitle(`^Ended · build · lab`)
	f.Inspect("ended")
	if f.Shows("Attach") || f.PasskeyUses() != uses {
		f.t.Error("an ended session offers an attach, or took a passkey")
	}
}
