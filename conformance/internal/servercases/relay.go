package servercases

import (
	"fmt"
	"strings"

	"bothy.example/terminal/conformance/internal/suite"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
	"bothy.example/terminal/reference/protocol/message"
)

// numbered returns the i-th message of a flood, with bytes that are no text.
func numbered(i, size int) string {
	return (fmt.Sprint(i, "\xff\x00") + strings.Repeat(string(rune('a'+i%26)), size))[:size]
}

// pour sends count messages on one socket while it reads them on the other.
func (r *run) pour(from, to *socket, count int, size func(i int) int) {
	r.together(2, func(side int) {
		for i := range count {
			if side == 0 {
				from.sendBytes(numbered(i, size(i)))
			} else {
				to.expectBytes(numbered(i, size(i)))
			}
		}
	})
}

// refuse has the host close a new pair's data connection at message 1, and returns the stream.
func (h *host) refuse(p *person, id protocol.ID, code protocol.CloseCode, reason string) *socket {
	stream, data := p.stream(id), h.data(id)
	stream.sendBytes("message 1")
	data.expectBytes("message 1")
	data.close(code, reason)
	return stream
}

// reattached returns a detached session for which an attach has been answered.
func (h *host) reattached(p *person) protocol.ID { return h.granted(p.attach(h.run(p).detach())) }

