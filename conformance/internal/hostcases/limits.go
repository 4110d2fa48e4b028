package hostcases

import (
	"fmt"
	"time"

	"bothy.example/terminal/conformance/internal/suite"
	"bothy.example/terminal/conformance/peer"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/frame"
)

// limitCases show when a timer runs, and when it must not.
func limitCases() []suite.Case {
	return []suite.Case{
		live("limit/idle-while-detached", "LIF-13", "the idle limit of a later hello also ends a session that is detached", func(r *run) {
			r.server.Settings.IdleTimeoutMS, r.late = shortLimit.Milliseconds(), true
			c, a := r.relogin(), r.admit(r.newOpen())
			a.SendFrames(peer.Start(80, 24))
			c.ExpectStarted(a.Attempt.Session)
			a.Close(protocol.CloseNormal, "")
			c.ExpectEnded(r.Rule, a.Attempt.Session, protocol.ReasonIdleTimeout, "")
			r.expectAllEnded()
		}).TwinOf("end/idle"),
		graced("limit/attached", "the grace does not run for an attached session, not even while the control connection is down", func(r *run) {
			t := r.open()
			r.goOffline()
			r.Watch(2*shortLimit, func() bool { return t.program.ended })
			t.echo(r.Rule)
		}),
		graced("limit/after-a-cut", "the grace runs after a data connection that breaks", func(r *run) {
			t := r.open()
			t.Drop()
			t.expectEnded(protocol.ReasonDetachExpired, "")
		}),
		graced("limit/attach-without-start", "an attach without start does not stop the grace", func(r *run) {
			t := r.open()
			r.admit(t.newAttach())
			t.detach().expectEnded(protocol.ReasonDetachExpired, "")
		}),
		graced("limit/attach-stops-the-grace", "an attach stops the grace, and the next detach gets a whole one", attachStopsGrace),
		graced("limit/displaced", "the end of a displaced attachment starts no grace", func(r *run) {
			t := r.open()
			older := t.Attachment
			t.attach()
			older.Drop()
			r.Watch(2*shortLimit, func() bool { return t.program.ended })
			t.echo(r.Rule)
		}),
		live("limit/deadline-after-start", "ADM-19", "expires_at ends nothing once start has come", outlastsDeadline).TwinOf("start/timeout"),
		live("limit/no-message-1", "ADM-19", "a data connection that never gets message 1 is closed at expires_at too", func(r *run) {
			a := r.newOpen()
			a.Timeout = 2 * shortLimit
			connection := a.Ask()
			connection.Send(r.server.Hello())
			connection.AwaitClose(r.Rule, "the data connection is closed at expires_at")
			r.server.Control.ExpectEnded(r.Rule, a.Session, protocol.ReasonOpenFailed, protocol.DetailOpenTimeout)
		}).TwinOf("start/timeout"),
		graced("limit/failed-attaches", "attaches that fail do not start the grace anew", func(r *run) {
			t := r.open().detach()
			for began := time.Now(); !r.Watch(shortLimit/8, func() bool { return t.program.ended }); {
				a := t.newAttach()
				a.Announce()
				// The end of the grace may call off the dial.
				if r.Wait("WSC-20", "a data connection", func() bool { return a.Dialled() || t.program.ended }); peer.Read(r.Script, a.Dialled) {
					a.Accept().Close(protocol.CloseNoCounterpart, "")
				}
				if time.Since(began) > shortLimit+r.Patience() {
					r.TimeOut(r.Rule, "the end of the grace", shortLimit+r.Patience())
				}
			}
		}),
		bare("limit/heartbeat-count", "WSC-16 WSC-25", "a session that waits for start or has ended is neither counted nor listed", countedSessions).TwinOf("control/heartbeat"),
		live("limit/heartbeat-interval", "WSC-16", "the interval is that of the latest hello, and heartbeats come no faster", func(r *run) {
			const interval, beats = 200 * time.Millisecond, 4
			c, since := r.redial(), time.Now()
			r.identify(c, r.helloBeating(interval, 1000)).Ask()
			r.Within(beats*interval, r.Rule, "four heartbeats", func() bool { return c.Acks >= beats })
			r.expectNoEarlier("the fourth heartbeat", since, (beats-1)*interval)
		}).TwinOf("control/heartbeat"),
	}
}

// graced is a case with a short detach grace.
func graced(name, about string, steps func(*run)) suite.Case {
	return bare(name, "LIF-14", about, func(r *run) {
		r.server.Settings.DetachGraceMS = shortLimit.Milliseconds()
		r.boot()
		steps(r)
	}).TwinOf("end/detach-expired")
}

// attachStopsGrace judges nothing if the machine is so slow that the grace ends before the attach.
func attachStopsGrace(r *run) {
	t := r.open()
	next, detached := r.admit(t.newAttach()), time.Now()
	t.detach()
	r.Watch(shortLimit/8, never)
	next.SendFrames(peer.Start(80, 24))
	if r.Wait(r.Rule, "a replay", next.Ready); time.Since(detached) >= shortLimit {
		return
	}
	t.Attachment = next
	t.replay()
	r.Watch(2*shortLimit, func() bool { return t.program.ended })
	t.echo(r.Rule)
	detached = time.Now()
	t.detach().expectEnded(protocol.ReasonDetachExpired, "")
	r.expectNoEarlier("the end", detached, shortLimit)
}

// outlastsDeadline doubles the deadline for as long as the machine is too slow to meet it.
func outlastsDeadline(r *run) {
	r.late = true
	for timeout := shortLimit; ; timeout *= 2 {
		attempt, since := r.newOpen(), time.Now()
		attempt.Timeout = timeout
		a, outcome := attempt.Present()
		if outcome == peer.Admitted {
			a.SendFrames(peer.Start(80, 24))
			r.Wait(r.Rule, "a PTY or a close", func() bool { return len(r.programs) > 0 || a.Closed() })
		}
		if time.Since(since) < timeout {
			peer.Equal(r.Script, r.Rule, "the answer to message 1", peer.Admitted, outcome)
			t := r.started(a)
			r.Watch(time.Until(since.Add(timeout))+settle, a.Closed)
			t.echo(r.Rule)
			return
		}
		r.restart()
		r.expectAllEnded()
		r.Update(func() { r.programs = nil })
	}
}

func countedSessions(r *run) {
	c := r.bootBeating()
	expectCount := func(n int) {
		r.Wait(r.Rule, fmt.Sprint("a heartbeat with active_sessions ", n), func() bool { return c.Active == n })
	}
	stays, ends := r.open(), r.open()
	expectCount(2)
	r.admit(r.newOpen())
	ends.SendFrames(peer.Bare(frame.Close))
	ends.expectEnded(protocol.ReasonClientClosed, "")
	before := peer.Read(r.Script, func() int { return c.Acks })
	r.Wait(r.Rule, "two more heartbeats", func() bool { return c.Acks > before+1 })
	expectCount(1)
	r.expectListed(r.relogin(), stays.id)
}
