// Package sessions runs a host's sessions: their data connections, handshakes
// and PTYs. What is decided, packages admission and lifecycle decide.
//
// A Table finds a session. The session owns all that outlives a data
// connection, under its one lock. A connection only carries frames.
//
// Locks are taken in this order: session.mu, then one of Table.mu,
// connection.sending and the Judge's. Nobody waits for the network, the disk,
// a check or a program while holding session.mu or Table.mu.
package sessions

import (
	"context"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"bothy.example/terminal/reference/internal/host/config"
	"bothy.example/terminal/reference/internal/host/helper"
	"bothy.example/terminal/reference/internal/host/lifecycle"
	"bothy.example/terminal/reference/internal/host/link"
	"bothy.example/terminal/reference/internal/host/local"
	"bothy.example/terminal/reference/internal/host/machine"
	"bothy.example/terminal/reference/internal/host/parked"
	"bothy.example/terminal/reference/internal/host/state"
	"bothy.example/terminal/reference/protocol"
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
	Config   func() config.Config // a reload changes it and the launcher
	Client   *link.Client
	State    *state.Dir
	Judge    Judge
	Helpers  *helper.Pool
	Launcher func() machine.Launcher
	Log      *slog.Logger
	Confirm  func(context.Context, local.Request) bool
	Hurry    time.Duration // the least that a dial gets while a device that resumes is waiting
	Observe  Observer      // may be nil
	Store    *parked.Store // nil if sessions end with the service
}

// A Judge owns the verdict of the machine's checks. It never calls the Table.
type Judge interface {
	// BeforePTY returns nil once Verdict is that of checks which began after the call (HST-17).
	BeforePTY(context.Context) error
	// Verdict returns the latest verdict, and the declaration under which it was reached.
	Verdict() (machine.Verdict, protocol.LLMCredentials)
}

// An Observer sees each step of a session before its effects, for tests that
// compare the running host with the model. It runs under the session's lock.
type Observer func(protocol.ID, lifecycle.Event, lifecycle.State)

// A Table holds a host's sessions, and what passes between them and the control connection.
type Table struct {
	Options
	ctx     context.Context
	stop    context.CancelFunc
	running sync.WaitGroup
	news    chan struct{}
	heard   atomic.Bool // a frame from a device that resumes, since Heard

	mu          sync.Mutex
	sessions    map[protocol.ID]*session
	ended       []protocol.ID // oldest first
	endedSigned []protocol.ID // the same, of those that a device has signed for
	outbox      []message.Message
	unacked     []message.SessionEnded // sent, and not acknowledged (END-2)
	lastConn    lifecycle.Conn
	connections int
	terms       link.Terms
	lock        Lock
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
	if !message.ValidDataPath(m.DataPath) || t.connections >= maxConnections || t.ctx.Err() != nil {
		t.Log.Warn("did not dial for a session.open", "session", m.SessionID, "valid_path", message.ValidDataPath(m.DataPath), "connections", t.connections)
		t.mu.Unlock()
		return
	}
	s := t.sessions[m.SessionID]
	if s == nil {
		s = newSession(t, m.SessionID)
		t.sessions[s.id] = s
	}
	t.lastConn++
	t.connections++
	s.references++
	t.running.Add(1) // for serve
	c := newConnection(t.ctx, t.lastConn)
	t.mu.Unlock()
	s.add(c)
	go s.serve(c, m)
}

// release undoes Open. A session that has come to nothing goes with its last connection.
func (t *Table) release(s *session, unused bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.connections--
	if s.references--; unused && s.references == 0 {
		delete(t.sessions, s.id)
	}
}

// deliver gives an event to a session, if the host has it.
func (t *Table) deliver(id protocol.ID, kind lifecycle.Kind) {
	t.mu.Lock()
	s := t.sessions[id]
	t.mu.Unlock()
	if s != nil {
		s.lockAndStep(lifecycle.Event{Kind: kind})
	}
}

// each calls f for every session, under that session's lock.
func (t *Table) each(f func(*session)) {
	t.mu.Lock()
	all := slices.Collect(maps.Values(t.sessions))
	t.mu.Unlock()
	for _, s := range all {
		s.mu.Lock()
		f(s)
		s.mu.Unlock()
	}
}

// Close ends a session on the server's word (WSC-24).
func (t *Table) Close(id protocol.ID) { t.deliver(id, lifecycle.Closed) }

// CloseAll does the same to every session.
func (t *Table) CloseAll() {
	t.each(func(s *session) {
		if s.state.Phase != lifecycle.Ended || len(s.conns) > 0 {
			s.step(lifecycle.Event{Kind: lifecycle.Closed})
		}
	})
}

// Enforce ends the sessions that v bars, and those of accounts that it no longer has (SUR-2).
func (t *Table) Enforce(v machine.Verdict) {
	t.EnforceLock()
	t.each(func(s *session) {
		detail := v.Bar(s.opener.Osu)
		if detail == "" && !slices.Contains(t.Config().SessionUsers, s.opener.Osu) {
			detail = protocol.DetailSessionUserUnknown
		}
		if detail != "" && s.hasPTY() {
			s.step(stop(protocol.ReasonHostPolicyViolation, detail))
		}
	})
}

// SetTerms takes over what the latest hello says (WSC-18).
func (t *Table) SetTerms(terms link.Terms) {
	t.mu.Lock()
	if own := t.terms; own.OwnLimits { // LIM-5
		terms.Idle, terms.DetachGrace, terms.OutputCounts, terms.OwnLimits = own.Idle, own.DetachGrace, own.OutputCounts, true
	}
	changed := terms.Idle != t.terms.Idle || terms.DetachGrace != t.terms.DetachGrace || terms.OutputCounts != t.terms.OutputCounts
	t.terms = terms
	t.mu.Unlock()
	if changed {
		t.each((*session).reschedule)
	}
}

// SetKeys replaces the keys that sign session tokens (WSC-18).
func (t *Table) SetKeys(keys protocol.JWKS) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.terms.Keys = keys
}

func (t *Table) latestTerms() link.Terms {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.terms
}

// remember keeps an ended session whose end the server knows, in place of the oldest. Signed ones are counted
// apart, or the server could push one out with sessions of its own, and have its device start the program again (LCK-10).
func (t *Table) remember(id protocol.ID, signed bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	ended := &t.ended
	if signed {
		ended = &t.endedSigned
	}
	if *ended = append(*ended, id); len(*ended) > maxRemembered {
		delete(t.sessions, (*ended)[0])
		*ended = (*ended)[1:]
	}
}