func relayCases() []suite.Case {
	cases := []suite.Case{
		live("relay/whole-and-in-order", "RLY-1", "2 MB each way at once, in messages from 0 to 65,535 bytes", func(r *run) {
			ends := r.newHost().run(r.owner)
			size := func(i int) int { return []int{1, 0, 17, 65535, 126, 4096, 29, 32768}[i%8] }
			sides := []*socket{ends.stream, ends.data}
			r.together(2, func(i int) { r.pour(sides[i], sides[1-i], 160, size) })
		}),
		live("relay/either-first", "RLY-2", "what either side sends before the other has come is queued", func(r *run) {
			h := r.newHost()
			dials := []func(protocol.ID) *socket{r.owner.stream, h.data}
			for i := range dials {
				id := h.opened(r.owner)
				early := dials[i](id)
				for n := range 3 {
					early.sendBytes(numbered(n, 20_000))
				}
				r.session(id) // so that they arrive first
				late := dials[1-i](id)
				for n := range 3 {
					late.expectBytes(numbered(n, 20_000))
				}
			}
		}),
		live("relay/counts", "RLY-7", "bytes_in and bytes_out add up over two attachments", func(r *run) {
			h := r.newHost()
			id := h.run(r.owner).detach()
			h.rejoin(r.owner, r.owner.attach(id)).detach()
			poll(r, "6 as bytes_in and 9 as bytes_out", func() (api.Session, bool) { s := r.session(id); return s, s.BytesIn == 6 && s.BytesOut == 9 })
		}),
		live("relay/not-logged", "RLY-7", "what is relayed, or refused, is neither printed nor audited", func(r *run) {
			const canary = "canary-of-a-stream"
			h := r.newHost()
			ends := h.run(r.owner)
			ends.stream.sendBytes(canary)
			ends.data.expectBytes(canary)
			ends.data.sendBytes(canary)
			ends.stream.expectBytes(canary)
			ends.stream.sendBytes(canary + strings.Repeat("x", protocol.MaxNoiseMessage))
			ends.data.expectClose(1000, "")
			r.owner.close(ends.id).ok()
			h.expectNoTrace(canary)
		}),
		live("relay/gone-before-started", "LIF-9", "a session whose device has gone by session.started is detached at once", func(r *run) {
			h := r.newHost()
			ends := h.meet(r.owner, h.opened(r.owner))
			ends.stream.drop()
			ends.data.expectClose(1000, "")
			r.expectState(ends.id, api.SessionOpening)
			h.control.send(message.SessionStarted{SessionID: ends.id})
			r.await(ends.id, api.SessionDetached)
		}),
		live("relay/replaced", "RLY-10 LIF-11", "a new session grant closes the old stream with 4103, and the new pair goes on", func(r *run) {
			h, phone := r.newHost(), r.owner.newDevice().via(far)
			old := h.run(r.owner)
			a := phone.stepUp().attach(old.id).ok()
			old.stream.expectClose(4103, "")
			old.data.expectClose(1000, "")
			h.rejoin(phone, a)
			equal(r, "device_id", phone.DeviceID, r.session(old.id).DeviceID)
		}),
		live("relay/replaced-closes-late", "RLY-16", "a replaced stream that goes after its successor has come changes nothing", func(r *run) {
			h := r.newHost()
			old := h.run(r.owner)
			for _, s := range []*socket{old.stream, old.data} {
				s.pause(true)
			}
			old.exchange() // after which they read no close
			ends := h.rejoin(r.owner, r.owner.stepUp().attach(old.id))
			old.stream.sendBytes("from the old stream")
			old.stream.close(4104, "")
			old.data.drop()
			r.session(old.id)
			ends.exchange()
			r.expectState(old.id, api.SessionActive)
		}),
		live("refusal/of-an-open", "RLY-9", "the host's code and detail reach the device, and the session ends", func(r *run) {
			h := r.newHost()
			for _, detail := range []protocol.CloseDetail{"token_expired", "token_replayed", "token_invalid", "session_user_mismatch"} {
				id := h.opened(r.owner)
				h.refuse(r.owner, id, detail.Code(), string(detail)).expectClose(detail.Code(), string(detail))
				r.awaitClosed(id, "open_failed", detail)
			}
		}),
		live("refusal/of-an-attach", "RLY-9", "after 4101 the session stays detached, and after 4104 it ends", func(r *run) {
			h := r.newHost()
			id := h.reattached(r.owner)
			h.refuse(r.owner, id, 4101, "token_expired").expectClose(4101, "token_expired")
			r.expectState(id, api.SessionDetached)
			h.refuse(r.owner, h.granted(r.owner.stepUp().attach(id)), 4104, "token_invalid").expectClose(4104, "token_invalid")
			r.awaitClosed(id, "open_failed", "token_invalid")
			r.rule("LIF-19")
			h.expectSessionClose(id, "open_failed")
		}),
		live("refusal/unknown-detail", "RLY-9", "a text that is no detail is not stored as one", func(r *run) {
			h := r.newHost()
			id := h.opened(r.owner)
			h.refuse(r.owner, id, 4104, "\x1b]0;the host's own text").expectClose(4104, "")
			detail := r.await(id, api.SessionClosed).CloseDetail
			r.require(detail.Valid(), "a close_detail from the table", shown(detail))
		}),
		live("refusal/second-open-token", "RLY-20", "token_invalid for an attach that overtook session.started is no end", func(r *run) {
			h := r.newHost()
			id := h.opened(r.owner)
			h.granted(r.owner.stepUp().attach(id))
			h.refuse(r.owner, id, 4104, "token_invalid").expectClose(4102, "")
			h.start(id)
			h.rejoin(r.owner, r.owner.stepUp().attach(id))
		}),
		live("refusal/host-fails", "RLY-21", "4000 from the host ends a first opening, and keeps a session that has started", func(r *run) {
			h := r.newHost()
			id := h.opened(r.owner)
			h.refuse(r.owner, id, 4000, "").expectClose(4100, "open_failed")
			r.awaitClosed(id, "open_failed", "pty_failed")
			id = h.reattached(r.owner)
			h.refuse(r.owner, id, 4000, "").expectClose(4000, "")
			r.expectState(id, api.SessionDetached)
		}),
		live("refusal/by-the-device", "RLY-14", "4104 from the device ends the session", func(r *run) {
			ends := r.newHost().run(r.owner)
			ends.stream.close(4104, "")
			ends.data.expectClose(4100, "")
			r.awaitClosed(ends.id, "open_failed", "handshake_failed")
		}),
	}
	oversized := strings.Repeat("x", protocol.MaxNoiseMessage+1)
	for _, c := range []struct {
		name, requirements, about string
		leave                     func(*socket)
		gets                      protocol.CloseCode
	}{
		{"closes", "RLY-8 LIF-9", "closes", func(s *socket) { s.close(1000, "") }, 0},
		{"goes-away", "RLY-8 LIF-9", "closes with 1001", func(s *socket) { s.close(1001, "") }, 0},
		{"is-lost", "RLY-8 LIF-9", "is cut off", (*socket).drop, 0},
		{"sends-text", "WSC-4 RLY-8", "sends text, and gets 4002", func(s *socket) { s.sendText(heartbeat) }, 4002},
		{"sends-too-much", "RLY-3 RLY-8", "sends 65,536 bytes, and gets 4002", func(s *socket) { s.sendBytes(oversized) }, 4002},
	} {
		for i, side := range []string{"device", "host"} {
			code := []protocol.CloseCode{1000, 4102}[i]
			about := fmt.Sprintf("the %s %s; the other side gets its last message and %d", side, c.about, code)
			cases = append(cases, live("leaving/"+side+"-"+c.name, c.requirements, about, func(r *run) {
				h := r.newHost()
				ends, bystander := h.run(r.owner), h.run(r.owner)
				sides := []*socket{ends.stream, ends.data}
				sides[i].sendBytes("last")
				if c.leave(sides[i]); c.gets != 0 {
					sides[i].expectClose(c.gets, "")
				}
				sides[1-i].expectBytes("last")
				sides[1-i].expectClose(code, "")
				r.rule("LIF-9")
				r.await(ends.id, api.SessionDetached)
				bystander.exchange()
			}))
		}
	}
	return cases
}

