package suite

import (
	"testing"
	"testing/synctest"
	"time"

	"bothy.example/terminal/conformance/internal/adapter"
	"bothy.example/terminal/internal/must"
)

// However long the timeout is, the slack bounds a time. One late run may be the machine's fault.
func TestOnlyACaseThatIsAlwaysLateFails(t *testing.T) {
	a := must.Get(adapter.Spawn(t.Context(), []string{"cat"}, &adapter.Log{}))
	defer a.Close()
	_ = a.Context().Done() // made on first use, which must not be under the false clock
	for name, c := range map[string]struct {
		takes []time.Duration
		want  Status
	}{
		"within the slack": {[]time.Duration{9 * time.Second}, Passed},
		"late twice":       {[]time.Duration{11 * time.Second, 11 * time.Second, time.Second}, Passed},
		"always late":      {[]time.Duration{11 * time.Second, 11 * time.Second, 11 * time.Second}, Failed},
	} {
		synctest.Test(t, func(t *testing.T) {
			runs := 0
			timed := New(name, "RES-19", "", func(e *Env) {
				came := false
				time.AfterFunc(c.takes[runs], func() { e.Update(func() { came = true }) })
				runs++
				e.Within(5*time.Second, e.Rule, "an event", func() bool { return came })
			})
			timed.Extension = ""
			runner := Runner{Adapters: []*adapter.Adapter{a}, Timeout: time.Minute, Slack: 5 * time.Second}
			if got := must.Get(runner.Run(t.Context(), []Case{timed}))[0]; got.Status != c.want || runs != len(c.takes) {
				t.Errorf("%s: %s after %d runs: %v", name, got.Status, runs, got.Failure)
			}
		})
	}
}
