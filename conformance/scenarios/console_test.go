//go:build linux

package scenarios

import (
	"strings"

	"bothy.example/terminal/conformance/chromium"
	"bothy.example/terminal/conformance/instance"
)

func init() {
	register(chromiumSteps, "TM-T07", "TM-T12", "TM-T13", "TM-T14", "TM-T18", "TM-T21", "TM-T26", "TM-T29", "LOCK")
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

func chromiumSteps(sc stepper, w *world) {
	b := part[theBrowser](w)
	logIn := func(name string) {
		chromium.Need(w.T)
		b.Tab = chromium.Accept(w.T, w.instance().Invite(w.instance().Person(name).ID).URL)
	}
	sc.Step(`^(\w+) uses the console in Chromium$`, logIn)
	sc.Step(`^an owner's console in Chromium, and a host$`, func() {
		chromium.Need(w.T)
		b.host = w.plainHost()
		logIn(instance.OwnerName)
	})
	sc.Step(`^the browser has a shell$`, func() { b.press("Open"); b.AwaitPrompt() })
	sc.Step(`^the browser shows a prompt$`, func() { b.AwaitPrompt() })
	sc.Step(`^the person presses "(.+)"$`, b.press)
	sc.Step(`^the person chooses "(.+)" as "(.+)"$`, func(option, label string) { b.Choose(label, option) })
	sc.Step(`^the page says "(.+)"$`, func(text string) { b.See(text) })
	sc.Step(`^the page does not say "(.+)"$`, func(text string) error { return equal(b.Shows(text), false, "it does") })
	sc.Step(`^the page fits a phone$`, func() { b.Inspect(strings.ToLower(w.id)) })
	sc.Step(`^that took (no|one) use of the passkey$`, func(count string) error {
		return equal(b.PasskeyUses()-b.passkeyUses, map[string]int{"no": 0, "one": 1}[count], "uses")
	})
	sc.Step(`^the authenticator (cannot verify its user|signs without verifying its user|signs wrongly|works again)$`, func(how string) {
		b.Do(`await cdp.send("WebAuthn.setUserVerified", {authenticatorId, isUserVerified: args[0]});
			await cdp.send("WebAuthn.setResponseOverrideBits", {authenticatorId, isBadUV: args[1], isBogusSignature: args[2]})`,
			how != "cannot verify its user", how == "signs without verifying its user", how == "signs wrongly")
	})
}
