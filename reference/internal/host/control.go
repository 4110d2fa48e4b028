package host

import (
	"context"
	"errors"
	"reflect"
	"sync/atomic"
	"time"

	"bothy.example/terminal/internal/wsconn"
	"bothy.example/terminal/reference/internal/host/link"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
	"bothy.example/terminal/reference/protocol/message"
)

// While a device that resumes is waiting, the host gives up a connection after so many probes.
const (
	probeMissLimit = 3
	// The server may spend 6 s on the older connection, and takes an identify for 10 s.
	readyMissLimit = 5
)

// A control is one control connection. One goroutine reads it and another writes.
type control struct {
	*service
	socket     *link.Socket
	terms      link.Terms
	unanswered atomic.Int64 // heartbeats
	probes     atomic.Int64 // the same, of those that probe sends
	accepted   atomic.Bool  // a ready has come
	readies    atomic.Int64 // that await their report
	ready      chan struct{}
	locked     bool // at the login

	reported *message.Report // the latest on this connection; the writer's
}

// control logs in, and returns why the connection ended once it is closed.
func (s *service) control(ctx context.Context, loginTimeout time.Duration) (link.Terms, error) {
	login, cancel := context.WithTimeout(ctx, loginTimeout)
	defer cancel()
	locked := s.client.Locked()
	socket, terms, err := s.client.Login(login, message.Control, api.ControlPath, func(i message.Identify) message.Message {
		live, _ := s.sessions.Live()
		return message.ControlIdentify{Identify: i, LiveSessions: live} // WSC-25
	})
	if err != nil {
		return terms, err
	}
	defer context.AfterFunc(ctx, socket.AbortSoon)()
	if !terms.Extensions.Has(protocol.ExtLimits) {
		s.sessions.ForgetLimits()
	}
	s.sessions.SetTerms(terms)
	s.sessions.Resend()
	c := &control{service: s, socket: socket, terms: terms, ready: make(chan struct{}, 1), locked: locked}
	spoken := make(chan error, 1)
	go func() {
		err := c.speak(ctx)
		socket.Close(protocol.CloseGoingAway, "")
		spoken <- err
	}()
	heard := c.listen()
	socket.Release()
	said := <-spoken
	// A write that failed says less than the close code that made it fail.
	if code, _ := wsconn.CloseOf(heard); said != nil && code == 0 || errors.Is(said, ErrRefused) || errors.Is(said, errSilent) {
		return terms, said
	}
	return terms, heard
}

var errSilent = errors.New("the server does not answer heartbeats")

func (c *control) listen() error {
	for {
		m, err := c.socket.Read(message.Control)
		if err != nil {
			return err
		}
		switch m := m.(type) {
		case *message.Ready:
			if m.HostID != c.client.Identity.HostID || !m.LLMCredentials.Valid() {
				c.socket.Close(protocol.CloseDecodeError, "")
				return errors.New("the server's ready is for another host, or declares an unknown LLM login")
			}
			c.Log.Info("logged in", "server", c.client.Identity.ServerURL, "state", m.State, "llm_credentials", m.LLMCredentials)
			c.judge.declare(m.LLMCredentials)
			c.readies.Add(1)
			if !c.accepted.Swap(true) {
				c.probes.Store(0)
			}
			signal(c.ready)
		case *message.HeartbeatAck:
			c.unanswered.Store(0)
			c.probes.Store(0)
			if m.JWKS != nil {
				c.sessions.SetKeys(*m.JWKS)
			}
		case *message.LockStatements:
			if err := c.takeStatements(m.Statements); err != nil {
				c.socket.Close(protocol.CloseInternalError, "")
				return err
			}
		case *message.SessionOpen:
			c.sessions.Open(m)
		case *message.SessionClose:
			c.sessions.Close(m.SessionID)
		case *message.SessionEndedAck:
			c.sessions.Acknowledged(m.SessionID)
		case *message.Limits:
			if min(m.IdleTimeoutMS, m.DetachGraceMS) < 1 {
				c.socket.Close(protocol.CloseDecodeError, "")
				return errors.New("the server's limits are not usable")
			}
			c.sessions.SetLimits(m)
		case *message.Error: // WSC-15
			c.Log.Warn("the server refused a message", "op", m.FailedOp, "code", m.Code, "detail", m.Detail)
		default:
			c.socket.Close(protocol.CloseDecodeError, "")
			return errors.New("the server sent a second hello")
		}
	}
}

