package audit

import (
	"maps"
	"sync"

	"bothy.example/terminal/reference/protocol"
)

const (
	// ownRows is how many of a run of equal denials get a row each.
	ownRows = 5
	// longRun is after how many summaries a run that goes on is recorded: six hours.
	longRun = 36
)

// sameness is all that a row holds of an Event.
type sameness struct {
	action, detail        string
	actor                 Actor
	target, host, session protocol.ID
}

func (e Event) sameness() sameness {
	return sameness{e.Action, encodeDetail(e.Detail), e.Actor, e.Target, e.Host, e.Session}
}

// A run is a denial that keeps coming, as from a program that tries again by itself (AUD-8).
type run struct {
	event     Event
	rows      int
	repeats   int64 // that are in no row yet
	recent    bool  // it has come since the last summary
	summaries int
}

// runs is bounded by the budget, since each run begins with a row.
type runs struct {
	mu  sync.Mutex
	all map[sameness]*run
}

// absorb counts e, if its run has had its rows.
func (rs *runs) absorb(e Event) bool {
	rs.mu.Lock()
	defer rs.mu.Unlock()
	r := rs.all[e.sameness()]
	if r == nil || r.rows < ownRows {
		return false
	}
	r.repeats, r.recent = r.repeats+1, true
	return true
}

// recorded notes that e has got a row.
func (rs *runs) recorded(e Event) {
	rs.mu.Lock()
	defer rs.mu.Unlock()
	key := e.sameness()
	if rs.all[key] == nil {
		rs.all[key] = &run{event: e}
	}
	rs.all[key].rows++
	rs.all[key].recent = true
}

// take returns the runs whose repeats are due for a row, and forgets those that have ended.
func (rs *runs) take(endAll bool) (due []run) {
	rs.mu.Lock()
	defer rs.mu.Unlock()
	maps.DeleteFunc(rs.all, func(_ sameness, r *run) bool {
		ended := endAll || !r.recent
		r.recent, r.summaries = false, r.summaries+1
		if r.repeats > 0 && (ended || r.summaries%longRun == 0) {
			due, r.repeats = append(due, *r), 0
		}
		return ended
	})
	return due
}
