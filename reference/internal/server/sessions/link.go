package sessions

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"bothy.example/terminal/reference/internal/server/relay"
	"bothy.example/terminal/reference/internal/server/store"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
)

const (
	// linger is how long a side may take over the output before its close code.
	linger = 30 * time.Second
	// recordWait lets the row change before a peer, told by its close code, asks.
	recordWait = 2 * time.Second
	// reasonWait is how long a host's session.ended may trail its close.
	reasonWait = 2 * time.Second
)

// A link is the pair of connections of one session grant, on this node. It lasts while
// the session's row has that session grant and has not voided it.
type link struct {
	s          *Service
	id         protocol.ID
	generation int64
	isAttach   bool      // to a session that has started
	deadline   time.Time // of the opening
	openedAt   time.Time
	pipe       *relay.Pipe

	version    atomic.Int64 // of a row that it has followed
	asksPerson atomic.Bool  // the host asks its person
	ending     atomic.Bool
	counting   atomic.Int32 // transactions that have taken bytes, and may yet put them back

	mu          sync.Mutex
	timer       *time.Timer
	limits      Limits
	limitsAsOf  int64         // a version of the row
	rowClose    relay.Close   // what the row says that the device is to get
	rowCloseSet chan struct{} // closed when rowClose is set
}

func newLink(s *Service, r *Session) *link {
	t := s.Terminal
	l := &link{s: s, id: r.ID, generation: r.Generation, isAttach: r.State == api.SessionDetached,
		deadline: r.Deadline, openedAt: r.OpenedAt, limits: s.limitsOf(r), limitsAsOf: r.Version, rowCloseSet: make(chan struct{})}
	l.pipe = relay.NewPipe(relay.Limits{Buffer: t.RelayBufferMaxBytes, Stall: t.RelayStallTimeout, AcksAreInput: r.Exec == protocol.ExtExec,
		Ping: t.HostHeartbeatInterval, Silence: t.HostHeartbeatInterval * time.Duration(max(t.HostHeartbeatMissLimit, 2))}, l)
	l.mu.Lock()
	defer l.mu.Unlock()
	l.timer = time.AfterFunc(min(time.Until(l.deadline), time.Until(l.openedAt.Add(l.limits.MaxDuration)), l.limits.Idle), l.checkTime)
	return l
}

// serve has c relayed until the link has ended, unless the link cannot take it.
func (l *link) serve(side relay.Side, c *relay.Conn) bool {
	ok, joined := l.pipe.Add(side, c)
	if !ok {
		return false
	}
	if joined && l.asksPerson.Load() {
		l.s.record(l.id, Event{Kind: Confirming, Generation: l.generation})
	}
	l.refresh() // a note that came before the link found nobody
	l.pipe.Serve(side)
	return true
}

func (l *link) has(side relay.Side) bool { return l.pipe.Conn(side) != nil }

func (l *link) joined() bool { return l.has(relay.Device) && l.has(relay.Host) }

// refresh leaves a row that it cannot read to the next sweep.
func (l *link) refresh() {
	r, err := Load(l.s.Node.Context(), l.s.DB, l.id)
	if l.s.Node.LogFailure("read a session", err); err == nil {
		l.follow(r)
	}
}

// follow makes the sockets agree with a row. Rows may come in any order, since
// a session grant that is replaced or void stays so.
func (l *link) follow(r *Session) {
	l.version.Store(r.Version)
	l.takeLimits(r)
	closed := r.State == api.SessionClosed
	switch {
	case r.Generation < l.generation:
	case r.Generation > l.generation: // RLY-10
		l.setRowClose(replaced)
		l.finish(ending{device: replaced, host: normal, linger: linger})
	case r.SessionGrant != Void && closed: // RLY-15
		l.setRowClose(sessionClosed(r.Reason))
		l.pipe.Drain()
	case r.SessionGrant != Void:
	case !l.joined() && (r.Detail == protocol.DetailOpenTimeout || !closed && !time.Now().Before(l.deadline)):
		l.endAlone()
	case closed: // RLY-12
		l.setRowClose(sessionClosed(r.Reason))
		l.finish(ending{device: sessionClosed(r.Reason), host: sessionClosed(r.Reason), linger: relay.Brief})
	default:
		l.finish(ending{device: noCounterpart, host: noCounterpart, linger: linger})
	}
}

func (l *link) setRowClose(how relay.Close) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.rowClose.Code == 0 {
		l.rowClose = how
		close(l.rowCloseSet)
	}
}