func (c *control) speak(ctx context.Context) (err error) {
	heartbeats := time.NewTicker(c.terms.Heartbeat)
	defer heartbeats.Stop()
	probes := time.NewTicker(c.ProbeInterval)
	defer probes.Stop()
	for err == nil {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-c.socket.Open().Done():
			return nil
		case <-heartbeats.C:
			err = c.heartbeat()
		case <-probes.C:
			err = c.probe()
		case <-c.ready:
			err = c.report()
		case <-c.enforced:
			err = c.report()
		case <-c.lockChanged:
			if c.locked != c.client.Locked() { // LCK-14
				return errors.New("root has locked or unlocked the host, which takes a new login")
			}
			err = c.report()
		case <-c.sessions.News():
		}
		if err == nil && c.reported != nil {
			err = c.flush()
		}
	}
	return err
}

// heartbeat also bounds the wait for ready (WSC-16).
func (c *control) heartbeat() error {
	if c.unanswered.Add(1) > int64(c.terms.MissLimit) {
		return c.giveUp()
	}
	if err := c.sendHeartbeat(); err != nil || c.reported == nil {
		return err
	}
	if active := c.sessions.Activity(); active != nil {
		return c.socket.Write(message.Activity{Sessions: active})
	}
	return nil
}

// probe sends further heartbeats while a session has a device that resumes. If this connection
// is dead, the device's attach cannot be announced until it is replaced. While devices are
// heard and none is away, it may only be behind their output on a slow link, and stays.
func (c *control) probe() error {
	awaited, away := c.sessions.Devices()
	if !awaited {
		return nil
	}
	accepted, limit := c.accepted.Load(), int64(readyMissLimit)
	if accepted {
		limit = probeMissLimit
	}
	switch missed, heard := c.probes.Add(1)-1, c.sessions.Heard(); {
	case missed >= limit && (away || !heard):
		return c.giveUp()
	case accepted && missed < limit:
		return c.sendHeartbeat()
	}
	return nil
}

func (c *control) giveUp() error {
	c.socket.Close(protocol.CloseHeartbeatTimeout, "")
	c.socket.AbortSoon() // the server would not answer the close either
	return errSilent
}

func (c *control) flush() error {
	return c.sessions.Flush(c.socket.Write, c.terms.Extensions.Has(protocol.ExtEndedAck))
}

func (c *control) sendHeartbeat() error {
	_, running := c.sessions.Live()
	return c.socket.Write(message.Heartbeat{ActiveSessions: running})
}

// report answers every ready, and tells of a verdict that has changed (WSC-12).
func (c *control) report() error {
	due := c.readies.Load()
	if due == 0 && c.reported == nil {
		return nil
	}
	ruling, ok := c.judge.toReport()
	if !ok {
		return nil
	}
	report := ruling.Report()
	report.RequireLocalConfirm, report.OSVersion = c.config().RequireLocalConfirm, osVersion()
	report.Lock = c.lockReport()
	if c.readies.Add(-due); due == 0 && !reflect.DeepEqual(&report, c.reported) {
		due = 1
	}
	if due > 0 && c.reported != nil { // the ends go first, or a report without their account has the server give another reason
		c.sessions.Enforce(ruling.Verdict)
		if err := c.flush(); err != nil {
			return err
		}
	}
	for range due {
		if err := c.socket.Write(report); err != nil {
			return err
		}
	}
	c.reported = &report
	if ruling.refusal != nil {
		c.enforce(ruling) // a ready can bring the report before the ruling's own turn
		_ = c.flush()     // the refusal stands either way
		return ruling.refusal
	}
	c.Started()
	// A refused start writes nothing, since it may be running as the wrong user.
	if err := c.state.Declare(ruling.declared); err != nil {
		c.Log.Warn("could not store the declaration", "error", err)
	}
	return nil
}
