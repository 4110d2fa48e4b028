// Package sessions keeps the terminal sessions: their lifecycle, the routes
// that open, attach and close them, the two channels that the relay joins, and
// what ends them: revocation and time.
//
// A session's row is the truth. Every change is one Step of its Life under the
// write lock, and every node makes its sockets follow the row.
package sessions

import (
	"time"

	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
)

// A SessionGrantState is how far the latest session grant has come.
type SessionGrantState string

// A session grant is Pending until a stream claims it, and Void once its connections
// have gone or must go.
const (
	Pending SessionGrantState = "pending"
	Claimed SessionGrantState = "claimed"
	Void    SessionGrantState = "void"
)

// Life is a session's place in its lifecycle.
type Life struct {
	State        api.SessionState
	Generation   int64 // counts the session grants
	SessionGrant SessionGrantState
	Deadline     time.Time // of the opening; once closed, of the drain

	OpenedAt, StartedAt, DetachedAt, ClosedAt time.Time
	InputAt                                   time.Time // the last input before the device went; until then, as of the last sweep

	Reason protocol.CloseReason
	Detail protocol.CloseDetail
}

// Limits are the times that bound a session.
type Limits struct {
	Open        time.Duration
	Confirm     time.Duration // replaces Open while a host waits for its person
	Drain       time.Duration
	Idle        time.Duration // with its grace
	Detach      time.Duration
	MaxDuration time.Duration
}

// A Kind is a kind of Event.
type Kind int

// The kinds. Those from Claim to Idled concern the connections of one session grant,
// and are refused when a later session grant has replaced it (RLY-16).
const (
	Claim      Kind = iota + 1 // a stream has identified
	Confirming                 // both sides are there, and the host asks its person
	Attached                   // the host has sent a frame
	Parted                     // a side has gone
	Refused                    // the handshake or the channel failed, with Detail
	Idled                      // the stream has carried no input for Limits.Idle

	Reissued // an attach was authorized, with a new session grant
	Started  // the host reports a PTY, or lists the session at its login
	Unlisted // the host logged in without it
	Ended    // the host reports its end, with Reason and Detail
	Closed   // the server ends it, with Reason
	Tick     // time has passed
)

// An Event is something that happens to a session.
type Event struct {
	Kind       Kind
	Generation int64
	Reason     protocol.CloseReason
	Detail     protocol.CloseDetail
	InputAt    time.Time // with Parted and Refused, from the node with the stream
}

// Opened returns the Life of a session whose open was just authorized.
func Opened(now time.Time, limits Limits) Life {
	return Life{State: api.SessionOpening, Generation: 1, SessionGrant: Pending,
		Deadline: now.Add(limits.Open), OpenedAt: now, InputAt: now}
}

// Step returns the Life after e, and whether that differs from l.
func (l Life) Step(e Event, now time.Time, limits Limits) (Life, bool) {
	next := l
	switch {
	case e.Kind <= Idled && (e.Generation != l.Generation || l.SessionGrant == Void): // RLY-16
	case l.State == api.SessionClosed:
		next.stepClosed(e, now)
	case e.Kind <= Idled:
		next.stepSessionGrant(e, now, limits)
	default:
		next.stepSession(e, now, limits)
	}
	return next, next != l
}

// stepClosed can only end the drain (LIF-10, RLY-15).
func (l *Life) stepClosed(e Event, now time.Time) {
	if e.Kind == Parted || e.Kind == Refused || e.Kind == Closed || e.Kind == Tick && !now.Before(l.Deadline) {
		l.SessionGrant = Void
	}
}

func (l *Life) stepSessionGrant(e Event, now time.Time, limits Limits) {
	switch {
	case e.Kind == Claim && l.SessionGrant == Pending && now.Before(l.Deadline):
		l.SessionGrant = Claimed
	case e.Kind == Confirming && l.SessionGrant == Claimed && l.State != api.SessionActive: // LIF-8
		l.Deadline = now.Add(limits.Confirm)
	case e.Kind == Attached && l.SessionGrant == Claimed && l.State == api.SessionDetached: // LIF-9
		l.State, l.DetachedAt = api.SessionActive, time.Time{}
		l.InputAt = now
	case e.Kind == Refused && e.Detail == protocol.DetailLockRefused && l.State != api.SessionOpening: // LCK-21
		l.stepSessionGrant(Event{Kind: Parted, InputAt: e.InputAt}, now, limits)
	case e.Kind == Refused && (l.State == api.SessionOpening || e.Detail.Code() != protocol.CloseTokenStale): // RLY-9
		l.close(now, protocol.ReasonOpenFailed, e.Detail)
	case e.Kind == Parted || e.Kind == Refused:
		claimed := l.SessionGrant == Claimed
		l.part(now)
		l.Deadline = earliest(l.Deadline, now.Add(limits.Open))
		if claimed && !e.InputAt.IsZero() {
			l.InputAt = e.InputAt
		}
	case e.Kind == Idled: // LIF-15
		l.close(now, protocol.ReasonIdleTimeout, "")
	}
}