// takeLimits relies on each change of a host's limits to give its sessions a new version (LIM-3).
func (l *link) takeLimits(r *Session) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if r.Version <= l.limitsAsOf {
		return
	}
	l.limitsAsOf = r.Version
	if limits := l.s.limitsOf(r); limits != l.limits && !l.ending.Load() {
		l.limits = limits
		l.timer.Reset(0)
	}
}

// checkTime keeps the limits of a connection without the database.
func (l *link) checkTime() {
	l.mu.Lock()
	limits := l.limits
	l.mu.Unlock()
	wait, expires := time.Until(l.pipe.LastInput().Add(limits.Idle)), l.openedAt.Add(limits.MaxDuration)
	switch joined := l.joined(); {
	case !time.Now().Before(expires): // LIF-17
		expired := sessionClosed(protocol.ReasonMaxDuration)
		l.finish(ending{device: expired, host: expired, linger: relay.Brief, event: Event{Kind: Closed, Reason: protocol.ReasonMaxDuration}})
	case !joined && !time.Now().Before(l.deadline):
		l.endAlone()
	case !joined:
		wait = time.Until(l.deadline)
	case wait <= 0: // LIF-15
		idle := sessionClosed(protocol.ReasonIdleTimeout)
		l.finish(ending{device: idle, host: idle, linger: relay.Brief, event: Event{Kind: Idled}})
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.ending.Load() && limits == l.limits { // new limits have set the timer themselves
		l.timer.Reset(min(wait, time.Until(expires), limits.Idle))
	}
}

// RLY-11, RLY-18
func (l *link) endAlone() {
	side := "host"
	if l.has(relay.Device) {
		side = "device"
	}
	l.finish(ending{device: noCounterpart, host: noCounterpart, linger: linger, event: Event{Kind: Parted},
		counter: l.s.metrics.noCounterpart.WithLabelValues(side)})
}

// FirstFrame implements relay.Observer.
func (l *link) FirstFrame() {
	if l.isAttach {
		l.s.record(l.id, Event{Kind: Attached, Generation: l.generation})
	}
}

// Ended implements relay.Observer.
func (l *link) Ended(e relay.End) {
	end := l.endingFor(e)
	if fault, ok := faults[e.Cause]; ok {
		end.counter = l.s.metrics.faults.WithLabelValues(fault.name)
	} else if !l.joined() && end.event.Kind == Parted && !time.Now().Before(l.deadline) {
		l.endAlone() // a host keeps the same deadline, and its close can beat this node's timer
		return
	}
	// A data connection names no session grant, so one that goes before any device came
	// may have been meant for an earlier session grant. The right one can still come.
	if !l.has(relay.Device) && end.event.Kind == Parted {
		l.s.links.remove(l)
		end.event, end.awaitReason = Event{}, false
	}
	l.finish(end)
}

// finish ends the link. Only its first call counts.
func (l *link) finish(end ending) {
	l.mu.Lock()
	first := !l.ending.Swap(true)
	l.timer.Stop()
	l.mu.Unlock()
	if !first {
		return
	}
	if end.counter != nil {
		end.counter.Inc()
	}
	if l.s.Node.Context().Err() != nil { // RLY-13; Leave records it
		restart := relay.Close{Code: protocol.CloseServerRestart}
		l.pipe.Close(restart, restart, relay.Brief)
		return
	}
	if end.event.Kind == 0 {
		l.pipe.Close(end.device, end.host, end.linger)
	}
	go l.recordAndClose(end)
}

func (l *link) recordAndClose(end ending) {
	recorded := make(chan struct{})
	go func() {
		defer close(recorded)
		l.record(l.ownEvent(end.event))
	}()
	await(recorded, recordWait)
	if end.awaitReason {
		await(l.rowCloseSet, reasonWait)
	}
	l.mu.Lock()
	if end.device == noCounterpart && l.rowClose.Code != 0 && l.joined() {
		end.device = l.rowClose
	}
	l.mu.Unlock()
	l.pipe.Close(end.device, end.host, end.linger)
	<-recorded
	l.record(Event{})
	if l.s.Node.Context().Err() == nil {
		l.s.links.remove(l)
	}
}

func (l *link) ownEvent(e Event) Event {
	if e.Generation = l.generation; l.has(relay.Device) {
		e.InputAt = l.pipe.LastInput().Truncate(time.Microsecond)
	}
	return e
}

func (l *link) record(e Event) {
	if e.Kind != 0 || l.uncounted() {
		l.s.Node.LogFailure("record the end of a connection", l.s.Node.WriteEventually(func(ctx context.Context, tx *store.Tx) error { return l.flush(ctx, tx, e) }))
	}
}

func await(event <-chan struct{}, limit time.Duration) {
	select {
	case <-event:
	case <-time.After(limit):
	}
}
