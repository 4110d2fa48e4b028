package terminaltest

import (
	"testing"
	"time"

	"bothy.example/terminal/internal/testkit"
)

// short is a limit that a test waits out. It is long enough for what has to
// happen within it on a busy machine.
const short = 3 * time.Second

// RLY-18
func TestEndsOnDifferentNodesAreCounted(t *testing.T) {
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

// LIF-17: no host keeps this limit, and nothing can be revoked meanwhile.
func TestTheDurationLimitNeedsNoDatabase(t *testing.T) {
	w := twoNodes(t, terminal(func(l *limits) { l.MaxSessionDuration = short }))
	ends := w.newHost().run(w.owner)
	defer testkit.PostgresOutage(t, w.cfg.Database.URL)()
	ends.wantClosed("max_duration")
}
