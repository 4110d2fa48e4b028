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

// A judge runs the checks, one run at a time, and owns the verdict. It knows
// nothing of sessions: it hands each ruling to the service, which enforces it.
type judge struct {
	service  *service
	ctx      context.Context
	recheck  chan struct{} // a run is wanted
	reloaded chan struct{} // the interval may have changed
	rulings  chan ruling

	reloading sync.Mutex    // taken before the turn
	turn      chan struct{} // a lock that an opening can stop waiting for
	runs      atomic.Uint64 // that have begun
	completed uint64        // the number of the last run that was completed; it needs the turn
	trial     machine.Trial // of a doctor command that is under way; it needs the turn

	mu       sync.Mutex
	declared protocol.LLMCredentials // by the server
	latest   ruling
	started  bool // a report without NoStart has gone out
	giveUp   *time.Timer
}

// A ruling is a verdict with what follows from it.
type ruling struct {
	machine.Verdict
	declared protocol.LLMCredentials // under which it was reached
	refusal  error                   // why the service must stop once it has reported (HST-41)
}

func newJudge(ctx context.Context, s *service) *judge {
	return &judge{
		service: s, ctx: ctx, declared: s.state.Declaration(),
		recheck: make(chan struct{}, 1), reloaded: make(chan struct{}, 1), rulings: make(chan ruling), turn: make(chan struct{}, 1),
	}
}

func (j *judge) repeat() {
	ticker := time.NewTicker(j.service.config().CredentialCheckInterval.Duration)
	defer ticker.Stop()
	for {
		select {
		case <-j.ctx.Done():
			return
		case <-ticker.C:
		case <-j.recheck:
		case <-j.reloaded:
			ticker.Reset(j.service.config().CredentialCheckInterval.Duration)
			continue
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

// BeforePTY returns nil once a run that began after the call is
// complete (HST-17). Openings that wait at the same time share one.
func (j *judge) BeforePTY(ctx context.Context) error {
	seen := j.runs.Load()
	done := make(chan bool, 1)
	go func() { // a full run outlasts the opening that set it off
		select {
		case j.turn <- struct{}{}:
			defer func() { <-j.turn }()
		case <-ctx.Done():
			return
		}
		if latest, declared := j.current(); j.completed <= seen || latest.declared != declared {
			j.check(ctx, false, true)
		}
		done <- j.completed > seen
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

// current returns the latest ruling and the server's latest declaration.
func (j *judge) current() (ruling, protocol.LLMCredentials) {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.latest, j.declared
}

// Verdict returns what sessions open by. None opens while a refusal is on its way to the server.
func (j *judge) Verdict() (machine.Verdict, protocol.LLMCredentials) {
	r, _ := j.current()
	if r.refusal != nil {
		r.Halt = cmp.Or(r.Halt, protocol.DetailPTYFailed)
	}
	return r.Verdict, r.declared
}

// check makes a run, and hands on its ruling unless it was cut short. It needs the turn.
func (j *judge) check(ctx context.Context, full, opening bool) machine.Verdict {
	latest, declared := j.current()
	checks := j.service.setup.Load().Checks
	check := checks.Quick
	if full || declared != latest.declared { // later runs build on its results, so only the service's end cuts it short
		ctx, check, opening = j.ctx, checks.Full, false
	}
	number := j.runs.Add(1)
	verdict := check(ctx, j.situation(declared, opening))
	if ctx.Err() == nil && j.ctx.Err() == nil {
		j.publish(number, verdict, declared)
	}
	return verdict
}

func (j *judge) situation(declared protocol.LLMCredentials, opening bool) machine.Situation {
	return machine.Situation{
		ServerURL: j.service.client.Identity.ServerURL, LLMCredentials: declared, EverBound: j.service.state.EverBound(),
		Opening: opening, Recheck: func() { signal(j.recheck) },
	}
}

// publish hands on the ruling of a run that was completed. It needs the turn.
func (j *judge) publish(number uint64, verdict machine.Verdict, declared protocol.LLMCredentials) {
	select {
	case j.rulings <- j.record(verdict, declared):
	case <-j.ctx.Done():
	}
	j.completed = number
}

// doctor returns what the operator is told, after a full run or as it stands.
func (j *judge) doctor(full bool) []byte {
	if latest, _ := j.current(); !full && latest.declared != "" {
		return latest.Local
	}
	return j.run(full).Local
}

// record makes v the latest verdict.
func (j *judge) record(v machine.Verdict, declared protocol.LLMCredentials) ruling {
	j.mu.Lock()
	defer j.mu.Unlock()
	var failed []string
	for _, f := range v.Findings {
		if f.Code != "" && !slices.Contains(j.latest.Findings, f) {
			j.service.Log.Warn("a check has a finding", "check", f.Check, "ok", f.OK, "code", f.Code, "session_user", f.SessionUser)
		}
		if name := f.Check + ": " + f.Code; !f.OK && !slices.Contains(failed, name) {
			failed = append(failed, name)
		}
	}
	r := ruling{Verdict: v, declared: declared}
	if j.refuses(v) {
		r.refusal = fmt.Errorf("%w (%s)", ErrRefused, strings.Join(failed, ", "))
	}
	if r.refusal == nil && j.giveUp != nil {
		j.giveUp.Stop()
		j.giveUp = nil
	} else if r.refusal != nil && j.giveUp == nil { // after long enough for one more login
		j.giveUp = time.AfterFunc(j.service.MaxBackoff*3/2, func() { j.service.stop(fmt.Errorf("%w; the server could not be told", r.refusal)) })
	}
	j.latest = r
	return r
}

// refuses reports whether the service must stop on v (HST-41). It needs mu.
func (j *judge) refuses(v machine.Verdict) bool { return v.Fatal || v.NoStart && !j.started }

// declare takes the declaration of a ready. A new one calls for a full run.
func (j *judge) declare(declared protocol.LLMCredentials) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.declared = declared; declared != j.latest.declared {
		signal(j.recheck)
	}
}

// toReport returns the ruling for a report, or false while it is of an older declaration.
func (j *judge) toReport() (ruling, bool) {
	j.mu.Lock()
	defer j.mu.Unlock()
	fresh := j.declared == j.latest.declared
	j.started = j.started || fresh && j.latest.refusal == nil
	return j.latest, fresh
}
