package modeltest

import (
	"maps"
	"slices"
	"testing"

	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
)

// An explainer judges a trace of LifecycleTrace.tla without TLC. The row and the host's session
// must each follow the committed edges of their step, and each event needs its cause on the
// other side. Unlike TLC, it does not hold messages to their order.
type explainer struct {
	rows      []row
	rowEvents []event
	rowEdges  [][][2]int
	sessions  []hostSession
	hostSteps []hostStep
	hostEdges [][][2]int
}

// An explanation is one way in which the entries so far can have come about.
type explanation struct {
	row, session       int // nodes
	grants, revokes    int // that the test has caused, and that have yet to happen
	started, restarted bool
	reported           protocol.CloseReason
}

func newExplainer(t *testing.T) explainer {
	server, host := result(t, "edges-server-session"), result(t, "edges-host-session")
	return explainer{
		decode[row](t, server.Nodes), decode[event](t, server.Steps), server.Edges,
		decode[hostSession](t, host.Nodes), decode[hostStep](t, host.Steps), host.Edges,
	}
}

// follows returns how many entries of the trace have an explanation.
func (x explainer) follows(trace []object) int {
	possible := map[explanation]bool{{}: true}
	for i, entry := range trace {
		for todo := slices.Collect(maps.Keys(possible)); len(todo) > 0; todo = todo[1:] {
			for _, next := range x.unseen(todo[0]) {
				if !possible[next] {
					possible[next], todo = true, append(todo, next)
				}
			}
		}
		after := map[explanation]bool{}
		for e := range possible {
			for _, next := range x.seen(e, entry) {
				after[next] = true
			}
		}
		if possible = after; len(possible) == 0 {
			return i
		}
	}
	return len(trace)
}

// unseen returns where the steps of the row that have a cause lead.
func (x explainer) unseen(e explanation) (all []explanation) {
	for _, edge := range x.rowEdges[e.row] {
		next, caused := e, true
		switch ev := x.rowEvents[edge[0]]; ev.Kind {
		case "Granted":
			next.grants, caused = e.grants-1, e.grants > 0
		case "Closed":
			next.revokes, caused = e.revokes-1, e.revokes > 0
		case "Started":
			caused = e.started
		case "Ended":
			caused = ev.Reason == e.reported
		case "Unlisted": // RestartIsTrue
			caused = e.restarted
		case "Tick", "Idled": // no limit passes in these traces
			caused = false
		}
		if next.row = edge[1]; caused {
			all = append(all, next)
		}
	}
	return all
}

func (x explainer) seen(e explanation, entry object) []explanation {
	switch {
	case entry["see"] == "Host":
		return x.hostSeen(e, entry)
	case entry["see"] == "Row" && (entry["state"] != x.rows[e.row].State || entry["reason"] != x.rows[e.row].Reason):
		return nil
	case entry["see"] == "Restart":
		e.session, e.restarted = 0, true
	case entry["action"] == "Grant":
		e.grants++
	case entry["action"] == "Revoke":
		e.revokes++
	}
	return []explanation{e}
}

func (x explainer) hostSeen(e explanation, entry object) (all []explanation) {
	for _, edge := range x.hostEdges[e.session] {
		step, to, next := x.hostSteps[edge[0]], x.sessions[edge[1]], e
		if entry["event"] != step.Kind || entry["phase"] != to.Phase || entry["reason"] != to.Reason || edge[1] == e.session ||
			step.Kind == "Tick" || step.Kind == "Closed" && x.rows[e.row].State != api.SessionClosed {
			continue
		}
		next.session, next.started = edge[1], e.started || slices.Contains(step.Effects, "ReportStarted")
		if slices.Contains(step.Effects, "ReportEnded") {
			next.reported = to.Reason
		}
		all = append(all, next)
	}
	return all
}
