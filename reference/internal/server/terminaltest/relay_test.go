package terminaltest

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/gorilla/websocket"

	"bothy.example/terminal/internal/must"
	"bothy.example/terminal/internal/testkit"
	"bothy.example/terminal/internal/testkit/browser"
	"bothy.example/terminal/reference/internal/server/config"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
	"bothy.example/terminal/reference/protocol/message"
)

func exited(id protocol.ID, code int32) message.SessionEnded {
	return message.SessionEnded{SessionID: id, CloseReason: "process_exited", ExitCode: &code}
}

// LIF-9, RLY-1, RLY-2, RLY-7, RLY-8, RLY-19
func TestASessionFromOpenToExit(t *testing.T) {
	each(t, func(w *world) {
		h := w.newHost()
		id := h.wantOpen(w.owner.open(h.id))
		data := h.data(id)
		data.sendBytes("early")
		ends := pair{id, w.owner.stream(id), data}
		ends.stream.wantBytes("early")
		ends.exchange()
		equal(w, "state", w.session(id).State, api.SessionOpening)
		h.control.send(message.SessionStarted{SessionID: id})
		w.await(id, api.SessionActive)

		ends.stream.sendBytes("last")
		ends.stream.close(1000, "")
		ends.data.wantBytes("last")
		ends.data.wantClose(1000, "")
		detached := w.await(id, api.SessionDetached)
		equal(w, "bytes", [2]int64{detached.BytesIn, detached.BytesOut}, [2]int64{6, 8})

		ends = h.meet(w.owner, h.wantOpen(w.owner.attach(id)))
		equal(w, "state before the first frame", w.session(id).State, api.SessionDetached)
		ends.exchange()
		equal(w, "state after it", w.session(id).State, api.SessionActive)

		ends.data.close(1000, "")
		h.control.send(exited(id, 7))
		ends.stream.wantClose(4100, "process_exited")
		equal(w, "exit_code", *w.awaitClosed(id, "process_exited", "").ExitCode, 7)
		h.control.settled() // no session.close for an end that the host has reported
		testkit.Eventually(w, "the audit to have all bytes", func() bool {
			rows := append(w.audited("terminal.terminate", "allowed", id), w.audited("terminal.recount", "allowed", id)...)
			return rows[len(rows)-1].detail["bytes_in"] == 10.0 && rows[len(rows)-1].detail["bytes_out"] == 14.0
		})
		testkit.Eventually(w, "the node to forget the session", func() bool { return w.near.metric(w, "bothy_relay_sessions", "") == 0 })
		equal(w, "bytes in the metrics", w.near.metric(w, "bothy_relay_bytes_total", ""), 24)
	})
}

// RLY-15
func TestTheEndDoesNotOvertakeTheOutput(t *testing.T) {
	each(t, func(w *world) {
		h := w.newHost()
		ends := h.run(w.owner)
		h.control.send(exited(ends.id, 0))
		w.awaitClosed(ends.id, "process_exited", "")
		line := func(i int) string { return fmt.Sprint(i, strings.Repeat(".", 20000)) }
		go func() {
			for i := range 200 {
				ends.data.sendBytes(line(i))
			}
			ends.data.close(1000, "")
		}()
		for i := range 200 {
			ends.stream.wantBytes(line(i))
		}
		ends.stream.wantClose(4100, "process_exited")
	})
}

// RLY-15: a host gains nothing by reporting an exit that did not happen.
func TestADrainIsBounded(t *testing.T) {
	each(t, func(w *world) {
		h, ann := w.newHost(), w.newPerson(false)
		grant := h.admit(ann)
		ends := h.run(ann)
		h.control.send(exited(ends.id, 0))
		h.control.settled()
		check(w, w.owner.do("POST /grants/{}/revoke", because, grant.ID))
		ends.wantClosed("process_exited")
	})
}

// RLY-9, RLY-14
func TestRefusals(t *testing.T) {
	each(t, func(w *world) {
		h := w.newHost()
		for _, c := range []struct {
			attach bool
			code   protocol.CloseCode
			said   string
			detail protocol.CloseDetail
		}{
			{false, 4101, "token_replayed", "token_replayed"},
			{false, 4104, "session_user_mismatch", "session_user_mismatch"},
			{false, 4104, "\x1b]0;the host's own text", "handshake_failed"},
			{true, 4101, "token_expired", "token_expired"},
			{true, 4104, "token_invalid", "token_invalid"},
		} {
			var id protocol.ID
			if c.attach {
				id = h.wantOpen(w.owner.attach(h.runDetached(w.owner)))
			} else {
				id = h.wantOpen(w.owner.stepUp().open(h.id))
			}
			stream, data := w.owner.stream(id), h.data(id)
			stream.sendBytes("message 1")
			data.wantBytes("message 1")
			data.close(c.code, c.said)
			stream.wantClose(c.code, string(c.detail))
			if c.attach && c.code == 4101 {
				equal(w, "state", w.session(id).State, api.SessionDetached)
				continue
			}
			w.awaitClosed(id, "open_failed", c.detail)
			h.wantSessionClose(id, "open_failed")
		}
		ends := h.run(w.owner)
		ends.stream.close(4104, "")
		ends.data.wantClose(4100, "open_failed")
		w.awaitClosed(ends.id, "open_failed", "handshake_failed")
	})
}

