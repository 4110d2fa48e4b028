package sessions

import (
	"time"

	"bothy.example/terminal/reference/protocol/message"
)

// SetLimits takes this host's own limits, which no hello replaces (LIM-5).
func (t *Table) SetLimits(m *message.Limits) {
	t.mu.Lock()
	t.terms = t.terms.With(m)
	t.mu.Unlock()
	t.each((*session).reschedule)
}

// ForgetLimits lets the next hello count again, for a server without the extension limits (LIM-5).
func (t *Table) ForgetLimits() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.terms.OwnLimits = false
}

// Activity names the sessions that have printed since it last named them, if output counts (LIM-7).
func (t *Table) Activity() (active []message.SessionActivity) {
	if !t.latestTerms().OutputCounts {
		return nil
	}
	t.each(func(s *session) {
		if s.state.Running() && s.printedAt.After(s.namedAt) && len(active) < message.MaxActivity {
			s.namedAt = time.Now()
			idle := min(s.namedAt.Sub(s.printedAt), s.namedAt.Sub(s.state.LastInput))
			active = append(active, message.SessionActivity{SessionID: s.id, IdleMS: max(idle.Milliseconds(), 0)})
		}
	})
	return active
}
