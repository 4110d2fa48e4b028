package adapter

import "sync"

// silence remembers the requests that an adapter leaves without any reply, so
// that a half-built one does not cost a timeout in every case.
type silence struct {
	mu       sync.Mutex
	missed   map[string]int
	answered map[string]bool
}

// A subject is an op, and the same with the kind of a vector.
type subject struct{ op, about string }

func subjectOf(op string, members Members) subject {
	if kind, ok := members["kind"].(string); ok {
		return subject{op, op + " of the kind " + kind}
	}
	return subject{op, op}
}

func (s *silence) note(of subject, answered bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.missed == nil {
		s.missed, s.answered = map[string]int{}, map[string]bool{}
	}
	for name := range map[string]bool{of.op: true, of.about: true} {
		if answered {
			s.answered[name] = true
		} else {
			s.missed[name]++
		}
	}
}

func (s *silence) everAnswered(op string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.answered[op]
}

// ignored names the requests like this one that have never had a reply although the runner has waited, if there are any.
// One kind of vector that is ignored says nothing of the others, but the first two do.
func (s *silence) ignored(of subject) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case !s.answered[of.op] && s.missed[of.op] > 1:
		return of.op
	case !s.answered[of.about] && s.missed[of.about] > 0:
		return of.about
	}
	return ""
}