func endCases() []suite.Case {
	return []suite.Case{
		live("end/exit", "RLY-12 LIF-9", "an exit reaches the device as 4100, and the session has its code", func(r *run) {
			h := r.newHost()
			ends := h.run(r.owner)
			h.control.send(exited(ends.id, -7))
			equal(r, "exit_code", "-7", shown(r.awaitClosed(ends.id, "process_exited", "").ExitCode))
			ends.data.close(1000, "")
			ends.stream.expectClose(4100, "process_exited")
		}),
		live("end/by-the-host", "RLY-12", "an end that the host reports closes both sides, and keeps its detail", func(r *run) {
			h := r.newHost()
			ends := h.run(r.owner)
			h.control.send(message.SessionEnded{SessionID: ends.id, CloseReason: "host_policy_violation", CloseDetail: "shared_location"})
			ends.expectEnd("host_policy_violation")
			r.awaitClosed(ends.id, "host_policy_violation", "shared_location")
		}),
		live("end/by-a-person", "RLY-12 LIF-19 RLY-19", "a close by its person or by an owner reaches both sides and the host", func(r *run) {
			h, ann, _ := r.admitted()
			for closer, reason := range map[*person]protocol.CloseReason{ann: "client_closed", r.owner.via(far): "closed_by_owner"} {
				ends := h.run(ann)
				r.rule("RLY-12")
				closer.close(ends.id).ok()
				ends.expectEnd(reason)
				r.rule("LIF-19")
				h.expectSessionClose(ends.id, reason)
			}
		}),
		live("end/not-attached", "LIF-19", "the host hears of the end of a session that is opening or detached", func(r *run) {
			h := r.newHost()
			for _, id := range []protocol.ID{h.opened(r.owner), h.run(r.owner).detach()} {
				r.owner.close(id).ok()
				h.expectSessionClose(id, "client_closed")
			}
		}),
		live("end/is-final", "LIF-10", "the first reason stays, whatever is reported or asked for later", func(r *run) {
			h, ann, _ := r.admitted()
			id := h.run(ann).id
			r.owner.close(id).ok()
			ann.close(id).is("success", "409 invalid_state_transition")
			h.control.send(message.SessionStarted{SessionID: id})
			h.control.send(exited(id, 1))
			h.control.sync()
			h.disconnect()
			h.connect(id).setState(api.HostRetired).ok()
			s := r.session(id)
			equal(r, "the state, the reason and exit_code", "closed closed_by_owner null", fmt.Sprint(s.State, " ", s.CloseReason, " ", shown(s.ExitCode)))
		}),
		live("end/output-after-the-exit", "RLY-15", "output that session.ended has overtaken still reaches the device", func(r *run) {
			h := r.newHost()
			ends := h.run(r.owner)
			h.control.send(exited(ends.id, 0))
			r.awaitClosed(ends.id, "process_exited", "")
			r.pour(ends.data, ends.stream, 50, func(int) int { return 20_000 })
			ends.data.sendBytes("exit")
			ends.data.close(1000, "")
			ends.stream.expectBytes("exit")
			ends.stream.expectClose(4100, "process_exited")
		}),
		live("end/revoked-while-draining", "RLY-15 AUZ-19", "a host gains nothing by reporting an exit that did not happen", func(r *run) {
			h, ann, grant := r.admitted()
			ends := h.run(ann)
			h.control.send(exited(ends.id, 0))
			r.awaitClosed(ends.id, "process_exited", "")
			r.owner.revoke(grant).ok()
			ends.expectEnd("process_exited")
		}),
	}
}
