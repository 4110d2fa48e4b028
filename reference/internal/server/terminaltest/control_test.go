package terminaltest

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/gorilla/websocket"

	"bothy.example/terminal/internal/must"
	"bothy.example/terminal/internal/testkit"
	"bothy.example/terminal/reference/internal/server/config"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
	"bothy.example/terminal/reference/protocol/message"
	"bothy.example/terminal/reference/protocol/token"
)

var paths = map[message.Channel]string{
	message.Control: api.ControlPath, message.Data: api.DataPath(protocol.NewID()), message.Stream: api.StreamPath(protocol.NewID()),
}

// WSC-1, WSC-5
func TestTheUpgrade(t *testing.T) {
	w := oneNode(t)
	dialer := websocket.Dialer{NetDialContext: w.near.dial, EnableCompression: true, Subprotocols: []string{"chat"}}
	for _, path := range paths {
		ws, answer, err := dialer.Dial("ws://localhost:8420"+path, http.Header{"Origin": {publicURL}})
		check(t, err)
		ws.Close()
		equal(t, "what was agreed", answer.Header.Get("Sec-WebSocket-Protocol")+answer.Header.Get("Sec-WebSocket-Extensions"), "")
		refused(t, w.owner.do("GET "+strings.TrimPrefix(path, api.Prefix), nil), "400 malformed_request")
	}
	for _, origin := range []string{"http://localhost:8421", "null"} {
		_, answer, _ := dialer.Dial("ws://localhost:8420"+paths[message.Stream], http.Header{"Origin": {origin}})
		equal(t, "status", answer.StatusCode, http.StatusForbidden)
	}
}

// WSC-3, WSC-4
func TestUndecodableMessages(t *testing.T) {
	w := oneNode(t)
	h := w.newHost()
	bystander, other := h.run(w.owner), w.newHost()
	other.control.drop()
	bad := []string{
		``, `null`, `{"op":"heartbeat"}`, `{"op":"ready","d":{}}`, `{"op":"heartbeat","d":null}`,
		`{"op":"heartbeat","d":{"active_sessions":0,"more":1}}`, `{"op":"heartbeat","d":{"active_sessions":0,"active_sessions":0}}`,
		`{"op":"heartbeat","d":{"active_sessions":0}}{}`, `{"op":"heartbeat","d":` + strings.Repeat("[", 100000),
		`{"op":"heartbeat","d":{"active_sessions":0}}` + strings.Repeat(" ", protocol.MaxJSON),
	}
	for channel, path := range paths {
		for _, text := range append(bad, `{"op":"heartbeat","d":{"active_sessions":0}}`) {
			s := w.dial(w.near, channel, path)
			s.take()
			s.sendText(text)
			s.wantClose(4002, "")
		}
		s := w.dial(w.near, channel, path)
		s.take()
		s.sendBytes("{}")
		s.wantClose(4002, "")
	}
	for _, text := range bad {
		other.awaitGone()
		other.connect().control.sendText(text)
		other.control.wantClose(4002, "")
	}
	longest := `{"op":"heartbeat","d":{"active_sessions":0}}`
	h.control.sendText(longest + strings.Repeat(" ", protocol.MaxJSON-len(longest)))
	next[message.HeartbeatAck](h.control)
	bystander.exchange()
}

// WSC-7, WSC-9
func TestASilentClient(t *testing.T) {
	w := oneNode(t, terminal(func(l *limits) { l.HostAuthTimeout = 100 * time.Millisecond }))
	for channel, code := range map[message.Channel]protocol.CloseCode{message.Control: 4113, message.Data: 4113, message.Stream: 4004} {
		w.dial(w.near, channel, paths[channel]).skip().wantClose(code, "")
	}
}

