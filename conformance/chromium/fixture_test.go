//go:build linux

package chromium_test

import (
	"testing"

	"bothy.example/terminal/conformance/chromium"
	"bothy.example/terminal/conformance/instance"
)

// A fixture is a server, and its first owner in the console.
type fixture struct {
	*chromium.Tab
	server *instance.Instance
	t      *testing.T
}

func start(t *testing.T, o instance.Options) fixture {
	t.Helper()
	t.Parallel()
	chromium.Need(t)
	server := instance.Start(t, o)
	return fixture{chromium.Accept(t, server.Invite(server.Owner().ID).URL), server, t}
}

// shell adds a host, and opens a terminal on it.
func (f fixture) shell() *instance.Host {
	f.t.Helper()
	return f.open(instance.HostOptions{Name: "lab"})
}

func (f fixture) open(o instance.HostOptions) *instance.Host {
	f.t.Helper()
	host := f.server.AddHost(o)
	f.Go(f.server.URL + "/#/hosts/" + host.ID.String())
	f.Press("Open")
	f.AwaitPrompt()
	return host
}

// choose works a button of the terminal's bar, which a narrow window keeps in a menu.
func (f fixture) choose(name string) {
	f.t.Helper()
	if f.Shows("More") {
		f.Press("More")
	}
	f.Press(name)
}
