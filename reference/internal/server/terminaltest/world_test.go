package terminaltest

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"log/slog"
	"net"
	"net/url"
	"slices"
	"testing"
	"time"

	"bothy.example/terminal/internal/must"
	"bothy.example/terminal/internal/testkit"
	"bothy.example/terminal/reference/device"
	"bothy.example/terminal/reference/internal/server/config"
	"bothy.example/terminal/reference/internal/server/servertest"
	"bothy.example/terminal/reference/internal/server/store"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
)

// publicURL is never dialled: each client connects to the node of its choice.
const publicURL = "http://localhost:8420"

type (
	limits = config.Terminal
	tuning func(*config.Config)
)

func terminal(tune func(*limits)) tuning { return func(c *config.Config) { tune(&c.Terminal) } }

// A world is one instance. On PostgreSQL it has two nodes: people use near, and
// hosts keep their control connection on far. On SQLite these are the same.
type world struct {
	testing.TB
	cfg       config.Config
	near, far *node
	owner     *person
	log       testkit.Buffer // of all nodes
}

// each runs test on both databases.
func each(t *testing.T, test func(*world), tunings ...tuning) {
	t.Parallel()
	t.Run("sqlite", func(t *testing.T) { t.Parallel(); test(newWorld(t, "", tunings...)) })
	t.Run("postgres", func(t *testing.T) { t.Parallel(); test(newWorld(t, testkit.Postgres(t), tunings...)) })
}

func oneNode(t *testing.T, tunings ...tuning) *world {
	t.Parallel()
	return newWorld(t, "", tunings...)
}

func twoNodes(t *testing.T, tunings ...tuning) *world {
	t.Parallel()
	return newWorld(t, testkit.Postgres(t), tunings...)
}

func newWorld(t testing.TB, database string, tunings ...tuning) *world {
	w := &world{TB: t, cfg: config.Default()}
	w.cfg.Server.PublicURL, w.cfg.Server.StateDir = publicURL, t.TempDir()
	w.cfg.Database.URL, w.cfg.Database.MaxConnections = database, 3
	w.cfg.Limits.PerPerson, w.cfg.Limits.PerAddress = 1e6, 1e6
	// What a test waits for must come by itself, and not by a sweep or a limit.
	l := &w.cfg.Terminal
	l.SweepInterval, l.HostHeartbeatInterval, l.OpenTimeout, l.RelayStallTimeout = time.Hour, time.Hour, 5*time.Minute, time.Hour
	l.HostDuplicateProbeTimeout, l.MaxSessionsPerPerson, l.MaxSessionsPerHost = testkit.Patience, 1000, 1000
	for _, tune := range tunings {
		tune(&w.cfg)
	}
	w.near = w.start()
	if w.far = w.near; database != "" {
		w.far = w.start()
	}
	invitation := must.Get(w.near.InviteOwner(t.Context(), "owner", false))
	w.owner = w.enrol(invitation.Code)
	return w
}

var check = testkit.Check

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s: %v, want %v", what, got, want)
	}
}

type node struct{ *servertest.Server }

func (w *world) start() *node {
	log := slog.New(slog.NewTextHandler(io.MultiWriter(w.Output(), &w.log), &slog.HandlerOptions{Level: slog.LevelWarn}))
	return &node{servertest.Run(w, w.cfg, testkit.Listen(w, "127.0.0.1:0"), log)}
}

func (n *node) dial(ctx context.Context, network, _ string) (net.Conn, error) {
	return new(net.Dialer).DialContext(ctx, network, n.Direct)
}

// metric returns the sum of a metric's series that have a label value, or of all.
func (n *node) metric(t testing.TB, name, label string) (sum float64) {
	for _, family := range must.Get(n.Metrics().Gather()) {
		for _, m := range family.Metric {
			if family.GetName() == name && (label == "" || m.Label[0].GetValue() == label) {
				sum += m.GetCounter().GetValue() + m.GetGauge().GetValue()
			}
		}
	}
	return sum
}

// database opens the nodes' database beside them, for changes that send no note.
func (w *world) database() *store.DB { return w.near.DB(w) }

type entry struct {
	api.AuditEntry
	detail map[string]any
}

// audited returns the rows of one action and outcome about a host or a session, oldest first.
func (w *world) audited(action, outcome string, about protocol.ID) (found []entry) {
	w.Helper()
	for _, e := range must.Get(device.List[api.AuditEntry](w.Context(), w.owner.Client, "/audit", url.Values{"action": {action}})) {
		if e.Outcome == outcome && (e.HostID == about || e.SessionID == about) {
			found = append(found, entry{AuditEntry: e})
			check(w, json.Unmarshal(e.Detail, &found[len(found)-1].detail))
		}
	}
	slices.SortFunc(found, func(a, b entry) int { return cmp.Compare(a.Seq, b.Seq) })
	return found
}

// await waits until a session is in a state.
func (w *world) await(id protocol.ID, state api.SessionState) (s api.Session) {
	w.Helper()
	testkit.Eventually(w, "the session to be "+string(state), func() bool {
		s = w.session(id)
		return s.State == state
	})
	return s
}

func (w *world) session(id protocol.ID) api.Session {
	w.Helper()
	return must.Get(w.owner.Session(w.Context(), id))
}
