package sessions

import (
	"sync"
	"time"
)

// An alarm rings at the earliest time that it was set to.
type alarm struct {
	mu    sync.Mutex
	at    time.Time
	timer *time.Timer
}

func newAlarm() *alarm {
	a := &alarm{timer: time.NewTimer(time.Hour)}
	a.clear()
	return a
}

func (a *alarm) set(at time.Time) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if !at.IsZero() && (a.at.IsZero() || at.Before(a.at)) {
		a.at = at
		a.timer.Reset(time.Until(at))
	}
}

func (a *alarm) clear() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.at = time.Time{}
	a.timer.Stop()
}
