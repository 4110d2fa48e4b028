package terminaltest

import (
	"testing"
	"time"

	"bothy.example/terminal/internal/must"
	"bothy.example/terminal/internal/testkit"
	"bothy.example/terminal/reference/internal/server/config"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
	"bothy.example/terminal/reference/protocol/message"
)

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

// WSC-9, WSC-10, AUD-2
func TestRefusedLogins(t *testing.T) {
	w := oneNode(t, func(c *config.Config) { c.Limits.PerAddress = 3 })
	h, stranger := w.newHost(), w.createHost()
	check(t, h.setState("disabled"))
	s := w.dial(w.near, message.Control, api.ControlPath)
	id := h.identify(s)
	id.HostVersion = "latest"
	s.send(message.ControlIdentify{Identify: id})
	s.wantClose(4002, "")
	for _, code := range []protocol.CloseCode{4110, 4110, 4008} {
		stranger.login(w.near).wantClose(code, "")
	}
	h.login(w.near).wantClose(4111, "") // from the address that is over its limit
	equal(t, "denials", len(w.audited("host.connect", "denied", h.id)), 1)
}

// WSC-28, AUD-1
func TestADuplicateIsAuditedAndToldToEndItsSessions(t *testing.T) {
	w := oneNode(t)
	h := w.newHost()
	ends := h.run(w.owner)
	h.login(w.near, ends.id).wantClose(4112, "")
	h.wantSessionClose(ends.id, "host_disabled")
	equal(w, "audit", w.audited("host.connect", "allowed", h.id)[1].detail["reason"], "duplicate_connection")
}

// WSC-17
func TestKeysAreSentOnlyWhenTheyChange(t *testing.T) {
	w := oneNode(t)
	h := w.newHost()
	ack := func() *protocol.JWKS {
		h.control.send(message.Heartbeat{})
		return next[message.HeartbeatAck](h.control).JWKS
	}
	equal(w, "jwks before a change", ack(), nil)
	must.Get(w.near.RotateKey(w.Context(), false))
	testkit.Eventually(w, "both keys", func() bool { keys := ack(); return keys != nil && len(keys.Keys) == 2 })
	equal(w, "jwks again", ack(), nil)
}

// WSC-26: the host may have missed the session.open, and the device need not wait for the deadline.
func TestALoginEndsAnAttachUnderWay(t *testing.T) {
	each(t, func(w *world) {
		h := w.newHost()
		id := h.wantOpen(w.owner.attach(h.runDetached(w.owner)))
		stream := w.owner.stream(id)
		h.control.drop()
		h.awaitGone()
		h.connect(id)
		stream.wantClose(4102, "")
	})
}

// WSC-13: PostgreSQL stores no such character as text.
func TestAReportMayHoldANul(t *testing.T) {
	each(t, func(w *world) {
		h := w.newHost()
		h.Report.OSVersion = "nul\x00"
		h.report()
		equal(w, "os_version", h.fetch().OSVersion, h.Report.OSVersion)
	})
}
