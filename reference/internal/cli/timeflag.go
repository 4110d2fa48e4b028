package cli

import (
	"errors"
	"strings"
	"time"

	"bothy.example/terminal/internal/duration"
)

// A timeFlag is a moment, or a distance from now whose direction the flag's meaning gives.
type timeFlag struct {
	moment   time.Time
	distance time.Duration
}

func (f *timeFlag) Type() string   { return "time" }
func (f *timeFlag) String() string { return "" }

func (f *timeFlag) Set(value string) error {
	value = strings.TrimSpace(value)
	for _, layout := range []string{time.RFC3339, time.DateOnly, time.DateTime, "2006-01-02 15:04"} {
		if moment, err := time.ParseInLocation(layout, value, time.Local); err == nil {
			*f = timeFlag{moment: moment}
			return nil
		}
	}
	distance, _ := duration.Parse(value)
	if distance <= 0 {
		return errors.New("give a time such as 90m, 8h or 30d, or a date such as 2031-01-31")
	}
	*f = timeFlag{distance: distance}
	return nil
}

// after returns the zero time if the flag is not set, as does before.
func (f timeFlag) after(now time.Time) time.Time {
	if f.distance == 0 {
		return f.moment
	}
	return now.Add(f.distance)
}

func (f timeFlag) before(now time.Time) time.Time {
	f.distance = -f.distance
	return f.after(now)
}
