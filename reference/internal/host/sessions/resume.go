package sessions

import (
	"errors"
	"time"

	"bothy.example/terminal/internal/stream"
	"bothy.example/terminal/reference/internal/host/lifecycle"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/frame"
)

// minResumeScrollback is the least with which a host speaks resume. Output
// waits in the scrollback for its ack, so less would slow every program down.
const minResumeScrollback = 64 << 10

var errEarly = errors.New("a frame that has to wait for resumed") // RES-3

// spoken returns the extensions between device and host that this host speaks.
func (s *session) spoken() protocol.Extensions {
	const always = protocol.ExtTerminal + "," + protocol.ExtScreen
	if s.capacity < minResumeScrollback {
		return always
	}
	return protocol.ExtResume + "," + always
}

// A resumption is what a connection has besides when resume is in force. It is under the session's lock.
type resumption struct {
	asked    frame.Frame // the device's resume
	joined   bool        // its start has taken effect
	replay   []byte      // until it is sent
	flushing bool
	timer    *time.Timer
	signAt   time.Time // of the next sign of life, until it has joined
}

// beginResume keeps the first frame of c until its start takes effect.
func (s *session) beginResume(c *connection, asked frame.Frame) {
	s.mu.Lock()
	defer s.mu.Unlock()
	c.resume = &resumption{asked: asked}
}

// beginSigns has c show signs of life while its start waits (RES-18).
func (s *session) beginSigns(c *connection) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if r := c.resume; r != nil {
		r.signAt, r.timer = time.Now().Add(stream.FirstSign), time.AfterFunc(stream.FirstSign, func() { s.lockAndFlush(c) })
	}
}

// takeResumed acts on a data, ack or detach frame. It never waits, since the
// device sends no more than there is room for (RES-6).
func (s *session) takeResumed(c *connection, f frame.Frame) error {
	s.table.heard.Store(true)
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case !c.resume.joined && f.Type != frame.Detach:
		return errEarly
	case s.attachment() != c: // RES-9
		return nil
	case f.Type == frame.Data && s.exec.Granted.EOF:
		return errAfterEOF
	}
	if err := s.stream.Receive(f, time.Now()); err != nil {
		return err
	}
	switch f.Type {
	case frame.Data:
		s.queue(f.Data)
		s.setTimer(c)
	case frame.Ack:
		if s.exec.Piped {
			s.queue(nil) // EXE-18
		}
		s.flushSoon(c)
	case frame.Detach:
		s.endUnlessAwaited()
	}
	s.changed.Broadcast()
	return nil
}

func (s *session) lockAndFlush(c *connection) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.flush(c)
}

// The rest of this file needs s.mu.

// join gives the streams to c, whose start has taken effect. It reports whether the earlier turn's input is to go (RES-8).
func (s *session) join(c *connection) (discard bool, err error) {
	if c.inForce.Has(protocol.ExtExec) != s.exec.Piped {
		return false, errOtherKind
	}
	s.fitScreen(c)
	r := c.resume
	if r == nil {
		discard = s.resumed || s.input.device != c.claims.Dev // LIF-21
		s.resumed = false
		s.stream.AttachBase()
		return discard, nil
	}
	trial := s.stream // most attaches go on where they stopped, and need no replay made
	if _, err := trial.Attach(c.claims.Dev, r.asked, 0, time.Now()); err == nil && trial.Replays() {
		r.replay = s.replayFor(c)
	}
	continues, err := s.stream.Attach(c.claims.Dev, r.asked, len(r.replay), time.Now())
	if err != nil {
		return false, err
	}
	s.resumed, r.joined = true, true
	s.table.running.Go(func() { s.lockAndFlush(c) })
	return !continues, nil
}

// flushSoon wakes another thread only if there is something to send, which after most acks there is not.
func (s *session) flushSoon(c *connection) {
	trial := s.stream
	if _, due := trial.Next(s.input.queued(), time.Now()); due && !c.resume.flushing {
		s.table.running.Go(func() { s.lockAndFlush(c) })
	} else {
		s.setTimer(c)
	}
}

// flush sends all that is due on c, and lets go of s.mu while it writes. Whoever
// comes meanwhile leaves the work to it. The connection's reader never calls it,
// so that a full socket holds up no frame from the device.
func (s *session) flush(c *connection) {
	r := c.resume
	if s.attachment() == c && s.stream.Silent(time.Now()) { // RES-21
		c.close(protocol.CloseGoingAway, "")
	}
	if r.flushing {
		s.setTimer(c)
		return
	}
	r.flushing = true
	for f, ok := s.next(c); ok; f, ok = s.next(c) {
		write := c.seal(f)
		s.setTimer(c)
		s.mu.Unlock()
		write()
		s.mu.Lock()
	}
	r.flushing = false
	s.setTimer(c)
	s.changed.Broadcast()
}

// next returns the frame that is due on c, if any. Its Data is good until s.mu is let go.
func (s *session) next(c *connection) (frame.Frame, bool) {
	r, now := c.resume, time.Now()
	switch {
	case c.ctx.Err() != nil:
	case !r.joined && !now.Before(r.signAt):
		r.signAt = now.Add(stream.NextSign)
		return stream.WaitingAck, true
	case r.joined && s.attachment() == c:
		send, ok := s.stream.Next(s.input.queued(), now)
		switch {
		case send.Replayed:
			send.Data = r.replay[len(r.replay)-send.Behind:][:send.Length]
		case send.Type == frame.Data:
			send.Data = s.scrollback.Recent(send.Behind, send.Length)
		case send.Type == frame.ReplayEnd:
			r.replay = nil
		}
		return send.Frame, ok
	}
	return frame.Frame{}, false
}

// setTimer has flush called when time alone gives it something to do.
func (s *session) setTimer(c *connection) {
	r := c.resume
	due := r.signAt
	if r.joined {
		due = s.stream.Due(s.input.queued())
	}
	switch {
	case c.ctx.Err() != nil || due.IsZero():
		r.timer.Stop()
	case r.flushing: // nothing can be sent, and the timer only looks for silence
		r.timer.Reset(time.Second)
	default:
		r.timer.Reset(time.Until(due))
	}
}

// awaitRoom returns how much the program may print, once that is more than nothing or the session has ended (RES-11).
func (s *session) awaitRoom() int {
	for s.state.Running() {
		now := time.Now()
		if room := s.stream.Room(now); room > 0 {
			return room
		}
		stop := func() bool { return false }
		if due := s.stream.RoomDue(now); !due.IsZero() {
			stop = time.AfterFunc(due.Sub(now), s.wake).Stop
		}
		s.changed.Wait()
		stop()
	}
	return 0
}

func (s *session) wake() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.changed.Broadcast()
}

// Heard reports whether a device that resumes has sent a frame since the last call.
func (t *Table) Heard() bool { return t.heard.Swap(false) }

// Devices reports whether some session has a device that resumes, and whether one of those is on its way back.
func (t *Table) Devices() (awaited, away bool) {
	t.each(func(s *session) {
		if s.state.Running() && s.stream.Awaited() {
			away = away || s.state.Phase == lifecycle.Detached && time.Since(s.state.DetachedAt) < hurryFor
			awaited = awaited || away || s.state.Phase == lifecycle.Active
		}
	})
	return awaited, away
}

// hurryFor is how long after a cut a device counts as on its way back.
const hurryFor = 2 * time.Minute
