package modeltest

import (
	"cmp"
	"slices"
	"testing"
	"time"

	"bothy.example/terminal/reference/internal/host/lifecycle"
	"bothy.example/terminal/reference/internal/server/hosts"
	"bothy.example/terminal/reference/internal/server/sessions"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
)

// The models have no clock. For a Tick, these tests make exactly the named limit pass.
const limit = time.Hour

// row is a record of ServerSession.tla.
type row struct {
	State      api.SessionState
	Generation int64
	Grant      sessions.SessionGrantState
	Reason     protocol.CloseReason
}

// event is an event of ServerSession.tla or HostSession.tla.
type event struct {
	Kind       string
	Generation int64
	Conn       lifecycle.Conn
	Reason     protocol.CloseReason
}

var serverEvents = map[string]sessions.Event{
	"Claim": {Kind: sessions.Claim}, "Attached": {Kind: sessions.Attached}, "Parted": {Kind: sessions.Parted},
	"Refused":      {Kind: sessions.Refused, Detail: protocol.DetailTokenInvalid},
	"RefusedStale": {Kind: sessions.Refused, Detail: protocol.DetailTokenReplayed},
	"Idled":        {Kind: sessions.Idled}, "Granted": {Kind: sessions.Reissued}, "Started": {Kind: sessions.Started},
	"Unlisted": {Kind: sessions.Unlisted}, "Ended": {Kind: sessions.Ended}, "Closed": {Kind: sessions.Closed},
	"Tick": {Kind: sessions.Tick},
}

// step is ServerStep, by the shipping code.
func (r row) step(e event) (next row, changed bool) {
	life := sessions.Life{
		State: r.State, Generation: r.Generation, SessionGrant: r.Grant, Reason: r.Reason, Deadline: e.began("deadline").Add(limit),
		OpenedAt: e.began(protocol.ReasonMaxDuration), DetachedAt: e.began(protocol.ReasonDetachExpired), InputAt: e.began(protocol.ReasonIdleTimeout),
	}
	shipped := serverEvents[e.Kind]
	shipped.Generation, shipped.Reason = e.Generation, e.Reason
	life, changed = life.Step(shipped, epoch, sessions.Limits{Open: limit, Drain: limit, Idle: limit, Detach: limit, MaxDuration: limit})
	return row{life.State, life.Generation, life.SessionGrant, life.Reason}, changed
}

// began returns when a limit began to run: just long enough ago if e is its Tick, and else not quite.
func (e event) began(reason protocol.CloseReason) time.Time {
	if e.Kind == "Tick" && e.Reason == reason {
		return epoch.Add(-limit)
	}
	return epoch.Add(time.Nanosecond - limit)
}

// LIF-8, LIF-9, LIF-10, LIF-11, LIF-15, LIF-16, LIF-17, RLY-9, RLY-15, RLY-16, WSC-26
func TestServerSessionFollowsEveryEdge(t *testing.T) {
	t.Parallel()
	eachEdge(t, "edges-server-session", func(from row, e event, to row) error {
		next, changed := from.step(e)
		return cmp.Or(differs("the row", next, to), differs("the need to store it", changed, from != to))
	})
}

// LIF-1, LIF-5, LIF-6, WSC-28
func TestPairingFollowsEveryEdge(t *testing.T) {
	t.Parallel()
	type step struct {
		Do       string
		OK       bool
		MaxTries int
	}
	events := map[string]hosts.Event{
		"Paired": hosts.Paired, "Confirmed": hosts.Confirmed, "Mistyped": hosts.Mistyped, "Disabled": hosts.Disabled,
		"Enabled": hosts.Enabled, "Retired": hosts.Retired, "Rekeyed": hosts.Rekeyed, "Duplicated": hosts.Duplicated,
	}
	eachEdge(t, "edges-pairing", func(from hosts.Life, s step, to hosts.Life) error {
		next, ok := from.Step(events[s.Do], s.MaxTries)
		return cmp.Or(differs("the row", next, to), differs("being possible", ok, s.OK))
	})
}

// hostSession is a record of HostSession.tla.
type hostSession struct {
	Phase               string
	Conn                lifecycle.Conn
	Started, Unreported bool
	Reason              protocol.CloseReason
}

// hostStep is a step of HostEdges.tla.
type hostStep struct {
	event
	Effects []string
	Listed  bool
}

var (
	phases = []string{
		lifecycle.Waiting: "waiting", lifecycle.Starting: "starting", lifecycle.Active: "active",
		lifecycle.Detached: "detached", lifecycle.Ended: "ended",
	}
	hostEvents = []string{
		lifecycle.Open: "Open", lifecycle.Attach: "Attach", lifecycle.OpenFailed: "OpenFailed",
		lifecycle.PTYStarted: "PTYStarted", lifecycle.Lost: "Lost", lifecycle.Input: "Input", lifecycle.Tick: "Tick",
		lifecycle.Exited: "Exited", lifecycle.Stop: "Stop", lifecycle.Closed: "Closed", lifecycle.Reported: "Reported",
	}
)

func hostSessionOf(s lifecycle.State) hostSession {
	return hostSession{phases[s.Phase], s.Conn, s.Started, s.Unreported, s.End.Reason}
}

func (s hostSession) state() lifecycle.State {
	return lifecycle.State{
		Phase: lifecycle.Phase(slices.Index(phases, s.Phase)), Conn: s.Conn,
		Started: s.Started, Unreported: s.Unreported, End: lifecycle.End{Reason: s.Reason},
	}
}

// step is HostStep, by the shipping code.
func (s hostSession) step(e event) (hostSession, lifecycle.Effects) {
	state := s.state()
	state.LastInput, state.DetachedAt = e.began(protocol.ReasonIdleTimeout), e.began(protocol.ReasonDetachExpired)
	state, effects := lifecycle.Step(state, lifecycle.Event{
		Kind: lifecycle.Kind(slices.Index(hostEvents, e.Kind)), Now: epoch, Conn: e.Conn,
		End: lifecycle.End{Reason: e.Reason}, Limits: lifecycle.Limits{Idle: limit, DetachGrace: limit},
	})
	return hostSessionOf(state), effects
}

// ADM-19, ADM-20, FRM-9, LIF-12, LIF-13, LIF-14, WSC-21, WSC-23, WSC-24, WSC-25
func TestHostSessionFollowsEveryEdge(t *testing.T) {
	t.Parallel()
	eachEdge(t, "edges-host-session", func(from hostSession, s hostStep, to hostSession) error {
		has := func(effect string) bool { return slices.Contains(s.Effects, effect) }
		want := lifecycle.Effects{
			Refuse: has("Refuse"), StartPTY: has("StartPTY"), Replay: has("Replay"), CloseAll: has("CloseAll"),
			EndPTY: has("EndPTY"), ReportStarted: has("ReportStarted"), ReportEnded: has("ReportEnded"),
		}
		if has("Displace") {
			want.Displace = from.Conn
		}
		if has("SendExit") {
			want.SendExit = from.Conn
		}
		next, effects := from.step(s.event)
		return cmp.Or(differs("the session", next, to), differs("the effects", effects, want),
			differs("being in live_sessions", next.state().Listed(), s.Listed))
	})
}
