//go:build linux

package chromium_test

import (
	"fmt"
	"strings"
	"testing"

	"bothy.example/terminal/conformance/chromium"
	"bothy.example/terminal/conformance/instance"
	"bothy.example/terminal/internal/testkit"
	"bothy.example/terminal/reference/protocol/api"
)

const (
	waitFor  = `until [ -e go ]; do sleep .05; done; `
	redrawn  = "Output may be missing"
	inDoubt  = "input may have been lost"
	tooOld   = "may no longer be right"
	attached = "Paste"
)

// flood is a command whose output has an end and costs little to show, so that it does not starve the other tabs.
func flood(bytes int) string { return fmt.Sprintf(`head -c %d /dev/zero | tr '\0' '\r'`, bytes) }

func (f fixture) session() api.Session {
	f.t.Helper()
	return instance.Must[api.Page[api.Session]](f.server.Owner(), "GET", "/terminal/sessions", nil).Items[0]
}

// waiting is the number of bytes that the page shows as waiting.
func (f fixture) waiting() int {
	f.t.Helper()
	return chromium.Get[int](f.Tab, `return +(/sent: (\d+) byte/.exec(await page.locator(".notices").innerText())?.[1] ?? 0)`)
}

func (f fixture) lacks(texts ...string) {
	f.t.Helper()
	for _, text := range texts {
		if f.Shows(text) {
			f.t.Errorf("the page shows %q", text)
		}
	}
}

// RES-12
func TestPasteOutlastsACut(t *testing.T) {
	r := startRemote(t, instance.Options{})
	r.shell()
	r.sendIfHeld() // a busy machine may take more than 10 s to attach
	var paste strings.Builder
	for i := range 65_000 {
		fmt.Fprintf(&paste, "%08d,", i)
	}
	r.Type(`stty raw -echo; echo ready; dd bs=1000 count=100 iflag=fullblock status=none >got; ` + waitFor + `head -c 485000 >>got; stty sane; clear; echo whole`)
	r.Expect(`^ready$`)
	r.keys(paste.String())
	testkit.Eventually(t, "a part of the paste", func() bool { return len(r.read("got")) == 100_000 })
	r.See("Waiting to be sent")
	r.browser.Cut()
	r.write("go", "")
	r.Expect(`^whole$`)
	if got := r.read("got"); got != paste.String() {
		t.Errorf("%d bytes arrived, which are not the %d that were pasted", len(got), paste.Len())
	}
}

// RES-15
func TestCommandTypedAcrossACut(t *testing.T) {
	r := startRemote(t, instance.Options{})
	r.shell()
	r.sendIfHeld() // a busy machine may take more than 10 s to attach
	r.keys("echo rm -rf build/")
	r.Expect(`build/$`)
	mend := r.browser.cut()
	r.See("Reconnecting")
	before := r.waiting() // the echo may have come sooner than the ack
	r.keys("cache/old")
	r.See(fmt.Sprintf("Waiting to be sent: %d bytes", before+9), "Detach")
	r.lacks("cache/old")
	r.Inspect("waiting")
	mend()
	r.See(attached)
	r.Type("")
	r.Expect(`^rm -rf build/cache/old$`)
	r.lacks("Waiting", redrawn, inDoubt)
}

// RES-16
func TestOldInputIsHeld(t *testing.T) {
	r := startRemote(t, instance.Options{})
	r.fakeClock()
	r.shell()
	for _, answer := range []string{"Discard", "Send"} {
		mend := r.browser.cut()
		r.See("Reconnecting")
		r.Type("echo " + answer + " >>log")
		r.sleep(11)
		mend()
		r.See(attached, tooOld)
		r.Type("echo later >>log")
		r.Inspect("held")
		if log := r.read("log"); log != "" {
			t.Fatalf("before %s, the host has run %q", answer, log)
		}
		r.Press(answer)
		r.Type("echo after " + answer)
		r.Expect(`after ` + answer + `\n\$$`)
	}
	if log := r.read("log"); log != "Send\nlater\n" {
		t.Errorf("the host has run %q", log)
	}
}

// RES-19, RES-20
func TestSilentLink(t *testing.T) {
	r := startRemote(t, instance.Options{})
	r.fakeClock()
	r.shell()
	uses := r.PasskeyUses()

	r.Type(waitFor + "echo stalled; touch printed")
	r.Expect(`printed$`)
	mend := r.browser.stall()
	defer mend()
	r.write("go", "")
	r.await("printed")
	r.sleep(15)
	r.See("Reconnecting", "The host does not answer.")
	mend()
	r.Expect(`^stalled$`)
	if r.PasskeyUses() != uses {
		t.Error("a stream that came back has cost a passkey")
	}

	mend = r.browser.swallow()
	r.Type("echo swallowed")
	r.sleep(5)
	r.See("Reconnecting", "Waiting to be sent")
	if r.PasskeyUses() != uses {
		t.Error("the passkey was asked for while the server did not answer")
	}
	mend()
	r.sendIfHeld()
	r.Expect(`^stalled\n\$ echo swallowed\nswallowed\n\$$`)
}