func (l *Life) stepSession(e Event, now time.Time, limits Limits) {
	switch opening := l.State == api.SessionOpening; {
	case e.Kind == Reissued: // LIF-11
		l.part(now)
		l.Generation, l.SessionGrant, l.Deadline = l.Generation+1, Pending, now.Add(limits.Open)
	case e.Kind == Started && opening:
		l.State, l.StartedAt = api.SessionActive, now
		if l.SessionGrant == Void {
			l.part(now)
		}
	case e.Kind == Unlisted && !opening: // WSC-26
		l.close(now, protocol.ReasonHostRestarted, "")
	case e.Kind == Ended && e.Reason == protocol.ReasonProcessExited && l.SessionGrant == Claimed: // RLY-15
		l.close(now, e.Reason, "")
		l.SessionGrant, l.Deadline = Claimed, now.Add(limits.Drain)
	case e.Kind == Ended || e.Kind == Closed:
		l.close(now, e.Reason, e.Detail)
	case e.Kind == Tick:
		l.tick(now, limits)
	}
}

// part voids the session grant. A session that is detached stays so since the same
// time, so attaches that come to nothing prolong neither grace nor window.
func (l *Life) part(now time.Time) {
	if l.State == api.SessionActive {
		l.State, l.DetachedAt = api.SessionDetached, now
	}
	if l.SessionGrant == Claimed { // for all that is known here, the stream carried input to the last
		l.InputAt = now
	}
	l.SessionGrant = Void
}

func (l *Life) close(now time.Time, reason protocol.CloseReason, detail protocol.CloseDetail) {
	l.State, l.SessionGrant, l.ClosedAt, l.Reason, l.Detail = api.SessionClosed, Void, now, reason, detail
}

func (l *Life) tick(now time.Time, limits Limits) {
	for l.Live() {
		at, reason := l.next(limits)
		switch {
		case now.Before(at):
			return
		case reason == "":
			l.part(now)
		case reason == protocol.ReasonOpenFailed:
			l.close(now, reason, protocol.DetailOpenTimeout)
		default:
			l.close(now, reason, "")
		}
	}
}

// StartDue returns until when an attach waits for session.started, or zero if
// none can be on its way, since no stream has claimed a session grant (LIF-22).
func (l Life) StartDue(now time.Time, limits Limits) time.Time {
	sent := earliest(l.InputAt, now) // the latest time at which the device can have sent start
	if l.SessionGrant == Claimed {
		sent = now
	}
	due := sent.Add(limits.Open / 8)
	if l.State != api.SessionOpening || sent.Equal(l.OpenedAt) || !due.Before(l.Deadline) {
		return time.Time{}
	}
	return due
}

// Live reports whether the session is not closed, or still drains.
func (l Life) Live() bool { return l.State != api.SessionClosed || l.SessionGrant != Void }

// Due returns when a Tick will next change l, or zero if none will.
func (l Life) Due(limits Limits) time.Time {
	if !l.Live() {
		return time.Time{}
	}
	at, _ := l.next(limits)
	return at
}

// next returns the limit that comes first. Without a reason, it voids the session grant.
func (l Life) next(limits Limits) (at time.Time, reason protocol.CloseReason) {
	if l.State == api.SessionClosed {
		return l.Deadline, ""
	}
	at, reason = l.OpenedAt.Add(limits.MaxDuration), protocol.ReasonMaxDuration // LIF-17
	consider := func(applies bool, t time.Time, r protocol.CloseReason) {
		if applies && t.Before(at) {
			at, reason = t, r
		}
	}
	detached := l.State == api.SessionDetached
	consider(l.State == api.SessionOpening, l.Deadline, protocol.ReasonOpenFailed) // LIF-8
	consider(l.SessionGrant == Pending || l.SessionGrant == Claimed && detached, l.Deadline, "")
	consider(detached, l.DetachedAt.Add(limits.Detach), protocol.ReasonDetachExpired) // LIF-16
	// While a session grant is out, only the node with the stream knows of input.
	consider(detached && l.SessionGrant == Void, l.InputAt.Add(limits.Idle), protocol.ReasonIdleTimeout) // LIF-15
	return at, reason
}

func earliest(a, b time.Time) time.Time {
	if b.Before(a) {
		return b
	}
	return a
}
