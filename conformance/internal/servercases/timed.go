package servercases

import (
	"time"

	"bothy.example/terminal/conformance/internal/suite"
	"bothy.example/terminal/conformance/peer"
)

const (
	firstSpan = 2 * time.Second
	lastSpan  = 16 * time.Second
)

// spans gives some settings, each as a multiple of the case's span.
type spans map[string]float64

// timed is a case that waits out real limits. Some of its steps have to fit within them. So if it
// fails after a step that took a tenth of the span, it runs again with limits that are twice as long.
func timed(limits spans, name, requirements, about string, steps func(*run)) suite.Case {
	return chain(suite.New(name, requirements, about, func(e *suite.Env) {
		outer, rule := e.Script, e.Rule
		for span := firstSpan; ; span *= 2 {
			further := settings{}
			for name, times := range limits {
				further[name+"_ms"] = int64(times * float64(ms(span)))
			}
			e.Script, e.Rule = peer.NewScript(e.Adapter.Context(), outer.Patience()), rule
			r := &run{Env: e, span: span}
			err := r.Run(func() { r.perform(further, steps) })
			wire, slow := r.Wire(), peer.Read(r.Script, func() bool { return r.slowest > span/10 })
			r.Close()
			if e.Script = outer; err == nil {
				return
			}
			if !slow || span == lastSpan {
				for _, line := range wire {
					outer.Note("%s", line)
				}
				outer.Abort(err)
			}
		}
	})).Slow()
}

// took notes the time of a step that waits for no limit.
func (r *run) took(since time.Time) {
	if r.span > 0 {
		r.Update(func() { r.slowest = max(r.slowest, time.Since(since)) })
	}
}

// notBefore fails if less than a limit has passed since a time before its start.
func (r *run) notBefore(what string, since time.Time, limit time.Duration) {
	const rounding = 5 * time.Millisecond
	if passed := time.Since(since); passed < limit-rounding {
		r.Fail(r.Rule, what+" no sooner than after "+limit.String(), "after %s", passed.Round(time.Millisecond))
	}
}

// every calls step ten times a span, until the case ends or stop is called.
func (r *run) every(step func()) (stop func()) {
	stopped, script := false, r.Script
	go func() {
		_ = script.Run(func() { // the script keeps a failure
			for !script.Watch(r.span/10, func() bool { return stopped }) {
				step()
			}
		})
	}()
	stop = func() { script.Update(func() { stopped = true }) }
	script.Defer(stop)
	return stop
}