// RES-20
func TestNoPasskeyWhileTheHostIsAway(t *testing.T) {
	r := startRemote(t, instance.Options{})
	r.shell()
	uses := r.PasskeyUses()
	mend := r.host.cut()
	r.See("The host is not connected.")
	if r.PasskeyUses() != uses || len(r.server.Audit("terminal.attach")) != 0 {
		t.Error("the console tried to attach")
	}
	mend()
	r.See(attached)
	r.Type("echo back")
	r.Expect(`^there\n\$ echo back\nback$`)
}

// RES-20
func TestDeclinedPasskeyLosesNothing(t *testing.T) {
	r := startRemote(t, instance.Options{})
	r.shell()
	verify := `await cdp.send("WebAuthn.setUserVerified", {authenticatorId, isUserVerified: args[0]})`
	r.Do(verify, false)
	r.browser.Cut()
	r.See("No passkey was given.")
	r.Type("echo kept")
	r.See("Waiting to be sent")
	r.Inspect("declined")
	r.Do(verify, true)
	r.sendIfHeld()
	r.Press("Attach")
	r.Expect(`^there\n\$ echo kept\nkept$`)
	r.lacks(redrawn)
}

// RES-27
func TestCloseIsConfirmedOrSaysSo(t *testing.T) {
	r := startRemote(t, instance.Options{})
	r.fakeClock()
	r.shell()
	mend := r.browser.swallow()
	r.Press("Close")
	r.Press("Close the session")
	r.See("Closing the session.")
	r.sleep(10)
	r.See("the session may still be running")
	r.Inspect("unconfirmed")
	if session := r.session(); session.CloseReason != "" {
		t.Fatalf("the close has arrived: %+v", session)
	}

	mend()
	r.browser.Cut() // or the browser would try its dead connections first
	uses := r.PasskeyUses()
	r.Press("Close")
	r.Press("Close the session")
	r.See("You closed the session.")
	if session := r.session(); session.CloseReason != "client_closed" || r.PasskeyUses() != uses {
		t.Errorf("after %d more passkeys, the session is %+v", r.PasskeyUses()-uses, session)
	}
}

// RES-14
func TestScrollbackOutlastsACut(t *testing.T) {
	r := startRemote(t, instance.Options{})
	r.shell()
	// The host keeps less than this output, so a replay could not bring the first line back.
	r.Type(`clear; echo first; yes "$(printf '%999s' '' | tr ' ' '\r')x" | head -c 3000000 | tr -d '\n'; echo; echo 1; ` + waitFor + `seq 2 4; touch printed`)
	r.Expect(`^1$`)
	mend := r.browser.cut()
	r.write("go", "")
	r.await("printed")
	mend()
	r.Expect(`(?<![^])first\nx+\n1\n2\n3\n4\n\$\s*(?![^])`)
	r.lacks(redrawn)
}

// RES-24, RES-26
func TestEndWhileAway(t *testing.T) {
	r := startRemote(t, instance.Options{})
	r.shell()
	r.Type(waitFor + `echo RES''ULT; touch printed; exit 3`)
	r.Expect(`exit 3$`)
	mend := r.browser.cut()
	r.See("Reconnecting")
	r.write("go", "")
	r.await("printed")
	mend()
	r.See("The program ended with exit code 3.")
	r.Expect(`^RESULT$`)
	testkit.Eventually(t, "the host to report the end", func() bool { return r.session().CloseReason == "process_exited" })
}

// RES-8, RES-14, RES-17
func TestAnotherDeviceInBetween(t *testing.T) {
	r := startRemote(t, instance.Options{})
	r.shell()
	other := chromium.Accept(t, r.server.Invite(r.server.Owner().ID).URL)
	other.Press("Sessions")
	other.Press("Attach")
	other.Expect(`^there$`)
	r.See("The session was attached somewhere else")
	r.Type("echo stale")
	other.Type("echo other")
	other.Expect(`^other$`)

	r.Press("Attach")
	r.See(inDoubt, redrawn, "Waiting to be sent: 11 bytes")
	r.Inspect("doubt")
	r.Press("Discard")
	r.Type("echo mine")
	r.Expect(`^other\n\$ echo mine\nmine$`)
}

