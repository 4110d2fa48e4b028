package sessions

import (
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"bothy.example/terminal/reference/internal/server/audit"
	"bothy.example/terminal/reference/internal/server/bus"
	"bothy.example/terminal/reference/internal/server/config"
	"bothy.example/terminal/reference/internal/server/hosts"
	"bothy.example/terminal/reference/internal/server/httpx"
	"bothy.example/terminal/reference/internal/server/identity"
	"bothy.example/terminal/reference/internal/server/keys"
	"bothy.example/terminal/reference/internal/server/node"
	"bothy.example/terminal/reference/internal/server/relay"
	"bothy.example/terminal/reference/internal/server/store"
)

const (
	// The server does not know a host's local_confirm_timeout, and only bounds it.
	confirmLimit = 10 * time.Minute
	// A drain that keeps moving may last this many times relay_stall_timeout.
	drainStalls = 10
)

// Deps are what a Service uses.
type Deps struct {
	Terminal config.Terminal
	DB       *store.DB
	Bus      *bus.Bus
	Audit    *audit.Log
	Keys     *keys.Ring
	Identity *identity.Service
	Node     *node.Node
	Hosts    *hosts.Service
}

// Service serves the routes and channels of sessions, and ends them.
type Service struct {
	Deps
	rehearse httpx.Handler // serves what a preview holds
	links    links
	alarm    *alarm
	sweepNow chan struct{}
	metrics  metrics
}

// New adds the routes to router.
func New(d Deps, router *httpx.Router, metrics prometheus.Registerer) *Service {
	s := &Service{Deps: d, rehearse: router.Subset(previewable...), alarm: newAlarm(), sweepNow: make(chan struct{}, 1)}
	s.metrics = newMetrics(metrics, &s.links)
	s.Bus.Subscribe(bus.Resync, func(bus.Note) { s.SweepSoon() })
	s.Bus.Subscribe(bus.GrantExpires, func(note bus.Note) { s.alarm.set(time.UnixMicro(note.N)) })
	s.Bus.Subscribe(bus.SessionChanged, func(note bus.Note) {
		if l := s.links.get(note.Session); l != nil && note.N > l.version.Load() {
			go l.refresh()
		}
	})
	s.Node.AnswerProbes(bus.ProbeStream, func(question bus.Note) *relay.Conn {
		if l := s.links.get(question.Session); l != nil {
			return l.pipe.Conn(relay.Device)
		}
		return nil
	})
	router.Handle("POST /hosts/{id}/terminal/sessions", s.Identity.ForPeople("terminal.open", identity.With(httpx.Body, s.open)))
	router.Handle("POST /terminal/sessions/{id}/attach", s.Identity.ForPeople("terminal.attach", identity.With(httpx.Body, s.attach)))
	router.Handle("POST /terminal/sessions/{id}/close", s.Identity.ForPeople("terminal.close", s.close))
	router.Handle("PUT /terminal/sessions/{id}/name", s.Identity.ForPeople("terminal.rename", identity.With(httpx.Body, s.rename)))
	router.Handle("POST /preview", s.Identity.ForPeople("terminal.read", identity.With(httpx.Body, s.preview)))
	router.Handle("GET /access", s.Identity.ForPeople("host.read", identity.With(httpx.Paging, s.listAccess)))
	router.Handle("GET /terminal/sessions", s.Identity.ForPeople("terminal.read", identity.With(httpx.Paging, s.list)))
	router.Handle("GET /terminal/sessions/{id}", s.Identity.ForPeople("terminal.read", s.get))
	router.Handle("GET /terminal/sessions/{id}/stream", s.stream)
	router.Handle("GET /hosts/sessions/{id}/stream", s.data)
	return s
}
