package terminaltest

import (
	"testing"
	"time"

	"bothy.example/terminal/internal/must"
	"bothy.example/terminal/internal/testkit"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
	"bothy.example/terminal/reference/protocol/message"
)

// short is a limit that a test waits out. It is long enough for what has to
// happen within it on a busy machine.
const short = 3 * time.Second

// LIF-8, RLY-11
func TestTheOpeningDeadline(t *testing.T) {
	each(t, func(w *world) {
		h, asking := w.newHost(), w.newHost()
		asking.Report.RequireLocalConfirm = true
		asking.report()
		confirmed := asking.meet(w.owner, asking.wantOpen(w.owner.open(asking.id)))
		running := h.run(w.owner)
		attach := h.meet(w.owner, h.wantOpen(w.owner.attach(h.runDetached(w.owner))))
		since := w.session(attach.id).DetachedAt
		// From here on the host may hear of an end at any time, so its orders are not read.
		open := func() protocol.ID { return must.Get(w.owner.stepUp().open(h.id)).Session.ID }
		noHost := open()
		stream := w.owner.stream(noHost)
		noDevice := open()
		data := h.data(noDevice)
		noStart := h.meet(w.owner, open())

		stream.wantClose(4102, "")
		data.wantClose(4102, "")
		noStart.wantClosed("open_failed")
		w.awaitClosed(noHost, "open_failed", "open_timeout")
		w.awaitClosed(noDevice, "open_failed", "open_timeout")
		attach.stream.wantClose(4102, "")
		equal(w, "detached_at after an attach without start", w.await(attach.id, api.SessionDetached).DetachedAt, since)
		running.exchange()
		asking.control.send(message.SessionStarted{SessionID: confirmed.id})
		w.await(confirmed.id, api.SessionActive)
	}, terminal(func(l *limits) { l.OpenTimeout = short }))
}

// RLY-18
func TestEndsOnDifferentNodes(t *testing.T) {
	w := twoNodes(t, terminal(func(l *limits) { l.OpenTimeout = short }))
	h := w.newHost()
	id := h.wantOpen(w.owner.open(h.id))
	stream, data := w.owner.streamOn(w.near, id, nil), h.dataOn(w.far, id)
	stream.sendBytes("message 1")
	stream.wantClose(4102, "")
	data.wantClose(4102, "")
	const counter = "bothy_relay_no_counterpart_total"
	equal(t, "the counters", [2]float64{w.near.metric(t, counter, "device"), w.far.metric(t, counter, "host")}, [2]float64{1, 1})
}

// LIF-15: the host never reports idleness, and its output does not count.
func TestTheIdleLimit(t *testing.T) {
	each(t, func(w *world) {
		hosts := []*host{w.newHost(), w.newHost(), w.newHost()} // one each, since any session may end at any time
		idle, detached := hosts[0].run(w.owner), hosts[1].run(w.owner)
		detached.stream.drop()
		busy := hosts[2].run(w.owner)
		for start := time.Now(); time.Since(start) < short+short/6; time.Sleep(short / 20) {
			busy.exchange()
			idle.data.sendBytes("output")
		}
		equal(w, "the busy session", w.session(busy.id).State, api.SessionActive)
		idle.stream.skip().wantClose(4100, "idle_timeout")
		w.awaitClosed(idle.id, "idle_timeout", "")
		w.awaitClosed(detached.id, "idle_timeout", "")
	}, terminal(func(l *limits) { l.IdleTimeout, l.IdleGrace = short/2, short/2 }))
}

// LIF-16, LIF-17
func TestTheDetachAndDurationLimits(t *testing.T) {
	each(t, func(w *world) {
		h := w.newHost()
		left := h.run(w.owner)
		left.stream.drop()
		h.wantSessionClose(left.id, "detach_expired")
		ends := h.run(w.owner)
		ends.wantClosed("max_duration")
		h.wantSessionClose(ends.id, "max_duration")
		s := w.session(ends.id)
		equal(w, "ended early", s.ClosedAt.Sub(s.OpenedAt) < short, false)
	}, terminal(func(l *limits) { l.DetachGrace, l.MaxSessionDuration = short/6, short }))
}

// LIF-17: no host keeps this limit, and nothing can be revoked meanwhile.
func TestTheDurationLimitNeedsNoDatabase(t *testing.T) {
	w := twoNodes(t, terminal(func(l *limits) { l.MaxSessionDuration = short }))
	ends := w.newHost().run(w.owner)
	defer testkit.PostgresOutage(t, w.cfg.Database.URL)()
	ends.wantClosed("max_duration")
}
