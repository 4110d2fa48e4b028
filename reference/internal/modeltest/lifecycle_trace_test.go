package modeltest

import (
	"slices"
	"strings"
	"testing"

	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
)

// In each of these schedules only one message can bring server and host to agree.
var narrowSchedules = []string{
	"leave revoke settle",           // session.close
	"cut-control settle",            // live_sessions, with a PTY
	"lose-end settle",               // live_sessions with an end, and session.ended again
	"leave restart settle",          // live_sessions, without the session
	"leave away revoke back settle", // session.close after ready
}

// LIF-9, LIF-10, LIF-12, LIF-19, WSC-24, WSC-25, WSC-26, WSC-27: a real server, host and device
// run one session after another. In a drawn schedule, a move does not wait for the effects of the last.
func TestLifecycleTraces(t *testing.T) {
	t.Parallel()
	r := newRecorder(t, limit)
	var traces [][]object
	for _, schedule := range narrowSchedules {
		traces = append(traces, r.record(strings.Fields(schedule)...))
	}
	for _, schedule := range schedules(6, 30, 5, "attach attach attach ask detach detach cut-control cut-all cut-all restart exit close revoke") {
		var kinds []string
		for _, m := range schedule {
			kinds = append(kinds, m.kind)
		}
		traces = append(traces, r.record(kinds...))
	}
	reopened := object{"see": "Row", "state": api.SessionActive, "reason": protocol.CloseReason("")}
	traces = append(traces, append(slices.Clone(traces[0]), reopened))

	var followed []int
	x := newExplainer(t)
	for _, trace := range traces {
		followed = append(followed, x.follows(trace))
	}
	judge(t, "the committed edges", traces, followed)
	if *jar != "" {
		judge(t, "TLC", traces, followedByTLC(t, "LifecycleTrace", traces))
	}
}
