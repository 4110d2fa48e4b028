package scenarios

import (
	"github.com/cucumber/godog"

	"bothy.example/terminal/conformance/instance"
	"bothy.example/terminal/internal/testkit"
)

// theServer is the world's real bothy-server.
type theServer struct {
	options instance.Options // until it starts
	running *instance.Instance
}

// instance returns the server, which it starts with the settings given so far.
func (w *world) instance() *instance.Instance {
	s := part[theServer](w)
	if s.running == nil {
		if w.database == postgres {
			s.options.Set("database.url", testkit.Postgres(w.T))
		}
		s.running = instance.Start(w.T, s.options)
	}
	return s.running
}

// serverSteps are known to every feature.
func serverSteps(sc *godog.ScenarioContext, w *world) {
	sc.Step(`^the setting (\S+) is (\S+)$`, func(name, value string) {
		s := part[theServer](w)
		if s.running != nil {
			w.T.Fatal("settings come before the first step that needs the server")
		}
		s.options.Set(name, value)
	})
}
