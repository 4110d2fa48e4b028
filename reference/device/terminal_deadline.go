package device

import (
	"context"
	"errors"
	"net/http"
	"time"

	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
	"bothy.example/terminal/reference/protocol/frame"
)

const (
	// The server is asked for the deadline this often (LIM-9). A warning has to go soon after an owner has
	// raised the limit, and a terminal that nobody watches needs only the detach limit.
	askEvery     = time.Minute
	askWarned    = 10 * time.Second
	askUnwatched = 10 * time.Minute
	askPatience  = 20 * time.Second
)

// A Deadline says when and why a terminal's session ends if nothing more happens.
type Deadline struct {
	At     time.Time // by this machine's clock
	Reason protocol.CloseReason
	// Warn says that the end is near, and that the person has to be told (LIM-10).
	Warn bool
	// Latest and LatestReason are the end of a session that stays attached and in use.
	Latest       time.Time
	LatestReason protocol.CloseReason
	Limits       api.SessionLimits
}

// deadlines is what a terminal reckons its Deadline from. It is under the terminal's lock.
type deadlines struct {
	answer                                *api.Deadline
	answeredAt, inputAt, outputAt, leftAt time.Time
	warned                                bool
	ask, changed                          chan struct{}
}

// Deadline returns the session's deadline, once the server has been heard. Without
// [TerminalOptions.OnDeadline] that takes a minute. After Detach it is that of the detached session.
func (t *Terminal) Deadline() (d Deadline, known bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.deadlines.at(time.Now())
}

func (ds *deadlines) at(now time.Time) (d Deadline, known bool) {
	a := ds.answer
	if a == nil {
		return d, false
	}
	left, reason, warn := a.Attached(now.Sub(ds.answeredAt), now.Sub(ds.inputAt), now.Sub(ds.outputAt))
	grace := api.Millis(a.Limits.DetachGraceMS)
	if detached := grace - now.Sub(ds.leftAt); !ds.leftAt.IsZero() && detached < left {
		left, reason, warn = max(detached, 0), protocol.ReasonDetachExpired, detached <= min(api.WarnBefore, grace/2)
	}
	return Deadline{At: now.Add(left), Reason: reason, Warn: warn,
		Latest: ds.answeredAt.Add(api.Millis(a.LatestInMS)), LatestReason: a.LatestReason, Limits: a.Limits}, true
}

// sent notes a frame that the host takes for input (LIM-9), which for a command is any (EXE-18).
func (ds *deadlines) sent(f frame.Frame, command bool) {
	if command || f.Type == frame.Data || f.Type == frame.Resize || f.Type == frame.Start {
		ds.note(&ds.inputAt)
	}
}

func (ds *deadlines) note(at *time.Time) {
	if *at = time.Now(); ds.warned && (at != &ds.outputAt || ds.answer.Limits.OutputCounts) {
		wake(ds.changed)
	}
}

// linked notes an attach.
func (ds *deadlines) linked() {
	ds.leftAt = time.Time{}
	ds.note(&ds.inputAt)
	wake(ds.ask)
}

// left notes that the session may be detached, since the first of several failures.
func (ds *deadlines) left() {
	if ds.leftAt.IsZero() {
		ds.leftAt = time.Now()
		wake(ds.changed)
	}
}

// reattachFor is how long the session may still be there after its link is lost.
func (ds *deadlines) reattachFor() time.Duration {
	if ds.answer == nil {
		return reattachFor
	}
	return max(reattachFor, api.Millis(ds.answer.Limits.DetachGraceMS))
}

// wake does nothing with a nil channel.
func wake(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

// watchDeadline keeps the deadline current until ctx ends. It needs t.mu.
func (t *Terminal) watchDeadline(ctx context.Context) {
	t.deadlines.inputAt = time.Now()
	if t.options.OnDeadline == nil {
		go t.askForDeadlines(ctx, askEvery, askUnwatched)
		return
	}
	t.deadlines.ask, t.deadlines.changed = make(chan struct{}, 1), make(chan struct{}, 1)
	go t.askForDeadlines(ctx, askWarned, askEvery)
	go t.tellDeadlines(ctx)
}

func (t *Terminal) askForDeadlines(ctx context.Context, first, usual time.Duration) {
	for pause := first; ; {
		select {
		case <-ctx.Done():
			return
		case <-t.deadlines.ask:
		case <-time.After(pause):
		}
		answer, err := t.fetchDeadline(ctx)
		t.mu.Lock()
		if err == nil {
			t.deadlines.answer, t.deadlines.answeredAt = answer, time.Now()
			wake(t.deadlines.changed)
		}
		if pause = usual; t.deadlines.warned || t.deadlines.answer == nil {
			pause = first
		}
		t.mu.Unlock()
	}
}

var errNoDeadline = errors.New("the server gives no deadline")

// fetchDeadline makes do with the limits of the whole instance, on a server that has no others.
func (t *Terminal) fetchDeadline(ctx context.Context) (*api.Deadline, error) {
	ctx, cancel := context.WithTimeout(ctx, askPatience)
	defer cancel()
	defer t.client.Close() // the server need not keep a second connection for this terminal
	var s api.Session
	if err := t.client.call(ctx, Request{Method: http.MethodGet, Path: sessionPath(t.Session.ID), Query: WithLimits(nil), NoWait: true}, &s); err != nil || s.Deadline != nil {
		return s.Deadline, err
	}
	var me api.Me
	if s.State == api.SessionClosed || t.client.call(ctx, Request{Method: http.MethodGet, Path: "/me", NoWait: true}, &me) != nil || me.Limits == nil {
		return nil, errNoDeadline
	}
	l := me.Limits
	return &api.Deadline{LatestInMS: time.Until(s.OpenedAt.Add(api.Millis(l.MaxSessionDurationMS))).Milliseconds(), LatestReason: protocol.ReasonMaxDuration,
		Limits: api.SessionLimits{IdleTimeoutMS: l.IdleTimeoutMS, DetachGraceMS: l.DetachGraceMS, MaxSessionDurationMS: l.MaxSessionDurationMS}}, nil
}

// news is what of a deadline is worth a call of OnDeadline.
type news struct {
	reason  protocol.CloseReason
	limits  api.SessionLimits
	warn    bool
	minutes time.Duration // that have begun, during a warning
}

func (t *Terminal) tellDeadlines(ctx context.Context) {
	var told news
	var again <-chan time.Time
	for {
		select {
		case <-ctx.Done():
			return
		case <-t.deadlines.changed:
		case <-again:
		}
		now := time.Now()
		t.mu.Lock()
		d, known := t.deadlines.at(now)
		t.deadlines.warned = d.Warn
		t.mu.Unlock()
		if !known {
			continue
		}
		left, latest := d.At.Sub(now), news{reason: d.Reason, limits: d.Limits, warn: d.Warn}
		if d.Warn {
			latest.minutes = (left + time.Minute - 1) / time.Minute
		}
		if latest != told {
			if d.Warn && !told.warn {
				wake(t.deadlines.ask)
			}
			told = latest
			t.options.OnDeadline(t, d)
		}
		again = time.After(max(left-api.WarnBefore, time.Second))
	}
}
