package peer

import (
	"fmt"
	"net/http"
	"slices"

	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/message"
)

// A Control is a host's control connection. It answers heartbeats by itself.
// Its fields are read and changed under the script's lock.
type Control struct {
	*Conn
	// Received holds what the host has sent and no step has taken yet.
	Received []message.Message
	// Acks counts the heartbeats that were answered, and Active is the number in the latest.
	Acks, Active int
	// Mute leaves heartbeats unanswered, as a dead network does.
	Mute bool
	// NextKeys, if set, goes out with the next heartbeat_ack.
	NextKeys *protocol.JWKS

	// Offer holds the values of the upgrade's header Bothy-Extensions.
	Offer []string
	// Identify and Report are from [HostServer.Login].
	Identify *message.ControlIdentify
	Report   *message.Report

	h       *HostServer
	inForce protocol.Extensions
}

func (h *HostServer) control(w http.ResponseWriter, r *http.Request) {
	c := &Control{Conn: upgrade(h.s, "control", w, r), Offer: r.Header.Values(protocol.ExtensionsHeader), h: h}
	h.s.Update(func() { h.controls = append(h.controls, c) })
	c.read(c.receive)
}

func (c *Control) receive(r received) bool {
	if r.binary {
		c.s.Fail("WSC-4", "only text on the control channel", "%s", r)
	}
	m := c.decode(message.Control, protocol.Host, r.data, Read(c.s, func() protocol.Extensions { return c.inForce }))
	if _, reserved := m.(*message.Reserved); reserved { // WSC-33
		return true
	}
	heartbeat, ok := m.(*message.Heartbeat)
	if !ok {
		c.s.Update(func() { c.Received = append(c.Received, m) })
		return true
	}
	if Read(c.s, func() bool { return c.Mute }) {
		return true
	}
	ack := message.HeartbeatAck{ServerTime: c.h.Now()}
	c.s.Update(func() { ack.JWKS = c.NextKeys })
	c.Send(ack)
	c.s.Update(func() {
		c.Acks, c.Active = c.Acks+1, heartbeat.ActiveSessions
		if c.NextKeys == ack.JWKS {
			c.NextKeys = nil
		}
	})
	return true
}

// Dialled reports whether a control connection waits to be accepted. It is for use inside [Script.Wait].
func (h *HostServer) Dialled() bool { return len(h.controls) > 0 }

// Accept waits for the host's next control connection, and sends nothing on it.
func (h *HostServer) Accept(requirement string) *Control {
	h.s.Wait(requirement, "a control connection", h.Dialled)
	h.s.Update(func() { h.Control, h.controls = h.controls[0], h.controls[1:] })
	return h.Control
}

// Login accepts the host's next control connection, and takes it to its first report.
func (h *HostServer) Login() *Control {
	c := h.Accept("WSC-25")
	hello := h.Hello()
	h.s.Update(func() { c.inForce = hello.Extensions })
	c.Send(hello)
	c.ExpectIdentify(hello)
	c.Report = c.Ask()
	return c
}

// ExpectIdentify reads and checks the answer to hello.
func (c *Control) ExpectIdentify(hello message.Hello) {
	c.Identify = Take[*message.ControlIdentify](c, "WSC-4", "identify", nil)
	c.h.checkIdentify(c.Identify.Identify, hello)
}

// Ask sends ready and returns the report. The host has then read all that was sent before.
func (c *Control) Ask() *message.Report {
	c.s.Update(func() {
		c.Received = slices.DeleteFunc(c.Received, func(m message.Message) bool { return m.Op() == "report" })
	})
	c.Send(message.Ready{HostID: c.h.HostID, State: "active", LLMCredentials: c.h.LLMCredentials})
	report := Take[*message.Report](c, "WSC-12", "a report", nil)
	if err := report.Validate(); err != nil {
		c.s.Fail("WSC-12", "a report with all eleven checks, and names and codes that match their patterns", "%v", err)
	}
	return report
}

// Take waits for a message of the type M for which match, if given, holds, and removes it from Received.
func Take[M message.Message](c *Control, requirement, expected string, match func(M) bool) (found M) {
	at := -1
	c.s.Wait(requirement, expected, func() bool {
		at = slices.IndexFunc(c.Received, func(m message.Message) bool {
			candidate, ok := m.(M)
			return ok && (match == nil || match(candidate))
		})
		if at >= 0 {
			found = c.Received[at].(M)
			c.Received = slices.Delete(c.Received, at, at+1)
		}
		return at >= 0 || c.Closed()
	})
	if at < 0 {
		c.s.Fail(requirement, expected, "close %s of the control connection", c.closing)
	}
	return found
}

// ExpectStarted waits for the session.started of a session.
func (c *Control) ExpectStarted(session protocol.ID) {
	m := Take(c, "WSC-21", "session.started", about(session))
	if _, ok := m.(*message.SessionStarted); !ok {
		c.s.Fail("WSC-21", "session.started", "%s", Encode(m))
	}
}

func about(session protocol.ID) func(message.Message) bool {
	return func(m message.Message) bool {
		started, isStart := m.(*message.SessionStarted)
		ended, isEnd := m.(*message.SessionEnded)
		return isStart && started.SessionID == session || isEnd && ended.SessionID == session
	}
}

// ExpectEnded waits for the session.ended of a session. The detail may be empty.
func (c *Control) ExpectEnded(requirement string, session protocol.ID, reason protocol.CloseReason, detail protocol.CloseDetail) *message.SessionEnded {
	expected := fmt.Sprintf("session.ended with %s %s", reason, detail)
	m := Take(c, requirement, expected, about(session))
	ended, ok := m.(*message.SessionEnded)
	if !ok || ended.CloseReason != reason || ended.CloseDetail != detail {
		c.s.Fail(requirement, expected, "%s", Encode(m))
	}
	return ended
}

// ExpectNoNews fails if the host has reported a start or an end of the session that no step has taken.
func (c *Control) ExpectNoNews(requirement string, session protocol.ID) {
	c.expectNone(requirement, "no session.started or session.ended", about(session))
}

// ExpectNoStart is ExpectNoNews, but allows an end.
func (c *Control) ExpectNoStart(requirement string, session protocol.ID) {
	c.expectNone(requirement, "no session.started", func(m message.Message) bool { return about(session)(m) && m.Op() == "session.started" })
}

func (c *Control) expectNone(requirement, expected string, match func(message.Message) bool) {
	c.Ask()
	received := Read(c.s, func() []message.Message { return slices.Clone(c.Received) })
	if at := slices.IndexFunc(received, match); at >= 0 {
		c.s.Fail(requirement, expected, "%s", Encode(received[at]))
	}
}
