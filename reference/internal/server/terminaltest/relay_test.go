package terminaltest

import (
	"testing"
	"time"

	"github.com/gorilla/websocket"

	"bothy.example/terminal/internal/testkit"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
	"bothy.example/terminal/reference/protocol/message"
)

func exited(id protocol.ID, code int32) message.SessionEnded {
	return message.SessionEnded{SessionID: id, CloseReason: "process_exited", ExitCode: &code}
}

// RLY-7, RLY-8
func TestAnExitMayTrailItsCloseAndAllBytesAreCounted(t *testing.T) {
	each(t, func(w *world) {
		h := w.newHost()
		ends := h.run(w.owner)
		ends.data.close(1000, "")
		h.control.send(exited(ends.id, 7))
		ends.stream.wantClose(4100, "process_exited")
		h.control.settled() // no session.close for an end that the host has reported
		testkit.Eventually(w, "the audit to have all bytes", func() bool {
			rows := append(w.audited("terminal.terminate", "allowed", ends.id), w.audited("terminal.recount", "allowed", ends.id)...)
			return rows[len(rows)-1].detail["bytes_in"] == 2.0 && rows[len(rows)-1].detail["bytes_out"] == 3.0
		})
		testkit.Eventually(w, "the node to forget the session", func() bool { return w.near.metric(w, "bothy_relay_sessions", "") == 0 })
		equal(w, "bytes in the metrics", w.near.metric(w, "bothy_relay_bytes_total", ""), 5)
	})
}

// RLY-9, RLY-21
func TestNoTextOfTheHostsReachesTheDevice(t *testing.T) {
	w := oneNode(t)
	h := w.newHost()
	for code, reason := range map[protocol.CloseCode]string{4104: "handshake_failed", 4000: "host_failed"} {
		ends := h.meet(w.owner, h.wantOpen(w.owner.attach(h.runDetached(w.owner))))
		ends.data.close(code, "\x1b]0;the host's own text")
		if ends.stream.wantClose(code, reason); code == 4104 {
			h.wantSessionClose(ends.id, "open_failed")
		}
	}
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

func TestASlowReaderIsCounted(t *testing.T) {
	w := oneNode(t, terminal(func(l *limits) { l.RelayStallTimeout = 300 * time.Millisecond }))
	ends := w.newHost().run(w.owner)
	go func() {
		for ends.data.write(websocket.BinaryMessage, make([]byte, 60000)) == nil { // until the close
		}
	}()
	w.await(ends.id, api.SessionDetached)
	equal(w, "slow readers", w.near.metric(w, "bothy_relay_faults_total", "slow"), 1)
}

// LIF-9
func TestAnAttachCountsFromItsFirstFrame(t *testing.T) {
	w := oneNode(t)
	h := w.newHost()
	ends := h.meet(w.owner, h.wantOpen(w.owner.attach(h.runDetached(w.owner))))
	equal(w, "state before the first frame", w.session(ends.id).State, api.SessionDetached)
	ends.exchange()
	w.await(ends.id, api.SessionActive)
}

// RLY-17, which names no code
func TestASilentStreamGets4009(t *testing.T) {
	w := oneNode(t, terminal(func(l *limits) { l.HostHeartbeatInterval = short / 2 }))
	ends := w.newHost().run(w.owner)
	ends.stream.silent.Store(true)
	ends.stream.wantClose(4009, "")
}
