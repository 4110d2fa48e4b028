package servercases

import (
	"slices"
	"strings"

	"bothy.example/terminal/conformance/internal/suite"
	"bothy.example/terminal/conformance/peer"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
	"bothy.example/terminal/reference/protocol/message"
)

const heartbeat = `{"op":"heartbeat","d":{"active_sessions":0}}`

// spoiled returns texts that each differ from a right message, which has the integer member, by one fault.
func spoiled(right, member string) []string {
	at := strings.Index(right, `"`+member+`":`)
	before, after := right[:at], right[at+len(member)+4:] // the value is one digit
	with := func(text string) string { return before + strings.ReplaceAll(text, "M", `"`+member+`"`) + after }
	return []string{
		"", "null", right[:len(right)-1], right + "{}", "\ufeff" + right, `{"more":1,` + right[1:], strings.Replace(right, `"op":"`, `"op":"un`, 1),
		with(`M:1,"more":1`), with(`M:1,M:1`), with(`M:null`), with(`M:"1"`), with(`M:1.0`), strings.Replace(before+after, `{,`, `{`, 1),
		with(`M:` + strings.Repeat("[", 100_000)), right + strings.Repeat(" ", protocol.MaxJSON+1-len(right)),
	}
}

func messageCases() []suite.Case {
	return []suite.Case{
		live("message/on-control", "WSC-3", "each fault in a message closes the control connection with 4002", func(r *run) {
			h := r.createHost().activate()
			for _, text := range append(spoiled(heartbeat, "active_sessions"), peer.Encode(message.Ready{HostID: h.id, State: "active", LLMCredentials: "none"})) {
				s := h.login(far)
				next[message.Ready](s)
				s.sendText(text)
				s.expectRefusal(4002)
			}
		}),
		live("message/as-identify", "WSC-3 WSC-7", "each fault in an identify closes any channel with 4002", func(r *run) {
			id := message.Identify{ProtocolVersion: 1, HostID: protocol.NewID(), Proof: "a.b.c", HostVersion: "1.0.0"}
			for i, m := range []message.Message{
				message.ControlIdentify{Identify: id}, message.DataIdentify{Identify: id, SessionID: protocol.NewID()},
				message.StreamIdentify{ProtocolVersion: 1, DeviceID: protocol.NewID()},
			} {
				for _, text := range spoiled(peer.Encode(m), "protocol_version") {
					s := r.greeted(channels[i])
					s.sendText(text)
					s.expectRefusal(4002)
				}
			}
		}),
		live("message/before-identify", "WSC-4", "a binary message or another op in place of identify gets 4002", func(r *run) {
			for _, channel := range channels {
				binary, text := r.greeted(channel), r.greeted(channel)
				binary.sendBytes("{}")
				text.sendText(heartbeat)
				binary.expectRefusal(4002)
				text.expectRefusal(4002)
			}
		}),
		live("message/binary-on-control", "WSC-4", "a right message in a binary frame gets 4002", func(r *run) {
			h := r.newHost()
			h.control.sendBytes(heartbeat)
			h.control.expectRefusal(4002)
		}),
		live("message/longest", "WSC-2", "a message of 1 MiB, with its members in another order, is read", func(r *run) {
			const reordered = ` { "d": {"active_sessions": 0}, "op": "heartbeat" }`
			h := r.newHost()
			h.control.sendText(reordered + strings.Repeat(" ", protocol.MaxJSON-len(reordered)))
			next[message.HeartbeatAck](h.control)
		}),
	}
}

