//go:build linux

package scenarios

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cucumber/godog"

	"bothy.example/terminal/conformance/chromium"
	"bothy.example/terminal/conformance/instance"
	"bothy.example/terminal/reference/protocol/api"
)

func init() {
	register(chromiumSteps, "TM-T07", "TM-T12", "TM-T14", "TM-T18", "TM-T21", "TM-T26", "TM-T29")
	register(hostileOutputSteps, "TM-T14")
	register(changedKeySteps, "TM-T18")
}

// theBrowser is the real console in Chromium.
type theBrowser struct {
	*chromium.Tab
	host        *instance.Host
	passkeyUses int // before the latest button
}

func (b *theBrowser) press(name string) {
	b.passkeyUses = b.PasskeyUses()
	b.Press(name)
}

func chromiumSteps(sc *godog.ScenarioContext, w *world) {
	b := part[theBrowser](w)
	logIn := func(name string) {
		chromium.Need(w.T)
		b.Tab = chromium.Accept(w.T, w.instance().Invite(w.instance().Person(name).ID).URL)
	}
	sc.Step(`^(\w+) uses the console in Chromium$`, logIn)
	sc.Step(`^an owner's console in Chromium, and a host$`, func() {
		chromium.Need(w.T)
		b.host = w.instance().AddHost(instance.HostOptions{})
		logIn(instance.OwnerName)
	})
	sc.Step(`^the browser has a shell$`, func() { b.press("Open"); b.AwaitPrompt() })
	sc.Step(`^the browser shows a prompt$`, func() { b.AwaitPrompt() })
	sc.Step(`^the person presses "(.+)"$`, b.press)
	sc.Step(`^the person chooses "(.+)" as "(.+)"$`, func(option, label string) { b.Choose(label, option) })
	sc.Step(`^the page says "(.+)"$`, func(text string) { b.See(text) })
	sc.Step(`^the page does not say "(.+)"$`, func(text string) {
		if b.Shows(text) {
			w.T.Fatal("it does")
		}
	})
	sc.Step(`^the page fits a phone$`, func() { b.Inspect(strings.ToLower(w.id)) })
	sc.Step(`^that took (no|one) use of the passkey$`, func(count string) {
		if uses := b.PasskeyUses() - b.passkeyUses; uses != map[string]int{"no": 0, "one": 1}[count] {
			w.T.Fatalf("it took %d", uses)
		}
	})
	sc.Step(`^the authenticator (cannot verify its user|signs without verifying its user|signs wrongly|works again)$`, func(how string) {
		b.Do(`await cdp.send("WebAuthn.setUserVerified", {authenticatorId, isUserVerified: args[0]});
			await cdp.send("WebAuthn.setResponseOverrideBits", {authenticatorId, isBadUV: args[1], isBogusSignature: args[2]})`,
			how != "cannot verify its user", how == "signs without verifying its user", how == "signs wrongly")
	})
	sc.Step(`^the server has allowed (\d+) (open|attach)(?:s|es)?(?: with (\w+))?$`, func(want int, action, flag string) {
		rows := slices.DeleteFunc(w.instance().Audit("terminal."+action), func(row api.AuditEntry) bool {
			return row.Outcome != api.AuditAllowed || flag != "" && !strings.Contains(string(row.Detail), `"`+flag+`":true`)
		})
		if len(rows) != want {
			w.T.Fatalf("it has allowed %d", len(rows))
		}
	})
}

func hostileOutputSteps(sc *godog.ScenarioContext, w *world) {
	b := part[theBrowser](w)
	sc.Step(`^the page may use the clipboard, which holds "(\w+)"$`, func(text string) {
		b.Do(`await page.context().grantPermissions(["clipboard-read", "clipboard-write"]);
			await page.evaluate(text => navigator.clipboard.writeText(text), args[0])`, text)
	})
	sc.Step(`^the clipboard holds "(\w+)"$`, func(want string) {
		if got := chromium.Get[string](b.Tab, `return page.evaluate(() => navigator.clipboard.readText())`); got != want {
			w.T.Fatalf("it holds %q", got)
		}
	})
	sc.Step(`^the browser's shell prints "(.+)" at once and byte by byte$`, func(sequence string) {
		file := filepath.Join(w.T.TempDir(), "hostile")
		w.check(os.WriteFile(file, []byte(strings.NewReplacer(`\033`, "\x1b", `\007`, "\a").Replace(sequence)), 0o600))
		b.Type(`clear; f='` + file + `'; stty -echo; cat "$f"; for i in $(seq $(wc -c <"$f")); do dd bs=1 count=1 status=none; sleep .005; done <"$f";` +
			` printf '\nreading\n'; read -r line; stty echo; printf 'got <%s>\n' "$line" | cat -v`)
		b.Expect(`^reading$`)
		b.Type("")
	})
	sc.Step(`^the browser answered "(.*)"$`, func(want string) {
		if got := b.Expect(`^got <(.*)>$`)[1]; got != want {
			w.T.Fatalf("it answered %q", got)
		}
	})
	sc.Step(`^the person clicks on "(\w+)" in the terminal$`, func(text string) {
		b.Do(`await page.evaluate(() => { window.opened = []; window.open = url => void opened.push(url) });
			const {x, y} = await page.locator(".xterm-rows").getByText(args[0]).first().boundingBox();
			await page.mouse.move(x + 30, y + 60);
			await page.mouse.move(x + 4, y + 6);
			await page.locator(".xterm-cursor-pointer").waitFor();
			await page.mouse.click(x + 4, y + 6)`, text)
	})
	sc.Step(`^the browser has opened "(.*)"$`, func(want string) {
		if got := chromium.Get[string](b.Tab, `await page.locator("dialog").waitFor({state: "detached"}); return page.evaluate(() => opened.join())`); got != want {
			w.T.Fatalf("it has opened %q", got)
		}
	})
}

func changedKeySteps(sc *godog.ScenarioContext, w *world) {
	b := part[theBrowser](w)
	var pinned string
	sc.Step(`^the browser's host is paired anew$`, func() {
		pinned = b.host.Fingerprint
		code := instance.Must[api.PairingCode](w.instance().Owner(), "POST", "/hosts/"+b.host.ID.String()+"/pairing-code", api.ReasonRequest{Reason: "test"})
		w.instance().Activate(b.host, code)
	})
	sc.Step(`^the console is loaded again$`, func() {
		b.Press("Hosts")
		b.Do(`await page.reload()`)
	})
	sc.Step(`^the page warns of the changed key with both fingerprints$`, func() { b.See("The host's key has changed", pinned, b.host.Fingerprint) })
	sc.Step(`^the person types the start of the (old|new) fingerprint, in lower case$`, func(which string) {
		b.Fill("First 8", " "+strings.ToLower(strings.ReplaceAll(map[string]string{"old": pinned, "new": b.host.Fingerprint}[which][:9], "-", " - ")))
	})
}
