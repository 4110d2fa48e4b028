package sessions

import (
	"slices"

	"bothy.example/terminal/reference/internal/host/layout"
	"bothy.example/terminal/reference/internal/host/lifecycle"
	"bothy.example/terminal/reference/internal/host/local"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/message"
)

// report puts a start or an end into the outbox. It needs s.mu.
func (s *session) report(effects lifecycle.Effects) {
	switch end := s.state.End; {
	case effects.ReportStarted:
		s.table.post(message.SessionStarted{SessionID: s.id})
	case effects.ReportEnded:
		ended := message.SessionEnded{SessionID: s.id, CloseReason: end.Reason, CloseDetail: end.Detail}
		if end.Reason == protocol.ReasonProcessExited {
			ended.ExitCode = &end.ExitCode
		}
		s.table.post(ended)
	default:
		return
	}
	if effects.SendExit == 0 { // else the exit frame goes first
		s.table.announce()
	}
}

// Live returns the live_sessions of a login (WSC-25), and how many of them have a PTY.
func (t *Table) Live() (listed []protocol.ID, running int) {
	listed = []protocol.ID{}
	t.each(func(s *session) {
		if s.state.Listed() {
			listed = append(listed, s.id)
		}
		if s.state.Running() {
			running++
		}
	})
	return listed, running
}

// News signals that Flush has something to send.
func (t *Table) News() <-chan struct{} { return t.news }

func (t *Table) announce() {
	select {
	case t.news <- struct{}{}:
	default:
	}
}

func (t *Table) post(m message.Message) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.outbox = append(t.outbox, m)
}

// Flush sends the starts and ends that the server has yet to hear of. What
// cannot be sent stays for the next control connection. One goroutine calls it.
// If the server acknowledges ends, one counts as reported only then (END-2).
func (t *Table) Flush(send func(message.Message) error, acknowledges bool) error {
	t.mu.Lock()
	due := t.outbox
	t.mu.Unlock()
	for _, m := range due {
		ended, isEnd := m.(message.SessionEnded)
		t.mu.Lock()
		waits := isEnd && acknowledges && len(t.unacked) < maxRemembered
		if waits { // before it is sent, or the answer could come first
			t.outbox, t.unacked = t.outbox[1:], append(t.unacked, ended)
		}
		t.mu.Unlock()
		if err := send(m); err != nil {
			return err
		}
		if waits {
			continue
		}
		t.mu.Lock()
		t.outbox = t.outbox[1:]
		t.mu.Unlock()
		if isEnd {
			t.deliver(ended.SessionID, lifecycle.Reported)
		}
	}
	return nil
}

// Acknowledged takes a session.ended_ack.
func (t *Table) Acknowledged(id protocol.ID) {
	t.mu.Lock()
	before := len(t.unacked)
	t.unacked = slices.DeleteFunc(t.unacked, func(m message.SessionEnded) bool { return m.SessionID == id })
	awaited := len(t.unacked) < before
	t.mu.Unlock()
	if awaited {
		t.deliver(id, lifecycle.Reported)
	}
}

// Resend has the next Flush send the ends that a lost control connection has not acknowledged.
func (t *Table) Resend() {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, ended := range t.unacked {
		t.outbox = append(t.outbox, ended)
	}
	t.unacked = nil
}

// Status lists the sessions that have a program, for the operator.
func (t *Table) Status() (status local.Status) {
	if t.Store != nil {
		status.Format = layout.ParkedFormat
	}
	t.each(func(s *session) {
		if s.hasPTY() {
			status.Sessions = append(status.Sessions, local.Session{ID: s.id, SessionUser: s.opener.Osu, Attached: s.state.Conn != 0})
		}
	})
	return status
}
