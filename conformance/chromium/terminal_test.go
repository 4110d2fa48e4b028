//go:build linux

package chromium_test

import (
	"strconv"
	"syscall"
	"testing"

	"bothy.example/terminal/conformance/chromium"
	"bothy.example/terminal/conformance/instance"
	"bothy.example/terminal/internal/testkit"
)

func TestScreenAndKeyboard(t *testing.T) {
	f := start(t, instance.Options{})
	f.shell()

	// A character split across frames is whole, and a bad byte does no harm.
	f.Type(`printf '[\342'; sleep .2; printf '\202\254\377]\n'`)
	f.Expect(`^\[€�?\]$`)

	f.Type(`printf '\033[38;2;1;2;200mblue\033[m\n'`)
	f.Expect(`^blue$`)
	if colour := chromium.Get[string](f.Tab, `return page.getByText("blue", {exact: true}).evaluate(e => getComputedStyle(e).color)`); colour != "rgb(1, 2, 200)" {
		t.Errorf("under the content security policy, the colour is %s", colour)
	}

	f.Type(`clear; echo size $(stty size)`)
	wide, _ := strconv.Atoi(f.Expect(`^size \d+ (\d+)$`)[1])
	f.Inspect("terminal")
	f.Do(`await page.setViewportSize({width: 375, height: 667})`)
	f.Type(`until [ $(stty size | cut -d' ' -f2) -lt 60 ]; do sleep .1; done; clear; echo narrow`)
	if f.Expect(`^narrow$`); wide < 100 {
		t.Errorf("a window of 1000 pixels has %d columns", wide)
	}

	f.Type(`stty raw -echo; printf 'raw\r\n'; head -c 23 | od -An -v -tx1 -w12 | tr -d ' ' | sed 's/$/\r/'; stty sane`)
	f.Expect(`^raw$`)
	f.Do(`for (const name of args[0]) await (name.length === 1 && /\w/.test(name) ? page.keyboard.press(name) : page.getByRole("button", {name, exact: true}).click())`,
		[]string{"Esc", "Tab", "Ctrl", "c", "Alt", "x", "y", "Up", "Ctrl", "Left", "|", "~", "/", "-", "a", "b", "c", "d"})
	f.Expect(`^1b09031b78791b5b411b5b31\n3b35447c7e2f2d61626364$`)

	f.Do(`await page.context().grantPermissions(["clipboard-read", "clipboard-write"])`)
	f.Type(`clear; printf '\033[?2004hready\n'; cat -v`)
	f.Expect(`^ready$`)
	f.Do(`await page.evaluate(() => navigator.clipboard.writeText("a\x1b[201~b")); await page.keyboard.press("Control+Shift+V")`)
	f.Expect(`^\^\[\[200~a\[201~b\^\[\[201~$`) // the paste could not end itself
	f.Do(`await page.keyboard.press("Control+Shift+C")`)
	testkit.Eventually(t, "the screen to be copied", func() bool {
		return chromium.Get[bool](f.Tab, `return page.evaluate(async () => (await navigator.clipboard.readText()).startsWith("ready\n"))`)
	})

	f.Do(`for (const key of ["Control+Shift+M", "Tab", "Tab", "Tab", "Enter"]) await page.keyboard.press(key); // More
		while (await page.evaluate(() => document.activeElement.textContent) !== "Close") await page.keyboard.press("Tab");
		await page.keyboard.press("Enter")`)
	f.Press("Close the session")
	f.See("You closed the session.")
}

// DEV-17, DEV-20, DEV-27
func TestReplayCausesNoInput(t *testing.T) {
	f := start(t, instance.Options{})
	f.shell()
	f.Type(`stty -echo; printf '\033[6n\033[c\033]11;?\007once\n'; cat -v`)
	f.Expect(`^once$`)
	f.Type("live")
	f.Expect(`^\^\[\[\d+;\d+R\^\[\[\?1;2c\^\[\]11;rgb:[^[]+\[\\live$`) // one answer each

	f.Press("Detach")
	f.See("Detached", "Ends in 14 min unless attached.")
	f.Inspect("sessions")
	f.Press("Attach")
	f.Expect(`live$`)
	f.Type("attached")
	f.Expect(`^attached$`)

	f.server.Stop(syscall.SIGTERM)
	f.See("Reconnecting")
	f.server.Start()
	f.See("Paste")
	f.Type("restarted")
	f.Expect(`^restarted$`)
	f.Expect(`(?<![^])\$ stty[^\n]*\nonce\n[^\n]*live\nattached\nrestarted\s*(?![^])`) // nothing shows twice

	other := chromium.Accept(t, f.server.Invite(f.server.Owner().ID).URL)
	other.Press("Sessions")
	other.Press("Attach")
	f.See("The session was attached somewhere else")
}

// DEV-27: a terminal answers the switching on of focus reports at once.
func TestReplayCausesNoFocusReport(t *testing.T) {
	f := start(t, instance.Options{})
	f.shell()
	f.Type(`stty -echo; printf '\033[?1004honce\n'; cat -v`)
	f.Expect(`^once$`)
	f.Type("live")
	f.Expect(`^\^\[\[Ilive$`)

	f.Do(`await page.reload()`) // a button would take the focus, which is rightly reported
	f.Press("Attach")
	f.Expect(`live$`)
	f.Type("attached")
	f.Expect(`^attached$`)
	f.Do(`const input = page.locator(".xterm textarea"); await input.blur(); await input.focus()`)
	f.Type("still on")
	f.Expect(`^\^\[\[O\^\[\[Istill on$`)
}
