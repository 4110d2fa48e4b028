package host

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"bothy.example/terminal/reference/internal/host/machine"
	"bothy.example/terminal/reference/protocol"
)

// A judge runs the checks, one run at a time, and enforces each verdict.
type judge struct {
	service *service
	ctx     context.Context
	recheck chan struct{} // a run is wanted
	ruled   chan struct{} // there is a new verdict

	turn     chan struct{} // a lock that an opening can stop waiting for
	runs     atomic.Uint64 // that have begun
	enforced uint64        // the number of the last run that was completed; it needs the turn

	mu       sync.Mutex
	declared protocol.LLMCredentials // by the server
	judged   protocol.LLMCredentials // under which verdict was reached
	verdict  machine.Verdict
	started  bool // a report without NoStart has gone out
	giveUp   *time.Timer
}

func newJudge(ctx context.Context, s *service) *judge {
	return &judge{
		service: s, ctx: ctx, declared: s.state.Declaration(),
		recheck: make(chan struct{}, 1), ruled: make(chan struct{}, 1), turn: make(chan struct{}, 1),
	}
}

func (j *judge) repeat() {
	ticker := time.NewTicker(j.service.Config.CredentialCheckInterval.Duration)
	defer ticker.Stop()
	for {
		select {
		case <-j.ctx.Done():
			return
		case <-ticker.C:
		case <-j.recheck:
		}
		j.run(false)
	}
}

// run makes a run that no opening waits for.
func (j *judge) run(full bool) machine.Verdict {
	j.turn <- struct{}{}
	defer func() { <-j.turn }()
	return j.check(j.ctx, full, false)
}

// beforePTY returns nil once a run that began after the call has been
// enforced (HST-17). Openings that wait at the same time share one.
func (j *judge) beforePTY(ctx context.Context) error {
	seen := j.runs.Load()
	done := make(chan bool, 1)
	go func() { // a full run outlasts the opening that set it off
		select {
		case j.turn <- struct{}{}:
			defer func() { <-j.turn }()
		case <-ctx.Done():
			return
		}
		if j.enforced <= seen || j.outdated() {
			j.check(ctx, false, true)
		}
		done <- j.enforced > seen
	}()
	select {
	case completed := <-done:
		if completed && ctx.Err() == nil {
			return nil
		}
	case <-ctx.Done():
	}
	return fmt.Errorf("the checks before the PTY did not finish: %w", cmp.Or(ctx.Err(), j.ctx.Err()))
}

// outdated reports whether the declaration has changed since the last verdict.
func (j *judge) outdated() bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.declared != j.judged
}

// check makes a run, and enforces its verdict unless it was cut short. It needs the turn.
func (j *judge) check(ctx context.Context, full, opening bool) machine.Verdict {
	j.mu.Lock()
	declared := j.declared
	full = full || declared != j.judged
	j.mu.Unlock()
	s, check := j.service, j.service.Checks.Quick
	if full { // later runs build on its results, so only the service's end cuts it short
		ctx, check, opening = j.ctx, s.Checks.Full, false
	}
	number := j.runs.Add(1)
	verdict := check(ctx, machine.Situation{
		ServerURL: s.client.Identity.ServerURL, LLMCredentials: declared, EverBound: s.state.EverBound(),
		Opening: opening, Recheck: func() { signal(j.recheck) },
	})
	if ctx.Err() == nil && j.ctx.Err() == nil {
		j.enforce(verdict, declared)
		j.enforced = number
	}
	return verdict
}

// doctor returns what the operator is told, after a full run or as it stands.
func (j *judge) doctor(full bool) []byte {
	j.mu.Lock()
	verdict, judged := j.verdict, j.judged != ""
	j.mu.Unlock()
	if full || !judged {
		verdict = j.run(full)
	}
	return verdict.Local
}

func (j *judge) enforce(v machine.Verdict, declared protocol.LLMCredentials) {
	j.mu.Lock()
	defer j.mu.Unlock()
	for _, f := range v.Findings {
		if f.Code != "" && !slices.Contains(j.verdict.Findings, f) {
			j.service.Log.Warn("a check has a finding", "check", f.Check, "ok", f.OK, "code", f.Code, "session_user", f.SessionUser)
		}
	}
	j.verdict, j.judged = v, declared
	if j.giveUp != nil && j.refusal() == nil {
		j.giveUp.Stop()
		j.giveUp = nil
	}
	if err := j.refusal(); err != nil {
		if v.Halt == "" { // nothing may run or open while the report is on its way
			j.service.sessions.CloseAll()
			v.Halt = protocol.DetailPTYFailed
		}
		if j.giveUp == nil { // after long enough for one more login
			j.giveUp = time.AfterFunc(j.service.MaxBackoff*3/2, func() { j.service.stop(fmt.Errorf("%w; the server could not be told", err)) })
		}
	}
	j.service.sessions.Enforce(v, declared)
	signal(j.ruled)
}

// refusal says why the service must stop once it has reported (HST-41). It needs mu.
func (j *judge) refusal() error {
	if !j.verdict.Fatal && (j.started || !j.verdict.NoStart) {
		return nil
	}
	var failed []string
	for _, f := range j.verdict.Findings {
		if name := f.Check + ": " + f.Code; !f.OK && !slices.Contains(failed, name) {
			failed = append(failed, name)
		}
	}
	return fmt.Errorf("%w (%s)", ErrRefused, strings.Join(failed, ", "))
}

func (j *judge) refusing() bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.refusal() != nil
}

// declare takes the declaration of a ready. A new one calls for a full run.
func (j *judge) declare(declared protocol.LLMCredentials) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.declared = declared; declared != j.judged {
		signal(j.recheck)
	}
}

// A ruling is a verdict that is ready to be reported.
type ruling struct {
	machine.Verdict
	declared protocol.LLMCredentials
	refusal  error
}

// ruling returns false while the verdict is of an older declaration.
func (j *judge) ruling() (ruling, bool) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.declared != j.judged {
		return ruling{}, false
	}
	r := ruling{j.verdict, j.declared, j.refusal()}
	j.started = j.started || r.refusal == nil
	return r, true
}
