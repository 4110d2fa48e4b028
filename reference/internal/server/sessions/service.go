package sessions

import (
	"time"

	"bothy.example/terminal/reference/internal/server/hosts"
	"bothy.example/terminal/reference/internal/server/httpx"
	"bothy.example/terminal/reference/internal/server/node"
	"bothy.example/terminal/reference/internal/server/relay"
	"bothy.example/terminal/reference/internal/server/store"
)

const (
	// The server does not know a host's local_confirm_timeout, and only bounds it.
	confirmLimit = 10 * time.Minute
	// A drain that keeps moving may last this many times relay_stall_timeout.
	drainStalls = 10
	probeStream = "probe.stream"
)

// Service serves the routes and channels of sessions, and ends them.
type Service struct {
	*node.Node
	hosts   *hosts.Service
	limits  Limits
	links   links
	alarm   *alarm
	sweepc  chan struct{}
	metrics metrics
}

// New adds the routes to router, and has every change of rights end the sessions that it must.
func New(n *node.Node, h *hosts.Service, router *httpx.Router) *Service {
	t := n.Config.Terminal
	s := &Service{
		Node: n, hosts: h,
		alarm: newAlarm(), sweepc: make(chan struct{}, 1),
		limits: Limits{Open: t.OpenTimeout, Confirm: max(confirmLimit, t.OpenTimeout), Drain: drainStalls * t.RelayStallTimeout,
			Idle: t.IdleTimeout + t.IdleGrace, Detach: t.DetachGrace, MaxDuration: t.MaxSessionDuration},
	}
	s.metrics = newMetrics(n.Metrics, &s.links)
	n.DB.OnRightsChange(s.revoke)
	n.DB.Subscribe(s.onNote)
	n.AnswerProbes(probeStream, func(question store.Note) *relay.Conn {
		if l := s.links.get(question.Session); l != nil {
			return l.pipe.Conn(relay.Device)
		}
		return nil
	})
	router.Handle("POST /hosts/{id}/terminal/sessions", n.ForPeople("terminal.open", s.open))
	router.Handle("POST /terminal/sessions/{id}/attach", n.ForPeople("terminal.attach", s.attach))
	router.Handle("POST /terminal/sessions/{id}/close", n.ForPeople("terminal.close", s.close))
	router.Handle("GET /terminal/sessions", n.ForPeople("terminal.read", s.list))
	router.Handle("GET /terminal/sessions/{id}", n.ForPeople("terminal.read", s.get))
	router.Handle("GET /terminal/sessions/{id}/stream", s.stream)
	router.Handle("GET /hosts/sessions/{id}/stream", s.data)
	return s
}

func (s *Service) onNote(note store.Note) {
	switch note.Kind {
	case node.SessionChanged:
		if l := s.links.get(note.Session); l != nil && note.N > l.version.Load() {
			go l.refresh()
		}
	case node.GrantExpires:
		s.alarm.set(time.UnixMicro(note.N))
	case store.Resync:
		s.SweepSoon()
	}
}
