package sessions

import (
	"maps"
	"slices"
	"sync"

	"github.com/prometheus/client_golang/prometheus"

	"bothy.example/terminal/reference/protocol"
)

// links holds the latest link of each session on this node.
type links struct {
	mu                     sync.Mutex
	bySession              map[protocol.ID]*link
	fromDevices, fromHosts prometheus.Counter
}

func (ls *links) get(id protocol.ID) *link {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	return ls.bySession[id]
}

func (ls *links) all() []*link {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	return slices.Collect(maps.Values(ls.bySession))
}

// obtain returns the link of r's session grant, or of a later one.
func (ls *links) obtain(s *Service, r *Session) *link {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	old := ls.bySession[r.ID]
	if old != nil && old.generation >= r.Generation {
		return old
	}
	if old != nil {
		old.follow(r)
	}
	if ls.bySession == nil {
		ls.bySession = map[protocol.ID]*link{}
	}
	ls.bySession[r.ID] = newLink(s, r)
	return ls.bySession[r.ID]
}

func (ls *links) remove(l *link) {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	if ls.bySession[l.id] == l {
		delete(ls.bySession, l.id)
	}
}
