//go:build linux

package chromium_test

import (
	"testing"

	"bothy.example/terminal/conformance/chromium"
	"bothy.example/terminal/conformance/instance"
	"bothy.example/terminal/internal/testkit"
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
	s.choose("Detach")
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
		f.choose("Close")
		f.Press("Close the session")
		f.See("You closed the session.")
	}
}

// SCR-1: a full reset of xterm.js leaves the cursor hidden, and the colours changed.
func TestAnAttachUndoesWhatTheProgramUndidMeanwhile(t *testing.T) {
	s := start(t, instance.Options{})
	s.shell()
	await := func(cursor, red bool) {
		t.Helper()
		testkit.Eventually(t, "the cursor and the colour", func() bool {
			return [2]bool{cursor, red} == chromium.Get[[2]bool](s.Tab, `return page.evaluate(() =>
				[!!document.querySelector(".xterm-cursor"), getComputedStyle(document.querySelector(".xterm-rows")).color === "rgb(255, 0, 0)"])`)
		})
	}
	s.Type(`printf '\033[?25l\033]10;#ff0000\a'`)
	await(false, true)
	other := chromium.Accept(t, s.server.Invite(s.server.Owner().ID).URL)
	other.Press("Sessions")
	other.Press("Attach")
	s.See("The session was attached somewhere else")
	other.Expect("ff0000")
	other.Type(`printf '\033[?25h\033]110\aundone\n'`)
	other.Expect("^undone$")
	s.Press("Attach")
	s.Expect("^undone$")
	await(true, false)
}
