package duration

import (
	"testing"
	"time"
)

func TestParseAndFormat(t *testing.T) {
	for text, want := range map[string]time.Duration{
		"7d": 7 * Day, "1d12h": 36 * time.Hour, "30m": 30 * time.Minute, "1h1.5s": time.Hour + 1500*time.Millisecond, "200ms": 200 * time.Millisecond, "0s": 0, "-5s": -5 * time.Second,
	} {
		if got, err := Parse(text); got != want || err != nil || Format(want) != text {
			t.Errorf("%s is read as %v (%v), and written as %s", text, got, err, Format(want))
		}
	}
	if got, err := Parse("1.5d"); got != 36*time.Hour || err != nil {
		t.Errorf("1.5d is read as %v (%v)", got, err)
	}
	for _, text := range []string{"", "7", "d", "-1d", "1d-1h", "1h1d", "1d1d", "1d0", "7 d", "7days", "106752d", "106751d24h"} {
		if got, err := Parse(text); err == nil {
			t.Errorf("%q is read as %v", text, got)
		}
	}
}