// RLY-21
func TestAHostThatFailsIsNotTakenForAbsent(t *testing.T) {
	each(t, func(w *world) {
		h := w.newHost()
		fail := func(id protocol.ID) *socket {
			stream, data := w.owner.stream(id), h.data(id)
			stream.sendBytes("message 1")
			data.wantBytes("message 1")
			data.close(4000, "the host's own text")
			return stream
		}
		id := h.wantOpen(w.owner.open(h.id))
		fail(id).wantClose(4100, "open_failed")
		w.awaitClosed(id, "open_failed", "pty_failed")
		h.wantSessionClose(id, "open_failed")

		id = h.wantOpen(w.owner.attach(h.runDetached(w.owner)))
		fail(id).wantClose(4000, "host_failed")
		equal(w, "state", w.session(id).State, api.SessionDetached)
	})
}

// RLY-3, RLY-8, WSC-4
func TestASideThatFailsHarmsNoOtherSession(t *testing.T) {
	each(t, func(w *world) {
		h := w.newHost()
		bystander := h.run(w.owner)
		oversized := strings.Repeat("x", protocol.MaxNoiseMessage+1)
		for _, c := range []struct {
			fail         func(pair)
			device, host protocol.CloseCode
		}{
			{func(p pair) { p.stream.sendText("{}") }, 4002, 1000},
			{func(p pair) { p.stream.sendBytes(oversized) }, 4002, 1000},
			{func(p pair) { p.data.sendText("{}") }, 4102, 4002},
			{func(p pair) { p.data.sendBytes(oversized) }, 4102, 4002},
			{func(p pair) { p.stream.drop() }, 0, 1000},
			{func(p pair) { p.data.drop() }, 4102, 0},
			{func(p pair) { p.data.close(1001, "") }, 4102, 0},
		} {
			ends := h.run(w.owner)
			c.fail(ends)
			for s, code := range map[*socket]protocol.CloseCode{ends.stream: c.device, ends.data: c.host} {
				if code != 0 {
					s.wantClose(code, "")
				}
			}
			w.await(ends.id, api.SessionDetached)
		}
		bystander.exchange()
	})
}

// RLY-10, RLY-16, LIF-11
func TestANewGrantReplacesTheOld(t *testing.T) {
	each(t, func(w *world) {
		h, phone := w.newHost(), w.newDevice(w.owner.id).via(w.far)
		old := h.run(w.owner)
		ends := h.meet(phone, h.wantOpen(phone.attach(old.id)))
		ends.exchange()
		old.stream.wantClose(4103, "")
		old.data.wantClose(1000, "")

		w.owner.stream(old.id).wantClose(4103, "")
		phone.stream(old.id).wantClose(4102, "")
		h.data(old.id).wantClose(4102, "")
		ends.exchange()
		s := w.session(old.id)
		equal(w, "state", s.State, api.SessionActive)
		equal(w, "device", s.DeviceID, phone.Tokens().DeviceID)
	})
}

// RLY-16
func TestADataConnectionThatGoesEarlyLeavesTheGrant(t *testing.T) {
	each(t, func(w *world) {
		h := w.newHost()
		id := h.wantOpen(w.owner.open(h.id))
		links := func(n float64) {
			testkit.Eventually(w, "the link", func() bool { return w.near.metric(w, "bothy_relay_sessions", "") == n })
		}
		early := h.data(id)
		links(1)
		early.drop()
		links(0)
		h.meet(w.owner, id)
	})
}

// RLY-5
func TestAStalledDeviceIsDetached(t *testing.T) {
	each(t, func(w *world) {
		h := w.newHost()
		ends := h.run(w.owner)
		go func() {
			for ends.data.write(websocket.BinaryMessage, make([]byte, 60000)) == nil { // until the close
			}
		}()
		w.await(ends.id, api.SessionDetached)
		ends.stream.skip().wantClose(4014, "")
		equal(w, "slow readers", w.near.metric(w, "bothy_relay_faults_total", "slow"), 1)
	}, terminal(func(l *limits) { l.RelayStallTimeout = 300 * time.Millisecond }))
}

