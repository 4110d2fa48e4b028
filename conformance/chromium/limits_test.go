//go:build linux

package chromium_test

import (
	"slices"
	"strings"
	"testing"

	"bothy.example/terminal/conformance/chromium"
	"bothy.example/terminal/conformance/instance"
	"bothy.example/terminal/internal/testkit"
	"bothy.example/terminal/reference/device"
)

// LIM-10, LIM-12, LIM-13
func TestNamesDeadlinesAndLimits(t *testing.T) {
	const name = "<b>night</b> build"
	f := start(t, instance.Options{})
	hostPage := f.server.URL + "/#/hosts/" + f.shell().ID.String()
	f.See("min if it stays idle")
	f.Press("Rename")
	f.Fill("Name", strings.Repeat("n", 65))
	f.Press("Save")
	f.See("The name must be at most 64 characters.")
	f.Fill("Name", name)
	f.Press("Save")
	f.See(name + " · lab")
	f.Inspect("named-terminal")
	f.Do(`await page.waitForFunction(name => document.title === name + " · lab · Bothy", args[0])`, name)

	f.Go(hostPage)
	f.Press("Set the limits")
	f.Fill("Idle limit", "8d")
	f.Press("Save")
	f.See("allows at most 7d")
	f.Fill("Idle limit", " 1D 12h")
	f.Fill("Longest duration", "5 min")
	f.Inspect("limits")
	f.Press("Save")
	f.See(name + " of " + instance.OwnerName + " on lab ends in 4 min, at its longest duration.")
	f.Press("Go on")
	f.See("A session may last 1d12h without input, 15m detached, 5m in all.")
	f.Inspect("host-limits")

	host := f.server.AddHost(instance.HostOptions{Name: "batch", LoginShell: true})
	command, err := f.server.Owner().Exec(t.Context(), host.ID, device.ExecOptions{Options: device.Options{Profile: "login"}, Command: "cat"})
	testkit.Check(t, err)
	f.Press("Sessions")
	f.See("Command")
	buttons := chromium.Get[[]string](f.Tab, `return page.getByRole("listitem").filter({hasText: "Command"}).getByRole("button").allInnerTexts()`)
	if !slices.Equal(buttons, []string{"Rename", "Close"}) {
		t.Errorf("commands, which take no terminal, have the buttons %q", buttons)
	}
	testkit.Check(t, command.Close(t.Context()))
	f.See(name+" · lab", instance.OwnerName+" from Chrome on Linux", "Ends in 4 min, at its longest duration.")
	f.Inspect("named-sessions")
	f.Press("Attach")
	f.See("This session ends in 4 min, at its longest duration.")
	f.Inspect("warning")
	if title := chromium.Get[string](f.Tab, `return page.title()`); !strings.HasPrefix(title, "Ending") {
		t.Errorf("the tab is called %q during a warning", title)
	}
	f.Press("Close")
	f.See("Everything that "+name+" runs on lab is stopped.", "from Chrome on Linux.")
	f.Press("Close the session")
	f.See("You closed the session.")

	// It was opened before the command, and has ended after it.
	f.Go(f.server.URL + "/#/sessions")
	f.Do(`await page.getByRole("region", {name: "Recently ended"}).getByRole("listitem").first().getByText(args[0]).waitFor()`, name)
}
