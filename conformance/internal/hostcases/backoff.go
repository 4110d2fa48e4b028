package hostcases

import (
	"fmt"
	"time"

	"bothy.example/terminal/conformance/internal/adapter"
	"bothy.example/terminal/conformance/internal/suite"
	"bothy.example/terminal/reference/protocol"
)

const (
	firstDelay   = 20 * time.Millisecond
	longestDelay = time.Second
	// longDelay is the least that is left of the longest delay when a host chooses it at random.
	longDelay = longestDelay / 3
	// mostShortDelays is more than it takes to get from the first delay to a long one, growing by half each time.
	mostShortDelays = 15
)

// backoffCases tell the host its delays, and so can see which it uses. A slow machine can only hide a fault.
func backoffCases() (cases []suite.Case) {
	add := func(name, requirements, about string, steps func(*run)) {
		cases = append(cases, bare("backoff/"+name, requirements, about, func(r *run) {
			r.settings.FirstDelayMS, r.settings.LongestDelayMS = firstDelay.Milliseconds(), longestDelay.Milliseconds()
			r.boot()
			steps(r)
		}).Needs(adapter.Backoff).Slow())
	}
	add("4111", "WSC-30", "after 4111 the host waits its longest delay at once", func(r *run) {
		since := time.Now()
		r.server.Control.Close(protocol.CloseHostDisabled, "")
		r.awaitDial(r.server.Dialled)
		r.expectNoEarlier("the next dial", since, longDelay)
	})
	for _, code := range []protocol.CloseCode{4000, 4009, 4113} {
		add(fmt.Sprint(code), "WSC-30", "the delays grow while every login ends so", func(r *run) {
			r.expectGrowth(func() {
				r.server.Control.Close(code, "")
				r.awaitDial(r.server.Dialled)
			}, func() { r.identify(r.accept(), r.server.Hello()) })
		})
	}
	add("failed-dials", "WSC-35", "the delays grow while every dial fails", func(r *run) {
		r.spoil(control, cutOff)
		r.server.Control.Drop()
		var seen int
		r.expectGrowth(func() { r.awaitDial(func() bool { return r.met(control) > seen }) }, func() { seen++ })
	})
	return cases
}

// expectGrowth times delay again and again, with between after each, until it is long.
func (r *run) expectGrowth(delay, between func()) {
	for range mostShortDelays {
		since := time.Now()
		if delay(); time.Since(since) >= longDelay {
			return
		}
		between()
	}
	r.Fail(r.Rule, fmt.Sprint("delays that grow towards ", longestDelay), "%d in a row of less than %s", mostShortDelays, longDelay.Round(time.Millisecond))
}
