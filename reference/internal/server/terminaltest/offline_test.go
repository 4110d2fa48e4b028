package terminaltest

import (
	"regexp"
	"testing"
	"time"

	"bothy.example/terminal/internal/testkit"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
)

func (w *world) awaitOffline(h *host, why string) {
	w.Helper()
	line := regexp.MustCompile(`a host is offline" host=` + h.id.String() + ` name=\S+ why=.*` + why)
	testkit.Eventually(w, "the log to name the host", func() bool { return line.MatchString(w.log.String()) })
	equal(w, "its metric", w.near.metric(w, "bothy_host_offline", h.id.String()), 1)
}

func TestAnOfflineHostIsNamed(t *testing.T) {
	each(t, func(w *world) {
		h := w.newHost()
		equal(w, "offline hosts", w.near.metric(w, "bothy_host_offline", ""), 0)
		h.control.drop()
		w.awaitOffline(h, "closed")

		h.connect()
		equal(w, "offline hosts after its return", w.near.metric(w, "bothy_host_offline", ""), 0)
		w.far.Stop()
		w.near = w.start()
		w.awaitOffline(h, "node")
	}, terminal(func(l *limits) { l.SweepInterval = 100 * time.Millisecond }))
}

// AUD-8
func TestARetiredHostThatDialsBuriesNothing(t *testing.T) {
	w := oneNode(t)
	h := w.newHost()
	check(w, h.setState(api.HostRetired))
	for range 30 {
		h.login(w.far).wantClose(protocol.CloseHostDisabled, "")
	}
	equal(w, "denials", len(w.audited("host.connect", "denied", h.id)), 5)
	equal(w, "offline hosts", w.near.metric(w, "bothy_host_offline", ""), 0)
}