func controlCases() []suite.Case {
	return []suite.Case{
		live("control/connected-by-report", "WSC-13 WSC-14 AUZ-11", "a host counts as connected only from a valid report on this connection", func(r *run) {
			h := r.newHost()
			h.disconnect()
			h.control = h.login(far)
			next[message.Ready](h.control)
			for _, spoil := range []func(*message.Report){
				func(m *message.Report) { m.Doctor = m.Doctor[1:] },
				func(m *message.Report) { m.Doctor[10] = m.Doctor[9] },
				func(m *message.Report) { m.Doctor[0].Code = "Not a code" },
				func(m *message.Report) { m.Profiles = []message.Profile{{Name: "Shell", Kind: "shell"}} },
				func(m *message.Report) { m.Profiles = []message.Profile{{Name: "shell", Kind: "robot"}} },
				func(m *message.Report) { m.SessionUsers = []message.SessionUser{{OSUser: "-one"}} },
			} {
				report := h.report
				report.Doctor = slices.Clone(report.Doctor)
				spoil(&report)
				equal(r, "connected", false, h.view().Connected)
				h.expectError(report, "validation_failed")
			}
			r.owner.open(h).is("409 host_unavailable")
			h.sendReport()
			r.owner.open(h).ok()
		}),
		live("control/unknown-code", "WSC-13", "a report may have a code that the server does not know, and a check twice", func(r *run) {
			h := r.createHost().activate()
			h.report.Doctor = append(h.report.Doctor, message.Finding{Check: "hd6_llm_login", OK: true, Code: "a_code_of_the_future", SessionUser: "one"})
			h.connect()
		}),
		live("control/refused-report", "WSC-14", "a report that is refused changes nothing", func(r *run) {
			h := r.newHost()
			ends, report := h.run(r.owner), h.report
			report.Doctor, report.Profiles, report.SessionUsers = report.Doctor[1:], nil, nil
			h.expectError(report, "validation_failed")
			ends.exchange()
			h.opened(r.owner)
		}),
		live("control/refused-end", "WSC-14", "an end with a reason or a detail that is not allowed changes nothing", func(r *run) {
			h := r.newHost()
			ends := h.run(r.owner)
			for _, m := range []message.SessionEnded{
				{CloseReason: "bored"}, {CloseReason: "open_failed"}, {CloseReason: "open_failed", CloseDetail: "bored"}, {CloseReason: "idle_timeout", CloseDetail: "pty_failed"},
			} {
				m.SessionID = ends.id
				h.expectError(m, "validation_failed")
			}
			ends.exchange()
			r.expectState(ends.id, api.SessionActive)
		}),
		live("control/foreign-session", "WSC-14", "a host can neither start nor end a session that is not its own", func(r *run) {
			h, other := r.newHost(), r.newHost()
			foreign := other.opened(r.owner)
			for _, id := range []protocol.ID{foreign, protocol.NewID()} {
				h.expectError(message.SessionStarted{SessionID: id}, "not_found")
				h.expectError(exited(id, 0), "not_found")
			}
			r.expectState(foreign, api.SessionOpening)
		}),
		live("control/ready-again", "WSC-11 RLY-19", "a new declaration brings a new ready", func(r *run) {
			h := r.newHost()
			h.declare("personal", r.owner).ok()
			equal(r, "llm_credentials", "personal", next[message.Ready](h.control).LLMCredentials)
			h.declare("none", nil).ok()
			equal(r, "llm_credentials", "none", next[message.Ready](h.control).LLMCredentials)
		}),
		live("control/new-keys", "WSC-17", "after a rotation, a heartbeat_ack has the new keys", func(r *run) {
			h := r.newHost()
			r.Do("rotate_keys", nil)
			poll(r, "a heartbeat_ack with a new key", func() (message.HeartbeatAck, bool) {
				ack := h.control.sync()
				return ack, ack.JWKS != nil && slices.ContainsFunc(ack.JWKS.Keys, func(k protocol.TokenKey) bool { return !slices.Contains(h.hello.JWKS.Keys, k) })
			})
		}),
		live("control/one-open-each", "WSC-19", "a session whose program ends at once is announced once", func(r *run) {
			h := r.newHost()
			for range 8 {
				ends := h.meet(r.owner, h.opened(r.owner))
				h.control.send(message.SessionStarted{SessionID: ends.id})
				h.control.send(exited(ends.id, 0))
				r.await(ends.id, api.SessionClosed)
			}
			none[message.SessionOpen](h.control, "one session.open for each session grant", nil)
		}),
		live("control/another-service", "WSC-33", "the member computer and the ops computer.* pass without effect", func(r *run) {
			h := r.newHost()
			ends := h.run(r.owner)
			const canary = "canary-of-another-service"
			object := `{"helper":"` + canary + `","enabled":false,"permissions":{"capture":null}}`
			h.control.sendText(strings.Replace(peer.Encode(h.report), `"d":{`, `"d":{"computer":`+object+`,`, 1))
			for _, op := range []string{"started", "state", "ended"} {
				h.control.sendText(`{"op":"computer.` + op + `","d":{"session_id":"` + ends.id.String() + `","more":` + object + `}}`)
			}
			h.control.send(message.Heartbeat{})
			next[message.HeartbeatAck](h.control)
			ends.exchange()
			r.expectState(ends.id, api.SessionActive)
			h.expectNoTrace(canary)
			h.control.sendText(`{"op":"computer.other","d":{}}`)
			h.control.expectRefusal(4002)
			h.connect().control.sendText(`{"op":"computer.state","d":{"more":"` + strings.Repeat("x", protocol.MaxJSON) + `"}}`)
			h.control.expectClose(4002, "")
			early := r.greeted(message.Control)
			early.sendText(`{"op":"computer.state","d":{}}`)
			early.expectRefusal(4002)
		}),
	}
}

