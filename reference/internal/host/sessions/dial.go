package sessions

import (
	"context"
	"time"

	"bothy.example/terminal/reference/internal/host/link"
	"bothy.example/terminal/reference/protocol/message"
)

// login makes the data connection. For a device that resumes it dials again after a failure, until
// the session has a later session.open, since the device would otherwise wait out its patience.
func (s *session) login(c *connection, m *message.SessionOpen) (socket *link.Socket, terms link.Terms, err error) {
	timeout, again := s.nextDial(c, 0)
	for began := time.Now(); ; {
		dialled := time.Now()
		ctx, cancel := context.WithTimeout(c.ctx, timeout)
		socket, terms, err = s.table.Client.Login(ctx, message.Data, m.DataPath, func(i message.Identify) message.Message {
			return message.DataIdentify{Identify: i, SessionID: s.id}
		})
		if cancel(); err == nil || !again || time.Since(began) >= link.DialTimeout {
			return socket, terms, err
		}
		failedAfter := time.Since(dialled)
		time.Sleep(s.table.Hurry/4 - failedAfter)
		if timeout, again = s.nextDial(c, failedAfter); !again {
			return nil, terms, err
		}
	}
}

// nextDial returns the time for a dial, and whether it is one for a device that waits. The time doubles with
// each that ran out, also across attaches, so that a link which has become slow still gets through.
func (s *session) nextDial(c *connection, failedAfter time.Duration) (timeout time.Duration, hurried bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.slowDial = max(s.slowDial, failedAfter)
	if !s.state.Running() || !s.stream.Awaited() || s.latest != c.number || c.ctx.Err() != nil {
		return link.DialTimeout, false
	}
	return max(s.table.Hurry, 2*s.table.latestTerms().Took, 2*s.slowDial), true
}