// RLY-17, AUZ-14
func TestAnAttachProbesAStreamThatLooksActive(t *testing.T) {
	each(t, func(w *world) {
		h, owner := w.newHost(), w.owner.via(w.far)
		ends := h.run(owner)
		refused(w, errOf(owner.attach(ends.id)), "401 step_up_required")
		ends.exchange()
		ends.stream.silent.Store(true)
		h.meet(owner, h.wantOpen(owner.attach(ends.id))).exchange()
		equal(w, "state", w.session(ends.id).State, api.SessionActive)
	}, terminal(func(l *limits) { l.HostDuplicateProbeTimeout = 1500 * time.Millisecond }))
}

// RLY-13, WSC-26
func TestARestartKeepsTheSessions(t *testing.T) {
	each(t, func(w *world) {
		h := w.newHost()
		ends, waiting := h.run(w.owner), w.dial(w.near, message.Control, api.ControlPath)
		next[message.Hello](waiting)
		w.near.Stop()
		w.far.Stop()
		for _, s := range []*socket{ends.stream, ends.data, h.control, waiting} {
			s.wantClose(4013, "")
		}
		w.near = w.start()
		w.far, w.owner = w.near, w.owner.via(w.near)
		s := w.session(ends.id)
		equal(w, "state", s.State, api.SessionDetached)
		equal(w, "bytes_out", s.BytesOut, 3)
		equal(w, "connected", h.fetch().Connected, false)
		h.connect(ends.id).meet(w.owner, h.wantOpen(w.owner.attach(ends.id))).exchange()
	})
}

// WSC-6
func TestAConsolesStream(t *testing.T) {
	each(t, func(w *world) {
		h, console := w.newHost(), must.Get(browser.New(publicURL, nil))
		console.Client.Transport = &http.Transport{DialContext: w.near.dial, DisableKeepAlives: true}
		check(w, console.Accept(must.Get(call[api.Invitation](w.owner, "POST /invitations", api.InvitationRequest{UserID: w.owner.id})).Code))
		check(w, console.StepUp())
		var grant api.SessionGrant
		check(w, console.Do("POST", "/hosts/"+h.id.String()+"/terminal/sessions", shell(), &grant))
		id := h.wantOpen(grant, nil)
		stream := func(header http.Header) *socket {
			s := w.dialWith(w.near, message.Stream, grant.StreamPath, header)
			next[message.StreamHello](s)
			s.send(message.StreamIdentify{ProtocolVersion: 1, DeviceID: grant.Session.DeviceID})
			return s
		}
		cookie := []string{console.Client.Jar.Cookies(console.Server)[0].String()}
		stream(http.Header{"Cookie": cookie}).wantClose(4004, "")
		stream(http.Header{"Origin": {publicURL}}).wantClose(4004, "")
		pair{id, stream(http.Header{"Cookie": cookie, "Origin": {publicURL}}), h.data(id)}.exchange()
	})
}

// WSC-7
func TestStreamsCountAgainstTheirPerson(t *testing.T) {
	w := oneNode(t, func(c *config.Config) { c.Limits.PerPerson, c.Terminal.MaxSessionsPerPerson = 20, 1 })
	for range 100 {
		if s := w.owner.stream(protocol.NewID()).skip(); !websocket.IsCloseError(s.end, 4100) {
			s.wantClose(4008, "")
			return
		}
	}
	t.Fatal("no stream was limited")
}

// WSC-6, WSC-7
func TestStreamRefusalsInOrder(t *testing.T) {
	each(t, func(w *world) {
		h, ann, gone := w.newHost(), w.newPerson(true), w.newDevice(w.owner.id)
		id, left := h.wantOpen(w.owner.open(h.id)), gone.via(w.near)
		check(w, gone.Logout(w.Context()))
		type identify = message.StreamIdentify

		left.streamOn(w.near, id, func(m *identify) { m.ProtocolVersion = 2 }).wantClose(4002, "")
		left.stream(id).wantClose(4012, "")
		for _, spoil := range []func(*identify){
			func(m *identify) { m.DPoP = "" },
			func(m *identify) { m.AccessToken = "" },
			func(m *identify) { m.AccessToken, m.DPoP = "", "" },
			func(m *identify) { m.DeviceID = ann.Tokens().DeviceID },
			func(m *identify) { m.AccessToken, m.DeviceID = ann.Tokens().AccessToken, ann.Tokens().DeviceID },
		} {
			w.owner.streamOn(w.near, id, spoil).wantClose(4004, "")
		}
		w.owner.stream(protocol.NewID()).wantClose(4100, "not_found")
		ann.stream(id).wantClose(4100, "not_found")
		phone := w.newDevice(w.owner.id)
		phone.stream(id).wantClose(4103, "")
		equal(w, "denials", len(w.audited("terminal.stream", "denied", id)), 9)

		h.meet(w.owner, id) // none of them has used up the grant
		must.Get(w.owner.CloseSession(w.Context(), id, "done"))
		phone.stream(id).wantClose(4103, "")
		w.owner.stream(id).wantClose(4100, "client_closed")
	})
}
