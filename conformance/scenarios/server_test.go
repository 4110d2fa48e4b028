package scenarios

import (
	"context"
	"net"

	"bothy.example/terminal/conformance/instance"
	"bothy.example/terminal/internal/testkit"
	"bothy.example/terminal/reference/device"
	"bothy.example/terminal/reference/protocol/api"
)

// theServer is the world's real bothy-server.
type theServer struct {
	options instance.Options // until it starts
	running *instance.Instance
	second  *instance.Node // takes the changes, once there is one
}

// instance returns the server, which it starts with the settings given so far.
func (w *world) instance() *instance.Instance {
	s := part[theServer](w)
	if s.running == nil {
		if w.database == postgres {
			s.options.Set("database.url", testkit.Postgres(w.T))
		}
		s.options.Set("limits.per_person", "1000000") // steps poll
		s.running = instance.Start(w.T, s.options)
	}
	return s.running
}

// changer returns the client with which p makes changes.
func (w *world) changer(p *instance.Person) *device.Client {
	second := part[theServer](w).second
	if second == nil {
		return p.Client
	}
	return p.With(func(c *device.Config) {
		c.Dial = func(ctx context.Context, network, _ string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, network, second.Settings["server.listen"])
		}
	})
}

func (w *world) admin() *device.Client { return w.changer(w.instance().Owner()) }

func (w *world) plainHost() *instance.Host { return w.instance().AddHost(instance.HostOptions{}) }

// serverSteps are known to every feature.
func serverSteps(sc stepper, w *world) {
	s := part[theServer](w)
	sc.Step(`^the setting (\S+) is (\S+)$`, func(name, value string) {
		if s.running != nil {
			w.T.Fatal("settings come before the first step that needs the server")
		}
		s.options.Set(name, value)
	})
	sc.Step(`^changes go to a second node, which holds no connection$`, func() { s.second = w.instance().AddNode() })
	sc.Step(`^the server has allowed (\d+) (open|attach)(?:s|es)?(?: with (\w+))?$`, func(want int, action, flag string) error {
		rows := w.audited("terminal."+action, api.AuditAllowed)
		if flag != "" {
			rows = flagged(rows, flag)
		}
		return equal(len(rows), want, "allowed")
	})
}