// WSC-8, WSC-9, TOK-12
func TestHostLoginRefusals(t *testing.T) {
	each(t, func(w *world) {
		h, other := w.newHost(), w.newHost()
		stale := h.identify(w.dial(w.near, message.Control, api.ControlPath))
		try := func(code protocol.CloseCode, spoil func(*message.Identify)) {
			w.Helper()
			s := w.dial(w.near, message.Control, api.ControlPath)
			id := h.identify(s)
			spoil(&id)
			s.send(message.ControlIdentify{Identify: id})
			s.wantClose(code, "")
		}
		proof := func(signer *host, late time.Duration) func(*message.Identify) {
			return func(m *message.Identify) {
				m.Proof = must.Get(token.SignHostProof(signer.AuthKey(), h.id, h.hello.Challenge, time.Now().Add(-late)))
			}
		}
		try(4114, func(m *message.Identify) { m.ProtocolVersion = 0 })
		try(4002, func(m *message.Identify) { m.HostVersion = "latest" })
		try(4110, func(m *message.Identify) { m.HostID = protocol.NewID() })
		try(4110, proof(other, 0))
		try(4113, proof(h, 10*time.Minute))
		try(4113, func(m *message.Identify) { m.Proof = stale.Proof })
		h.control.settled()

		own, foreign := h.wantOpen(w.owner.open(h.id)), other.wantOpen(w.owner.stepUp().open(other.id))
		h.data(protocol.NewID()).wantClose(4100, "not_found")
		h.data(foreign).wantClose(4100, "not_found")
		s := w.dial(w.near, message.Data, api.DataPath(own))
		s.send(message.DataIdentify{Identify: h.identify(s), SessionID: foreign})
		s.wantClose(4100, "not_found")
		must.Get(w.owner.CloseSession(w.Context(), own, "done"))
		h.data(own).wantClose(4100, "client_closed")

		check(w, h.setState("disabled"))
		try(4111, proof(h, 0))
		try(4113, func(m *message.Identify) { m.Proof = stale.Proof })
		equal(w, "denials", len(w.audited("host.connect", "denied", h.id)), 5)
	})
}

// WSC-10
func TestOnlyFailedLoginsCountAgainstAnAddress(t *testing.T) {
	const perMinute = 3
	w := oneNode(t, func(c *config.Config) { c.Limits.PerAddress = perMinute })
	for range 2 * perMinute {
		w.newHost()
	}
	good, disabled, stranger := w.createHost().pair(), w.newHost(), w.createHost()
	check(t, disabled.setState("disabled"))
	for range perMinute {
		stranger.login(w.near).wantClose(4110, "")
	}
	s := stranger.login(w.near)
	s.wantClose(4008, "")
	equal(t, "the reason names a wait", strings.Contains(s.end.Error(), "retry_after="), true)
	good.connect() // from the same address
	disabled.login(w.near).wantClose(4111, "")
}

// WSC-11, WSC-13, WSC-14
func TestReportsAndErrors(t *testing.T) {
	each(t, func(w *world) {
		h, other := w.createHost().pair(), w.newHost()
		must.Get(h.confirm(h.confirmation()))
		h.control = h.login(w.far)
		equal(w, "ready", next[message.Ready](h.control), message.Ready{HostID: h.id, State: "active", LLMCredentials: "none"})
		wantError := func(m message.Message, code string) {
			w.Helper()
			h.control.send(m)
			e := next[message.Error](h.control)
			equal(w, "error", e.FailedOp+" "+e.Code, m.Op()+" "+code)
		}
		short := h.Report
		short.Doctor = short.Doctor[1:]
		wantError(short, "validation_failed")
		refused(w, errOf(w.owner.open(h.id)), "409 host_unavailable")
		h.Report.Doctor[0].Code, h.Report.OSVersion = "a_code_of_the_future", "nul\x00"
		h.report()
		equal(w, "os_version", h.fetch().OSVersion, h.Report.OSVersion)

		own, foreign := h.run(w.owner), other.run(w.owner)
		wantError(message.SessionStarted{SessionID: protocol.NewID()}, "not_found")
		wantError(exited(foreign.id, 0), "not_found")
		wantError(message.SessionEnded{SessionID: own.id, CloseReason: "bored"}, "validation_failed")
		wantError(message.SessionEnded{SessionID: own.id, CloseReason: "open_failed"}, "validation_failed")
		wantError(message.SessionEnded{SessionID: own.id, CloseReason: "idle_timeout", CloseDetail: "pty_failed"}, "validation_failed")
		own.exchange()
		foreign.exchange()

		check(w, h.declare("personal", w.owner.id))
		equal(w, "llm_credentials", next[message.Ready](h.control).LLMCredentials, "personal")
		h.control.send(message.SessionEnded{SessionID: own.id, CloseReason: "host_policy_violation", CloseDetail: "shared_location"})
		own.wantClosed("host_policy_violation")
		h.control.send(exited(own.id, 1)) // LIF-10
		h.control.settled()
		equal(w, "exit_code", w.awaitClosed(own.id, "host_policy_violation", "shared_location").ExitCode, nil)
	})
}

// WSC-19: a program that ends at once must not be announced a second time.
func TestOneOpenForEachGrant(t *testing.T) {
	each(t, func(w *world) {
		h := w.newHost()
		for range 15 {
			ends := h.meet(w.owner, h.wantOpen(w.owner.stepUp().open(h.id)))
			h.control.send(message.SessionStarted{SessionID: ends.id})
			h.control.send(exited(ends.id, 0))
			h.control.settled()
		}
	})
}