func returnCases() []suite.Case {
	return []suite.Case{
		live("return/unlisted", "WSC-26", "a login ends the active and detached sessions that it does not list, and no others", func(r *run) {
			h, bystander := r.newHost(), r.newHost().run(r.owner)
			kept, lost, detached, waiting := h.run(r.owner), h.run(r.owner), h.run(r.owner).detach(), h.opened(r.owner)
			h.disconnect()
			kept.exchange()
			h.connect(kept.id)
			r.awaitClosed(lost.id, "host_restarted", "")
			r.awaitClosed(detached, "host_restarted", "")
			lost.expectEnd("host_restarted")
			r.expectState(waiting, api.SessionOpening)
			kept.exchange()
			bystander.exchange()
		}),
		live("return/listed-opening", "WSC-26", "a listed session that is opening counts as started", func(r *run) {
			h := r.newHost()
			ends := h.meet(r.owner, h.opened(r.owner))
			h.disconnect()
			h.connect(ends.id)
			r.await(ends.id, api.SessionActive)
		}),
		live("return/closed-meanwhile", "WSC-27 LIF-19", "a listed session that is closed, unknown or another host's gets session.close", func(r *run) {
			h, foreign, unknown := r.newHost(), r.newHost().run(r.owner), protocol.NewID()
			kept, closed := h.run(r.owner).detach(), h.run(r.owner).detach()
			h.disconnect()
			r.owner.close(closed).ok()
			h.control = h.login(far, kept, closed, foreign.id, unknown)
			next[message.Ready](h.control)
			h.expectSessionClose(closed, "client_closed")
			h.expectSessionClose(foreign.id, "access_revoked")
			h.expectSessionClose(unknown, "access_revoked")
			none[message.SessionClose](h.control, "no session.close for a session that lives", nil)
			foreign.exchange()
		}),
		live("return/started-late", "WSC-32", "session.started for a closed session gets session.close", func(r *run) {
			h := r.newHost()
			id := h.opened(r.owner)
			h.disconnect()
			r.owner.close(id).ok()
			h.connect().control.send(message.SessionStarted{SessionID: id})
			h.expectSessionClose(id, "client_closed")
		}),
		live("return/duplicate", "WSC-28 LIF-1 RLY-19", "two connections that answer get 4112, and the host is disabled until it is paired anew", func(r *run) {
			h := r.newHost()
			ends := h.run(r.owner)
			h.login(near, ends.id).expectRefusal(4112)
			h.control.expectClose(4112, "")
			ends.expectEnd("host_disabled")
			view := h.view()
			equal(r, "the state and its reason", "disabled duplicate_connection", string(view.State)+" "+view.DisabledReason)
			r.rule("LIF-1")
			h.setState(api.HostActive).is("409 invalid_state_transition")
			h.rekey().activate().connect().run(r.owner)
		}),
		live("return/redial", "WSC-28", "a host that closes before it dials is no duplicate, however little before", func(r *run) {
			h := r.newHost()
			for i := range 6 {
				h.control.drop()
				h.login(node(i % 2)).drop() // a login that it gives up on
				poll(r, "ready after a new login", func() (*peer.Closing, bool) {
					h.control = h.login(far)
					m := h.control.take("ready", first)
					r.require(m != nil || h.control.closing.Code != 4112, "no 4112", "close 4112")
					return peer.Read(r.Script, func() *peer.Closing { return h.control.closing }), m != nil
				})
			}
			equal(r, "the state", api.HostActive, h.view().State)
		}),
	}
}
