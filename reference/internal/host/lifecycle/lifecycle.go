// Package lifecycle is the life of one session on a host, as a pure function.
package lifecycle

import (
	"time"

	"bothy.example/terminal/reference/protocol"
)

// A Phase is how far a session has come.
type Phase uint8

// The phases. A session never returns to Waiting, so it gets at most one PTY (ADM-20).
const (
	Waiting  Phase = iota // for a start
	Starting              // its PTY
	Active
	Detached
	Ended
)

// A Conn names a data connection. The zero Conn is none.
type Conn uint64

// State is all that the host decides by. The zero State is a session that it has just heard of.
type State struct {
	Phase      Phase
	Conn       Conn // the attachment, while Starting or Active
	Started    bool // it has had a PTY
	LastInput  time.Time
	DetachedAt time.Time
	End        End  // once Ended, unless the server ended it
	Unreported bool // the server has yet to hear of End
}

// An End is what session.ended says.
type End struct {
	Reason   protocol.CloseReason
	Detail   protocol.CloseDetail
	ExitCode int32 // with process_exited
}

// Limits are those of the server's latest hello, or the host's own.
type Limits struct {
	Idle, DetachGrace time.Duration
	Printed           time.Time // the latest output, if output counts
}

// A Kind is what can happen to a session.
type Kind uint8

// The kinds of event, with the fields that they use besides Now.
const (
	Open       Kind = iota + 1 // Conn: a start, on a channel admitted with an open token
	Attach                     // Conn: the same with an attach token
	OpenFailed                 // End: a handshake gave up before any start took effect
	PTYStarted                 //
	Lost                       // Conn: a data connection has gone
	Input                      // a device has sent a frame
	Tick                       // Limits: time has passed
	Exited                     // End: the program has ended, and its output is sent
	Stop                       // End: the host ends the session for another reason
	Closed                     // the server has ended the session
	Reported                   // session.ended is sent
)

// An Event is one thing that happened.
type Event struct {
	Kind   Kind
	Now    time.Time
	Conn   Conn
	End    End
	Limits Limits
}

// Effects are what the host must do after a step.
type Effects struct {
	Refuse        bool // close the event's connection with token_invalid
	StartPTY      bool
	Replay        bool // the scrollback, to the event's connection
	Displace      Conn // close this older attachment
	SendExit      Conn // send it exit, before closing it
	CloseAll      bool // of the session's data connections
	EndPTY        bool // with all its processes
	ReportStarted bool
	ReportEnded   bool
}

// Step returns the state after e, and what to do about it.
func Step(s State, e Event) (State, Effects) {
	if s.Phase == Ended {
		return stepEnded(s, e)
	}
	switch e.Kind {
	case Open:
		if s.Phase != Waiting { // ADM-20
			return s, Effects{Refuse: true}
		}
		return State{Phase: Starting, Conn: e.Conn}, Effects{StartPTY: true}
	case Attach:
		if !s.Running() { // ADM-20
			return s, Effects{Refuse: true}
		}
		return State{Phase: Active, Conn: e.Conn, Started: true, LastInput: e.Now}, Effects{Replay: true, Displace: s.Conn} // FRM-10
	case PTYStarted:
		if s.Phase == Starting {
			s.Phase, s.Started, s.LastInput = Active, true, e.Now
			return s.detachIfAlone(e.Now), Effects{ReportStarted: true} // WSC-21
		}
	case Lost:
		if s.Conn == e.Conn {
			s.Conn = 0
			return s.detachIfAlone(e.Now), Effects{} // LIF-12
		}
	case Input:
		if s.Running() && e.Now.After(s.LastInput) {
			s.LastInput = e.Now
		}
	case Tick:
		if deadline, reason := s.Deadline(e.Limits); reason != "" && !e.Now.Before(deadline) {
			return s.end(End{Reason: reason})
		}
	case OpenFailed:
		if s.Phase == Waiting { // ADM-19: it does not disturb a PTY
			return s.end(e.End)
		}
	case Exited:
		if s.Running() {
			next, effects := s.end(e.End)
			effects.SendExit = s.Conn // FRM-9
			return next, effects
		}
	case Stop:
		return s.end(e.End)
	case Closed: // WSC-24
		return State{Phase: Ended, Started: s.Started}, Effects{CloseAll: true, EndPTY: s.Running()}
	}
	return s, Effects{}
}

func stepEnded(s State, e Event) (State, Effects) {
	switch e.Kind {
	case Open, Attach:
		return s, Effects{Refuse: true}
	case PTYStarted: // it ended while the PTY was on its way (LIF-20)
		return s, Effects{EndPTY: true}
	case Closed:
		s.Unreported = false
		return s, Effects{CloseAll: true}
	case Reported:
		s.Unreported = false
	}
	return s, Effects{}
}

func (s State) detachIfAlone(now time.Time) State {
	if s.Phase == Active && s.Conn == 0 {
		s.Phase, s.DetachedAt = Detached, now
	}
	return s
}

func (s State) end(end End) (State, Effects) {
	return State{Phase: Ended, Started: s.Started, End: end, Unreported: true},
		Effects{CloseAll: true, EndPTY: s.Running(), ReportEnded: true} // WSC-23, LIF-20
}

// Running reports whether the session has a PTY.
func (s State) Running() bool { return s.Phase == Active || s.Phase == Detached }

// Listed reports whether the session belongs in live_sessions (WSC-25). One
// that never had a PTY does not, since the server takes a listing for a start.
func (s State) Listed() bool { return s.Running() || s.Started && s.Unreported }

// Deadline returns when the session ends if nothing else happens, and why. The reason is "" for never.
func (s State) Deadline(l Limits) (time.Time, protocol.CloseReason) {
	if !s.Running() {
		return time.Time{}, ""
	}
	idle := s.LastInput.Add(l.Idle) // LIF-13
	if l.Printed.After(s.LastInput) {
		idle = l.Printed.Add(l.Idle) // LIM-6
	}
	if grace := s.DetachedAt.Add(l.DetachGrace); s.Phase == Detached && grace.Before(idle) {
		return grace, protocol.ReasonDetachExpired // LIF-14
	}
	return idle, protocol.ReasonIdleTimeout
}