// WSC-17
func TestHeartbeats(t *testing.T) {
	each(t, func(w *world) {
		h := w.newHost()
		ack := func() *protocol.JWKS {
			h.control.send(message.Heartbeat{})
			return next[message.HeartbeatAck](h.control).JWKS
		}
		equal(w, "jwks before a change", ack(), nil)
		must.Get(w.near.RotateKey(w.Context(), false))
		testkit.Eventually(w, "both keys", func() bool { keys := ack(); return keys != nil && len(keys.Keys) == 2 })
		equal(w, "jwks again", ack(), nil)
		ends := h.run(w.owner)
		ends.stream.silent.Store(true) // RLY-17
		ends.stream.wantClose(4009, "")
		ends.data.wantClose(1000, "")
		w.await(ends.id, api.SessionDetached)
		h.control.wantClose(4009, "")
		h.awaitGone()
	}, terminal(func(l *limits) { l.HostHeartbeatInterval = 1500 * time.Millisecond }))
}

// WSC-26, WSC-27, LIF-19
func TestAHostComesBack(t *testing.T) {
	each(t, func(w *world) {
		h, other := w.newHost(), w.newHost()
		kept, lost, closed, foreign := h.run(w.owner), h.run(w.owner), h.runDetached(w.owner), other.run(w.owner)
		started := h.meet(w.owner, h.wantOpen(w.owner.stepUp().open(h.id)))
		attaching := h.wantOpen(w.owner.attach(h.runDetached(w.owner)))
		stream := w.owner.stream(attaching)
		waiting, unknown := h.wantOpen(w.owner.stepUp().open(h.id)), protocol.NewID()
		h.control.drop()
		h.awaitGone()
		must.Get(w.owner.CloseSession(w.Context(), closed, "done"))

		h.control = h.login(w.far, kept.id, closed, started.id, attaching, foreign.id, unknown)
		next[message.Ready](h.control)
		told := map[protocol.ID]protocol.CloseReason{}
		for range 3 {
			m := next[message.SessionClose](h.control)
			told[m.SessionID] = m.CloseReason
		}
		h.control.settled()
		equal(w, "reasons", told[closed]+" "+told[foreign.id]+" "+told[unknown], "client_closed access_revoked access_revoked")
		lost.wantClosed("host_restarted")
		stream.wantClose(4102, "")
		equal(w, "a listed opening", w.session(started.id).State, api.SessionActive)
		equal(w, "an unlisted one", w.session(waiting).State, api.SessionOpening)
		kept.exchange()
		foreign.exchange()
	})
}

// WSC-28, RLY-19
func TestASecondControlConnection(t *testing.T) {
	each(t, func(w *world) {
		h := w.newHost()
		ends, older := h.run(w.owner), h.control
		older.silent.Store(true)
		h.control = h.login(w.near, ends.id)
		next[message.Ready](h.control)
		older.wantClose(4009, "")
		ends.exchange()

		h.login(w.far, ends.id).wantClose(4112, "")
		h.wantSessionClose(ends.id, "host_disabled")
		h.control.wantClose(4112, "")
		ends.wantClosed("host_disabled")
		equal(w, "disabled_reason", h.fetch().DisabledReason, "duplicate_connection")
		equal(w, "audit", w.audited("host.connect", "allowed", h.id)[2].detail["reason"], "duplicate_connection")
		refused(w, h.setState("active"), "409 invalid_state_transition")
		h.newKeys(h.rekey())
		must.Get(h.pair().confirm(h.confirmation()))
		h.connect().run(w.owner)
	}, terminal(func(l *limits) { l.HostDuplicateProbeTimeout = 1500 * time.Millisecond }))
}

// WSC-28: the close of a login that the host has given up on can be lost.
func TestASilentLoginIsNoDuplicate(t *testing.T) {
	each(t, func(w *world) {
		h := w.newHost()
		ends := h.run(w.owner)
		late := w.dial(w.far, message.Control, api.ControlPath)
		late.silent.Store(true)
		late.send(message.ControlIdentify{Identify: h.identify(late)})
		late.wantClose(4009, "")
		testkit.Eventually(w, "a denial in the audit", func() bool { return len(w.audited("host.connect", "denied", h.id)) == 1 })
		equal(w, "state", h.fetch().State, api.HostActive)
		h.control.settled()
		ends.exchange()
	}, terminal(func(l *limits) { l.HostDuplicateProbeTimeout = 1500 * time.Millisecond }))
}

// WSC-28: an honest host closes before it dials, however little before.
func TestARedialIsNoDuplicate(t *testing.T) {
	each(t, func(w *world) {
		h := w.newHost()
		for i := range 10 {
			h.control.drop()
			h.login([]*node{w.near, w.far}[i%2]).drop() // a login that it gives up on
			for connected := false; !connected; {
				h.control = h.login(w.far)
				h.control.send(message.Heartbeat{})
				_, connected = h.control.take()
			}
			equal(w, "state", h.fetch().State, api.HostActive)
		}
	})
}
