package servercases

import (
	"time"

	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
	"bothy.example/terminal/reference/protocol/message"
)

// ordered reads the session.open for the session grant in a.
func (h *host) ordered(a *answer) (api.SessionGrant, message.SessionOpen) {
	grant := body[api.SessionGrant](a)
	defer h.r.rule(h.r.Rule)
	defer h.r.took(time.Now())
	h.r.rule("WSC-19")
	return grant, find(h.control, func(m message.SessionOpen) bool { return m.SessionID == grant.Session.ID })
}

// granted is ordered for a case that needs only the session's ID.
func (h *host) granted(a *answer) protocol.ID {
	grant, _ := h.ordered(a)
	return grant.Session.ID
}

// opened has p step up and open a session.
func (h *host) opened(p *person) protocol.ID { return h.granted(p.stepUp().open(h)) }

func (h *host) expectSessionClose(id protocol.ID, reason protocol.CloseReason) {
	order := find(h.control, func(m message.SessionClose) bool { return m.SessionID == id })
	equal(h.r, "the close_reason of session.close", reason, order.CloseReason)
}

func exited(id protocol.ID, code int32) message.SessionEnded {
	return message.SessionEnded{SessionID: id, CloseReason: "process_exited", ExitCode: &code}
}

// A pair is both ends of one session grant.
type pair struct {
	id           protocol.ID
	stream, data *socket
}

// meet brings the ends together, up to where a host would wait for start.
func (h *host) meet(p *person, id protocol.ID) pair {
	ends := pair{id, p.stream(id), h.data(id)}
	ends.exchange()
	return ends
}

// exchange passes one message each way.
func (p pair) exchange() {
	defer p.stream.r.took(time.Now())
	p.stream.sendBytes("in")
	p.data.expectBytes("in")
	p.data.sendBytes("out")
	p.stream.expectBytes("out")
}

// started reports the PTY of a pair that has met.
func (h *host) started(ends pair) pair {
	h.control.send(message.SessionStarted{SessionID: ends.id})
	h.control.sync()
	h.r.await(ends.id, api.SessionActive)
	return ends
}

// run opens a session and makes it active.
func (h *host) run(p *person) pair { return h.started(h.meet(p, h.opened(p))) }

// rejoin takes an attach that has been answered with a to its first frame.
func (h *host) rejoin(p *person, a *answer) pair {
	ends := h.meet(p, h.granted(a))
	ends.exchange()
	h.r.await(ends.id, api.SessionActive)
	return ends
}

// detach has the device leave.
func (p pair) detach() protocol.ID {
	p.stream.close(1000, "")
	p.data.expectClose(1000, "")
	return p.stream.r.await(p.id, api.SessionDetached).ID
}

// expectEnd fails unless both sides are told of an end, and the session has that reason.
func (p pair) expectEnd(reason protocol.CloseReason) {
	p.stream.expectClose(4100, string(reason))
	p.data.expectClose(4100, string(reason))
	equal(p.stream.r, "close_reason", reason, p.stream.r.await(p.id, api.SessionClosed).CloseReason)
}

func (r *run) session(id protocol.ID) api.Session {
	return body[api.Session](r.owner.call("GET /terminal/sessions/{}", nil, id))
}

func (r *run) expectState(id protocol.ID, state api.SessionState) {
	equal(r, "the session's state", state, r.session(id).State)
}

// await waits until a session is in a state. One that is closed can reach no other.
func (r *run) await(id protocol.ID, state api.SessionState) api.Session {
	expected := "a session that is " + string(state)
	return poll(r, expected, func() (api.Session, bool) {
		s := r.session(id)
		r.require(s.State == state || s.State != api.SessionClosed, expected, shown(s))
		return s, s.State == state
	})
}

func (r *run) awaitClosed(id protocol.ID, reason protocol.CloseReason, detail protocol.CloseDetail) api.Session {
	s := r.await(id, api.SessionClosed)
	equal(r, "close_reason", reason, s.CloseReason)
	equal(r, "close_detail", detail, s.CloseDetail)
	return s
}
