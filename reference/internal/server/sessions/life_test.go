package sessions

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
)

var (
	epoch      = time.Unix(1_800_000_000, 0)
	testLimits = Limits{Open: 20 * time.Second, Confirm: 5 * time.Minute, Drain: time.Minute,
		Idle: 30 * time.Minute, Detach: 15 * time.Minute, MaxDuration: 12 * time.Hour}
	words = map[string]Event{
		"claim": {Kind: Claim}, "confirming": {Kind: Confirming}, "attached": {Kind: Attached}, "parted": {Kind: Parted},
		"idled": {Kind: Idled}, "granted": {Kind: Reissued}, "started": {Kind: Started}, "unlisted": {Kind: Unlisted},
		"parted-idle": {Kind: Parted, InputAt: epoch},
		"4101":        {Kind: Refused, Detail: protocol.DetailTokenExpired},
		"4104":        {Kind: Refused, Detail: protocol.DetailTokenInvalid},
		"exited":      {Kind: Ended, Reason: protocol.ReasonProcessExited},
		"revoked":     {Kind: Closed, Reason: protocol.ReasonAccessRevoked},
	}
)

// play runs a script of events and waits. "late-" marks an event of the session grant before.
func play(script string) string {
	now := epoch
	l := Opened(now, testLimits)
	for word := range strings.FieldsSeq(script) {
		name, late := strings.CutPrefix(word, "late-")
		e := words[name]
		if e.Generation = l.Generation; late {
			e.Generation--
		}
		if wait, err := time.ParseDuration(word); err == nil {
			now, e = now.Add(wait), Event{Kind: Tick}
		}
		l, _ = l.Step(e, now, testLimits)
	}
	return strings.TrimSpace(fmt.Sprintln(l.State, l.SessionGrant, l.Reason, l.Detail))
}

func TestLife(t *testing.T) {
	const running, detached = "claim started ", "claim started parted "
	for _, c := range [][2]string{
		// LIF-9
		{"claim attached", "opening claimed"},
		{running, "active claimed"},
		{detached, "detached void"},
		{"claim parted started", "detached void"},
		{detached + "granted claim", "detached claimed"},
		{detached + "granted claim attached", "active claimed"},
		// LIF-8, LIF-11
		{"19s", "opening pending"},
		{"20s", "closed void open_failed open_timeout"},
		{"19s granted 19s", "opening pending"},
		{"started 20s", "detached void"},
		{detached + "granted claim 20s", "detached void"},
		{"claim confirming 4m", "opening claimed"},
		{"claim confirming 5m", "closed void open_failed open_timeout"},
		{"claim confirming parted 20s", "closed void open_failed open_timeout"},
		// RLY-9
		{"claim 4101", "closed void open_failed token_expired"},
		{detached + "granted claim 4101", "detached void"},
		{detached + "granted claim 4104", "closed void open_failed token_invalid"},
		// RLY-10, RLY-16
		{running + "granted", "detached pending"},
		{running + "granted claim attached late-parted late-4104 late-idled", "active claimed"},
		{running + "granted late-claim", "detached pending"},
		{detached + "claim", "detached void"},
		// WSC-26
		{"unlisted", "opening pending"},
		{running + "unlisted", "closed void host_restarted"},
		// RLY-15
		{running + "exited exited 59s", "closed claimed process_exited"},
		{running + "exited 1m", "closed void process_exited"},
		{running + "exited parted", "closed void process_exited"},
		{running + "exited revoked", "closed void process_exited"},
		{detached + "granted exited", "closed void process_exited"},
		{running + "revoked exited", "closed void access_revoked"},
		// LIF-15, LIF-16, LIF-17
		{running + "idled", "closed void idle_timeout"},
		{running + "29m parted-idle 1m", "closed void idle_timeout"},
		{running + "1h granted 1m", "detached void"},
		{detached + "14m59s", "detached void"},
		{detached + "15m", "closed void detach_expired"},
		{detached + "14m granted claim parted 1m", "closed void detach_expired"},
		{detached + "14m granted claim attached parted 14m", "detached void"},
		{detached + "13h", "closed void detach_expired"},
		{running + "11h59m", "active claimed"},
		{running + "12h", "closed void max_duration"},
	} {
		if got := play(c[0]); got != c[1] {
			t.Errorf("after %q: %s, want %s", c[0], got, c[1])
		}
	}
}

// LIF-9, LIF-10
func TestAnyHistory(t *testing.T) {
	names := slices.Sorted(maps.Keys(words))
	rapid.Check(t, func(t *rapid.T) {
		now := epoch
		l := Opened(now, testLimits)
		for range 30 {
			e := words[rapid.SampledFrom(names).Draw(t, "event")]
			e.Generation = l.Generation - rapid.Int64Range(0, 1).Draw(t, "late")
			now = now.Add(rapid.SampledFrom([]time.Duration{0, 0, time.Second, time.Minute, time.Hour}).Draw(t, "wait"))
			next, _ := l.Step(e, now, testLimits)
			checkStep(t, l, next)
			l = next
			if due := l.Due(testLimits); l.Live() {
				_, early := l.Step(Event{Kind: Tick}, due.Add(-1), testLimits)
				_, onTime := l.Step(Event{Kind: Tick}, due, testLimits)
				if early || !onTime {
					t.Fatalf("%+v is due at %v, but a tick changes it before: %v, then: %v", l, due, early, onTime)
				}
			}
		}
	})
}

func checkStep(t *rapid.T, before, after Life) {
	same := before
	same.SessionGrant = after.SessionGrant
	switch {
	case before.State == api.SessionClosed && (after != same || !before.Live() && after.Live()):
		t.Fatalf("closed is final, but %+v became %+v", before, after)
	case after.State == api.SessionOpening && before.State != api.SessionOpening:
		t.Fatalf("%+v is opening again", before)
	case after.State == api.SessionActive && after.SessionGrant == Void:
		t.Fatalf("%+v is active without a grant", after)
	}
}
