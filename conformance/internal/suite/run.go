package suite

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"bothy.example/terminal/conformance/internal/adapter"
	"bothy.example/terminal/conformance/peer"
)

// A Runner runs cases.
type Runner struct {
	// Adapters take one case at a time each.
	Adapters []*adapter.Adapter
	// Spare, if set, starts and greets one more copy of the adapter, for the cases that wait.
	Spare func() (*adapter.Adapter, error)
	// Site is the one that the adapter dialled, if it did.
	Site    *Site
	Timeout time.Duration
	// Slack is how far an implementation may overrun a time that the specification gives.
	Slack time.Duration
	// Progress, if set, is told of each result, one at a time.
	Progress func(done, total int, r *Result)
}

// maxSpares bounds the further copies of an adapter.
const maxSpares = 8

// lateRuns is how often a case has to be late before it fails. A slow implementation is late each time, and a busy machine is not.
const lateRuns = 3

// Run returns a result for each case that applies to the adapter. With an error,
// such as an [*adapter.Broken], it returns those that it has.
func (r *Runner) Run(ctx context.Context, cases []Case) ([]*Result, error) {
	info := r.Adapters[0].Info
	quick, slow := make(chan *Result, len(cases)), make(chan *Result, len(cases))
	results, byName := []*Result{}, map[string]*Result{}
	for _, c := range cases {
		if !c.appliesTo(info) {
			continue
		}
		result := &Result{Case: c, done: make(chan struct{})}
		results, byName[c.Name] = append(results, result), result
		if c.Waits && r.Spare != nil && info.Has(adapter.Timers) {
			slow <- result
		} else {
			quick <- result
		}
	}
	close(quick)
	close(slow)
	var counting sync.Mutex
	var done int
	group, ctx := errgroup.WithContext(ctx)
	work := func(queue chan *Result, get func() (*adapter.Adapter, error)) error {
		for result := range queue {
			if err := r.judge(ctx, get, result, byName[result.Twin], byName[result.After]); err != nil {
				return err
			}
			counting.Lock()
			if done++; r.Progress != nil {
				r.Progress(done, len(results), result)
			}
			counting.Unlock()
			close(result.done)
		}
		return nil
	}
	for range min(len(slow), maxSpares) {
		group.Go(func() error { return work(slow, sync.OnceValues(r.Spare)) })
	}
	for _, a := range r.Adapters {
		get := func() (*adapter.Adapter, error) { return a, nil }
		group.Go(func() error {
			if err := work(quick, get); err != nil {
				return err
			}
			return work(slow, get)
		})
	}
	err := group.Wait()
	return slices.DeleteFunc(results, func(r *Result) bool { return r.Status == "" }), err
}

// judge gets its adapter last, so that no spare one is started for a case that is skipped.
func (r *Runner) judge(ctx context.Context, get func() (*adapter.Adapter, error), result *Result, needed ...*Result) error {
	for _, earlier := range needed {
		if earlier == nil {
			continue // not selected
		}
		select {
		case <-earlier.done:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
		if earlier.Status != Passed {
			result.Status, result.Skip = Skipped, earlier.Skip
			if earlier.Status == Failed {
				result.Skip = earlier.Name + " has to pass first"
			}
			return nil
		}
	}
	a, err := get()
	if err != nil {
		return err
	}
	for run := 1; ; run++ {
		if err := r.execute(ctx, a, result); err != nil || result.Failure == nil || !result.Failure.Late {
			return err
		}
		if run == lateRuns {
			result.Failure.Hint = fmt.Sprintf("it was late in each of %d runs; if the machine is that slow, raise --slack", lateRuns)
			return nil
		}
		result.Status, result.Failure, result.Wire, result.Log = "", nil, nil, nil
	}
}

func (r *Runner) execute(ctx context.Context, a *adapter.Adapter, result *Result) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(a.Context(), func() { cancel(context.Cause(a.Context())) })()
	a.Log.Take()
	began := time.Now()
	env := &Env{Script: peer.NewScript(ctx, r.Timeout), Adapter: a, Rule: result.Requirements[0], site: r.Site}
	env.Slack = r.Slack
	err := env.Run(func() { result.Run(env) })
	failure, failed := errors.AsType[*peer.Failure](err)
	if failed && env.Explain != nil {
		env.Explain(failure)
	}
	wire, log := env.Wire(), a.Log.Take()
	unsupported, skipped := errors.AsType[*adapter.Unsupported](err)
	env.Close() // first, since a library that waits on a connection holds its adapter up
	if failed && failure.TimedOut {
		a.Demand("hello", result.Name, max(r.Timeout/5, min(r.Timeout, 2*time.Second)))
	}
	if env.finally != "" && err == nil {
		a.Demand(env.finally, result.Name, r.Timeout)
	} else if env.finally != "" {
		a.Tidy(env.finally, result.Name, r.Timeout)
	}
	env.release()
	result.Seconds = time.Since(began).Round(time.Millisecond).Seconds()
	switch {
	case err != nil && a.Context().Err() != nil:
		return context.Cause(a.Context())
	case err == nil:
		result.Status = Passed
	case failed:
		result.Status, result.Failure, result.Wire, result.Log = Failed, failure, wire, log
	case skipped:
		result.Status, result.Skip = Skipped, unsupported.Error()
	default:
		return err
	}
	return nil
}
