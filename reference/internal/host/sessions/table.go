// Package sessions runs a host's sessions: their data connections, handshakes
// and PTYs. What is decided, packages admission and lifecycle decide.
package sessions

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"bothy.example/terminal/reference/internal/host/config"
	"bothy.example/terminal/reference/internal/host/helper"
	"bothy.example/terminal/reference/internal/host/lifecycle"
	"bothy.example/terminal/reference/internal/host/link"
	"bothy.example/terminal/reference/internal/host/local"
	"bothy.example/terminal/reference/internal/host/machine"
	"bothy.example/terminal/reference/internal/host/state"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/admission"
	"bothy.example/terminal/reference/protocol/message"
)

const (
	maxConnections = 16384
	// maxRemembered bounds the ended sessions that are kept, so that a token
	// issued before the end starts no second PTY (ADM-20).
	maxRemembered = 4096
)

// Options are what a Table works with.
type Options struct {
	Config   config.Config
	Client   *link.Client
	State    *state.Dir
	Helpers  *helper.Pool
	Launcher machine.Launcher
	Log      *slog.Logger
	// Check runs the checks that precede a PTY, which end in a call of Enforce unless it fails.
	Check   func(context.Context) error
	Confirm func(context.Context, local.Request) bool
	Observe func(Observation) // may be nil
}

// An Observation is one decision, for tests that compare the running host with
// the model. It is made under a lock, in the order of deciding.
type Observation struct {
	Session protocol.ID
	Conn    lifecycle.Conn
	// For a message 1, and for a start that fails the repeated checks:
	Admission *admission.Decision
	// For a step of the lifecycle:
	Event   lifecycle.Event
	State   lifecycle.State
	Effects lifecycle.Effects
}

// A Table holds a host's sessions.
type Table struct {
	Options
	ctx     context.Context
	stop    context.CancelFunc
	running sync.WaitGroup
	news    chan struct{}

	// admitting orders the decisions that write to disk, which mu must not wait for.
	admitting sync.Mutex

	mu          sync.Mutex
	sessions    map[protocol.ID]*session
	ended       []protocol.ID // oldest first
	outbox      []message.Message
	lastConn    lifecycle.Conn
	connections int
	terms       link.Terms
	verdict     machine.Verdict
	offer       message.Report
	declaration protocol.LLMCredentials
}

// New returns an empty table.
func New(o Options) *Table {
	t := &Table{Options: o, news: make(chan struct{}, 1), sessions: map[protocol.ID]*session{}}
	t.ctx, t.stop = context.WithCancel(context.Background())
	return t
}

// Shutdown ends every session unreported, and waits until their processes are gone.
func (t *Table) Shutdown() {
	t.mu.Lock()
	t.stop()
	t.mu.Unlock()
	t.CloseAll()
	t.running.Wait()
}

// Open answers a session.open with one new data connection (WSC-20).
func (t *Table) Open(m *message.SessionOpen) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !message.ValidDataPath(m.DataPath) || t.connections >= maxConnections || t.ctx.Err() != nil {
		t.Log.Warn("did not dial for a session.open", "session", m.SessionID, "valid_path", message.ValidDataPath(m.DataPath), "connections", t.connections)
		return
	}
	s := t.sessions[m.SessionID]
	if s == nil {
		s = &session{table: t, id: m.SessionID, conns: map[lifecycle.Conn]*connection{}}
		s.input.changed.L = &s.typing
		t.sessions[s.id] = s
	}
	t.lastConn++
	t.connections++
	c := &connection{session: s, number: t.lastConn}
	c.ctx, c.cancel = context.WithCancel(t.ctx)
	s.conns[c.number] = c
	t.running.Go(func() { c.serve(m) })
}

// Close ends a session on the server's word (WSC-24).
func (t *Table) Close(id protocol.ID) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if s := t.sessions[id]; s != nil {
		s.step(lifecycle.Event{Kind: lifecycle.Closed})
	}
}

// CloseAll does the same to every session.
func (t *Table) CloseAll() {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, s := range t.sessions {
		if s.state.Phase != lifecycle.Ended || len(s.conns) > 0 {
			s.step(lifecycle.Event{Kind: lifecycle.Closed})
		}
	}
}

// Enforce makes v the verdict by which sessions open, and ends those that it bars.
func (t *Table) Enforce(v machine.Verdict, declaration protocol.LLMCredentials) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.verdict, t.offer, t.declaration = v, v.Report(), declaration
	for _, s := range t.sessions {
		if detail := v.Bar(s.opener.Osu); detail != "" && (s.state.Running() || s.state.Phase == lifecycle.Starting) {
			s.step(stop(protocol.ReasonHostPolicyViolation, detail))
		}
	}
}

// SetTerms takes over what the latest hello says (WSC-18).
func (t *Table) SetTerms(terms link.Terms) {
	t.mu.Lock()
	defer t.mu.Unlock()
	changed := terms.Idle != t.terms.Idle || terms.DetachGrace != t.terms.DetachGrace
	if t.terms = terms; changed {
		for _, s := range t.sessions {
			s.schedule()
		}
	}
}

// SetKeys replaces the keys that sign session tokens (WSC-18).
func (t *Table) SetKeys(keys protocol.JWKS) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.terms.Keys = keys
}

// Live returns the live_sessions of a login (WSC-25), and how many of them have a PTY.
func (t *Table) Live() (listed []protocol.ID, running int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	listed = []protocol.ID{}
	for id, s := range t.sessions {
		if s.state.Listed() {
			listed = append(listed, id)
		}
		if s.state.Running() {
			running++
		}
	}
	return listed, running
}

// News signals that Flush has something to send.
func (t *Table) News() <-chan struct{} { return t.news }

func (t *Table) announce() {
	select {
	case t.news <- struct{}{}:
	default:
	}
}

// Flush sends the starts and ends that the server has yet to hear of. What
// cannot be sent stays for the next control connection. One goroutine calls it.
func (t *Table) Flush(send func(message.Message) error) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	for len(t.outbox) > 0 {
		m := t.outbox[0]
		t.mu.Unlock()
		err := send(m)
		t.mu.Lock()
		if err != nil {
			return err
		}
		t.outbox = t.outbox[1:]
		if ended, ok := m.(message.SessionEnded); ok && t.sessions[ended.SessionID] != nil {
			t.sessions[ended.SessionID].step(lifecycle.Event{Kind: lifecycle.Reported})
		}
	}
	return nil
}

// remember keeps an ended session whose end the server knows, in place of the oldest.
func (t *Table) remember(id protocol.ID) {
	if t.ended = append(t.ended, id); len(t.ended) > maxRemembered {
		delete(t.sessions, t.ended[0])
		t.ended = t.ended[1:]
	}
}

func (t *Table) limits() lifecycle.Limits {
	return lifecycle.Limits{Idle: t.terms.Idle, DetachGrace: t.terms.DetachGrace}
}

func (t *Table) observe(o Observation) {
	if t.Observe != nil {
		t.Observe(o)
	}
}

// epoch lets a time fit an atomic integer and keep its monotonic reading.
var epoch = time.Now()
