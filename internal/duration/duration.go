// Package duration reads and writes lengths of time as people give them, with days.
package duration

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"time"
)

// Day is 24 hours, whatever the calendar does.
const Day = 24 * time.Hour

var errForm = errors.New("give a time with its unit, such as 90s, 15m, 12h or 7d")

// Parse is [time.ParseDuration] for a text that may begin with days, as in 7d, 1.5d and 1d12h.
func Parse(text string) (time.Duration, error) {
	days, rest, found := strings.Cut(text, "d")
	if !found {
		days, rest = "0", text
	} else if rest == "" {
		rest = "0s"
	}
	hours, dayErr := time.ParseDuration(days + "h")
	d, err := time.ParseDuration(rest)
	switch {
	case err != nil || dayErr != nil || strings.Trim(days, "0123456789.") != "":
		return 0, errForm
	case found && (strings.ContainsAny(rest, "+-") || rest == "0" || hours > (math.MaxInt64-d)/24):
		return 0, errForm
	}
	return 24*hours + d, nil
}

// Format writes d as [Parse] reads it, without the units of which it has none.
func Format(d time.Duration) string {
	if d < time.Minute {
		return d.String()
	}
	var text string
	for _, unit := range []struct {
		size time.Duration
		name string
	}{{Day, "d"}, {time.Hour, "h"}, {time.Minute, "m"}} {
		if d >= unit.size {
			text, d = text+fmt.Sprintf("%d%s", d/unit.size, unit.name), d%unit.size
		}
	}
	if d > 0 {
		text += d.String()
	}
	return text
}

// A Value is a command's flag.
type Value time.Duration

// Flag sets d to its default, and returns it as a flag.
func Flag(d *time.Duration, initial time.Duration) *Value {
	*d = initial
	return (*Value)(d)
}

// Type names the value in a command's help.
func (v *Value) Type() string { return "duration" }

func (v *Value) String() string { return Format(time.Duration(*v)) }

// Set takes the flag's text.
func (v *Value) Set(text string) error {
	d, err := Parse(text)
	*v = Value(d)
	return err
}
