//go:build linux

package chromium_test

import (
	"testing"

	"bothy.example/terminal/conformance/chromium"
	"bothy.example/terminal/conformance/instance"
	"bothy.example/terminal/internal/testkit/scenes"
)

// A seat is the console.
type seat struct{ fixture }

func (s seat) fit(wide bool) {
	s.Do(`await page.setViewportSize({width: args[0] ? 1060 : 500, height: 700})`, wide)
}

func (s seat) Keys(keys string) {
	s.Do(`await page.locator(".xterm textarea").focus();
		for (const part of args[0].split(/([\r\x01])/).filter(Boolean)) {
			const key = {"\r": "Enter", "\x01": "Control+a"}[part];
			await (key ? page.keyboard.press(key) : page.keyboard.insertText(part));
		}`, keys)
}

func (s seat) Reattach(wide bool) {
	s.Press("Detach")
	s.See("Detached")
	s.fit(wide)
	s.Press("Attach")
}

func (s seat) Text() string {
	return chromium.Get[string](s.Tab, `return page.evaluate(() =>
		[...document.querySelectorAll(".xterm-rows > div")].map(row => row.textContent.replaceAll("\xa0", " ").trimEnd()).join("\n"))`)
}

// SCR-1, SCR-2, SCR-4
func TestAnAttachShowsTheScreenThatWasLeft(t *testing.T) {
	f := start(t, instance.Options{})
	host := f.server.AddHost(instance.HostOptions{Name: "lab"})
	for _, scene := range scenes.All {
		s := seat{f}
		t.Log(scene.Name)
		s.fit(scene.WideAt)
		f.Go(f.server.URL + "/#/hosts/" + host.ID.String())
		f.Press("Open")
		f.AwaitPrompt()
		scene.Play(t, s)
		f.Press("Close")
		f.Press("Close the session")
		f.See("You closed the session.")
	}
}
