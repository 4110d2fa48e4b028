// Package local is the socket in the state directory through which commands on
// the host talk to the running service: doctor, reload and local confirmation.
package local

import (
	"context"
	"slices"
	"sync"
	"time"

	"bothy.example/terminal/reference/protocol"
)

// A Request asks someone on the host to let a session open or attach.
type Request struct {
	Session     protocol.ID `json:"session_id"`
	Person      protocol.ID `json:"user_id"`
	Device      protocol.ID `json:"device_id"`
	SessionUser string      `json:"session_user"`
	Profile     string      `json:"profile"`
	Attach      bool        `json:"attach"`
	Deadline    time.Time   `json:"deadline"`
}

// A Desk holds the requests that wait for an answer. The zero Desk is ready.
type Desk struct {
	mu      sync.Mutex
	waiting []*question
}

type question struct {
	Request
	answer chan bool
}

// Ask reports whether someone agrees before ctx ends.
func (d *Desk) Ask(ctx context.Context, r Request) bool {
	q := &question{r, make(chan bool, 1)}
	d.mu.Lock()
	d.waiting = append(d.waiting, q)
	d.mu.Unlock()
	select {
	case allowed := <-q.answer:
		return allowed
	case <-ctx.Done():
		// If the question is gone, its answer came just in time and was acknowledged.
		return d.take(func(other *question) bool { return other == q }) == nil && <-q.answer
	}
}

func (d *Desk) pending() []Request {
	d.mu.Lock()
	defer d.mu.Unlock()
	requests := []Request{}
	for _, q := range d.waiting {
		requests = append(requests, q.Request)
	}
	return requests
}

// answer settles the session's oldest request, so that one yes lets one device in.
func (d *Desk) answer(session protocol.ID, allow bool) (found bool) {
	q := d.take(func(q *question) bool { return q.Session == session })
	if q != nil {
		q.answer <- allow
	}
	return q != nil
}

func (d *Desk) take(match func(*question) bool) *question {
	d.mu.Lock()
	defer d.mu.Unlock()
	i := slices.IndexFunc(d.waiting, match)
	if i < 0 {
		return nil
	}
	q := d.waiting[i]
	d.waiting = slices.Delete(d.waiting, i, i+1)
	return q
}