// RES-17
func TestHostWithoutExtensions(t *testing.T) {
	r := startRemote(t, instance.Options{})
	r.strikeExtensions()
	r.shell()
	r.keys("echo rm -rf build/")
	r.Expect(`build/$`)
	mend := r.browser.cut()
	r.See("Reconnecting")
	mend()
	r.See(inDoubt, redrawn, "Continue")
	r.Type("cache/old")
	r.See("Waiting to be sent: 10 bytes")
	r.Press("Send")
	r.Expect(`^rm -rf build/cache/old$`)

	// Such a host cannot be slowed down, so a Ctrl-C skips what waits.
	r.Type(waitFor + "(" + flood(400_000) + "; sleep 600)")
	r.Expect(`600\)$`)
	r.freezeScreen()
	r.write("go", "")
	r.Do(`await page.waitForFunction(() => received > 200_000, null, {polling: 25}); await page.keyboard.press("Control+c"); await page.evaluate(() => thaw())`)
	r.See("Output is missing")
	r.AwaitPrompt()
}

// freezeScreen holds back the timers from which xterm.js writes, until window.thaw. It counts window.received meanwhile.
func (f fixture) freezeScreen() {
	f.t.Helper()
	f.Do(`await page.evaluate(() => {
		const [set, held, {get}] = [setTimeout, [], Object.getOwnPropertyDescriptor(MessageEvent.prototype, "data")];
		window.setTimeout = (call, ms) => ms === undefined ? held.push(call) : set(call, ms);
		window.thaw = () => { window.setTimeout = set; for (const call of held) set(call) };
		window.received = 0;
		Object.defineProperty(MessageEvent.prototype, "data", {get() { received += get.call(this).byteLength ?? 0; return get.call(this) }});
	})`)
}

// RES-3, RES-6
func TestFlood(t *testing.T) {
	r := startRemote(t, instance.Options{})
	r.shell()
	// Each of the 600 kilobytes asks the terminal for an answer, which counts it.
	r.Type(waitFor + `stty raw -echo; yes "$(printf '%995s\033[5n' '' | tr ' ' '\r')" | head -n 600 & head -c 1 >key; head -c 2400 >answers; stty sane; clear; echo whole`)
	r.Expect(`whole$`)
	r.freezeScreen()
	r.write("go", "")
	r.Do(`await page.waitForFunction(() => received > 128 << 10, null, {polling: 25}); await page.keyboard.press("k")`)
	testkit.Eventually(t, "a key to pass the stuck output", func() bool { return r.read("key") == "k" })
	if received := chromium.Get[int](r.Tab, `return page.evaluate(() => { thaw(); return received })`); received > 160<<10 {
		t.Errorf("the page took %d bytes that it could not show", received)
	}
	r.Expect(`^whole$`)

	// Repeating a character is costly to show, so the screen is slower than the stream on any machine.
	r.Type(`yes "$(printf 'y\033[300b%200s')"`)
	r.Expect(`^y+\ny+$`)
	r.Do(`await page.keyboard.press("Control+c")`)
	r.AwaitPrompt()
	r.Type(`exit 3`)
	r.See("The program ended with exit code 3.")
	r.lacks("missing")
	if attaches := r.server.Audit("terminal.attach"); len(attaches) != 0 {
		t.Errorf("the flood detached the session: %+v", attaches)
	}
}

// RES-5
func TestOutputFlowsInAHiddenTab(t *testing.T) {
	r := startRemote(t, instance.Options{})
	r.shell()
	r.Type(waitFor + flood(1_300_000) + `; touch printed`)
	r.Expect(`printed$`)
	r.Do(`await page.evaluate(() => {
		Object.defineProperty(document, "hidden", {value: true});
		const set = setTimeout;
		window.setTimeout = call => set(call, 60_000);
	})`)
	r.write("go", "")
	r.await("printed")
}

// TRM-1
func TestTerminalFacts(t *testing.T) {
	f := start(t, instance.Options{})
	// The host takes only a locale that it has, so the offer is read as it goes into the channel.
	f.Do(`await page.evaluate(() => {
		Object.defineProperty(navigator, "language", {value: "de"});
		const {encode} = TextEncoder.prototype;
		TextEncoder.prototype.encode = function (text) {
			if (text.startsWith("TERM=")) window.facts = text;
			return encode.call(this, text);
		};
	})`)
	f.shell()
	f.Type(`echo "$TERM $COLORTERM"`)
	f.Expect(`^xterm-256color truecolor$`)
	if facts := chromium.Get[string](f.Tab, `return page.evaluate(() => facts)`); !strings.HasSuffix(facts, "\nLANG=de_DE.UTF-8\n") {
		t.Errorf("the facts are %q", facts)
	}
}
