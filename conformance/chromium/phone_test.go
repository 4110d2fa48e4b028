//go:build linux

package chromium_test

import (
	"strconv"
	"testing"

	"bothy.example/terminal/conformance/chromium"
	"bothy.example/terminal/conformance/instance"
)

// swipe moves a finger down the screen, or up, and rests it before it lifts.
func (f fixture) swipe(pixels int) {
	f.t.Helper()
	f.Do(`const start = Date.now() / 1000;
		const touch = (type, after, ...touchPoints) => cdp.send("Input.dispatchTouchEvent", {type, touchPoints, timestamp: start + after});
		await touch("touchStart", 0, {x: 100, y: 300});
		for (const part of [1, 2, 3, 4]) await touch("touchMove", part / 100, {x: 100, y: 300 + args[0] * part / 4});
		await touch("touchEnd", 1)`, pixels)
}

func (f fixture) tap(names ...string) {
	f.t.Helper()
	f.Do(`for (const name of args[0]) {
			const {x, y} = await page.getByRole("button", {name, exact: true}).boundingBox();
			await cdp.send("Input.dispatchTouchEvent", {type: "touchStart", touchPoints: [{x: x + 20, y: y + 15}]});
			const clicked = await page.evaluateHandle(() => [new Promise(done => addEventListener("click", done, {once: true}))]);
			await cdp.send("Input.dispatchTouchEvent", {type: "touchEnd", touchPoints: []});
			await clicked.evaluate(async ([click]) => void await click);
		}`, names)
}

// compose has the keyboard offer a word that it has not ended, as Android's does.
func (f fixture) compose(word string) {
	f.t.Helper()
	f.Do(`await cdp.send("Input.dispatchKeyEvent", {type: "rawKeyDown", key: "Unidentified", windowsVirtualKeyCode: 229});
		await cdp.send("Input.imeSetComposition", {text: args[0], selectionStart: args[0].length, selectionEnd: args[0].length});
		await cdp.send("Input.dispatchKeyEvent", {type: "keyUp", key: "Unidentified", windowsVirtualKeyCode: 229})`, word)
}

func TestOnAPhone(t *testing.T) {
	f := start(t, instance.Options{})
	f.Do(`await page.setViewportSize({width: 320, height: 600}); await cdp.send("Emulation.setTouchEmulationEnabled", {enabled: true})`)
	f.shell()
	small := chromium.Get[[]string](f.Tab, `return page.locator(".keys button").evaluateAll(keys =>
		keys.filter(key => Math.min(key.offsetWidth, key.offsetHeight) < 40).map(key => key.textContent))`)
	if len(small) > 0 {
		t.Errorf("the keys %q are too small for a finger", small)
	}
	if !chromium.Get[bool](f.Tab, `return page.locator("h1").evaluate(names =>
		names.lastElementChild.getBoundingClientRect().right <= names.getBoundingClientRect().right)`) {
		t.Error("the session's ID pushes the host's name out of the bar")
	}

	f.Type("seq 300")
	f.Expect(`^300\n.*\$$`)
	top, _ := strconv.Atoi(f.Expect(`^\d+$`)[0])
	rowHeight := chromium.Get[int](f.Tab, `return page.locator(".xterm-rows > div").first().evaluate(row => row.offsetHeight)`)
	atTop := func(number int) { t.Helper(); f.Expect(`(?<![^])` + strconv.Itoa(number) + `$`) }
	f.swipe(10*rowHeight + rowHeight/2)
	atTop(top - 10)
	f.swipe(-4*rowHeight - rowHeight/2)
	atTop(top - 6)
	f.tap("Page up")
	atTop(top - 6 - (301 - top))
	f.tap("Page down")
	atTop(top - 6)

	// A full-screen program gets arrows, or the wheel if it has asked for the mouse.
	f.Type(`stty raw -echo; printf '\033[?1049h\033[Hfull\r\n'; head -c 14 | cat -v; ` +
		`printf '\033[?1000;1006h\r\nmouse\r\n'; head -c 6 | cat -v; printf '\r\nkeys\r\n'; cat -vT`)
	f.Expect(`^full$`)
	f.swipe(2*rowHeight + rowHeight/2)
	f.tap("Page up", "Page down")
	f.Expect(`^\^\[\[A\^\[\[A\^\[\[5~\^\[\[6~\nmouse$`)
	f.swipe(-4 * rowHeight)
	f.Expect(`^\^\[\[<65;\nkeys\n\d+;\d+M$`)

	f.compose("ec")
	f.tap("Tab")
	f.Expect(`Mec\^I$`)
	f.compose("ls")
	f.tap("Ctrl")
	f.Expect(`Mec\^Ils$`)
	f.compose("a")
	f.Expect(`Mec\^Ils\^A$`)
	f.compose("wor")
	f.Do(`await page.keyboard.insertText("word")`)
	f.Expect(`Mec\^Ils\^Aword$`) // nothing comes twice
	f.tap("Alt")
	f.compose("b")
	f.Expect(`Mec\^Ils\^Aword\^\[b$`)

	f.tap("More")
	f.See("min if it stays idle")
	f.tap("Close", "Cancel")
	f.Do(`await page.keyboard.type("!")`)
	f.Expect(`\^\[b!$`)
}
