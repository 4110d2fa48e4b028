package shell

import (
	"cmp"
	"fmt"
	"time"

	"bothy.example/terminal/internal/duration"
	"bothy.example/terminal/reference/device"
	"bothy.example/terminal/reference/internal/cli/tty"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
)

var causes = map[protocol.CloseReason]string{
	protocol.ReasonIdleTimeout:    "idle limit",
	protocol.ReasonDetachExpired:  "detach limit",
	protocol.ReasonMaxDuration:    "longest duration",
	protocol.ReasonSessionRevoked: "login expires",
	protocol.ReasonAccessRevoked:  "grant expires",
}

// Ends says in how long a session ends and why, as in "in 2h5m (idle limit)".
func Ends(left time.Duration, reason protocol.CloseReason) string {
	return fmt.Sprintf("in %s (%s)", roughly(left), cmp.Or(causes[reason], "a limit"))
}

func roughly(left time.Duration) string {
	switch {
	case left >= duration.Day:
		return duration.Format(left.Round(time.Hour))
	case left >= time.Minute:
		return duration.Format(left.Round(time.Minute))
	}
	return duration.Format(max(left, 0).Round(time.Second))
}

// Limits says what bounds the sessions of a host.
func Limits(l api.SessionLimits) string {
	idle := "input"
	if l.OutputCounts {
		idle = "input or output"
	}
	return fmt.Sprintf("%s without %s, %s detached, %s in all", duration.Format(api.Millis(l.IdleTimeoutMS)), idle,
		duration.Format(api.Millis(l.DetachGraceMS)), duration.Format(api.Millis(l.MaxSessionDurationMS)))
}

// An ending is the warning of a session's end (LIM-10).
type ending struct {
	long, short string // empty while there is none
	since       time.Time
	hidden      bool // the person has typed on after the time to read it
}

func endingOf(d device.Deadline) (long, short string) {
	minutes := max((time.Until(d.At)+time.Minute-1)/time.Minute, 1)
	return fmt.Sprintf("The session ends within %d min (%s).", minutes, cmp.Or(causes[d.Reason], "a limit")), fmt.Sprintf("Ends within %d min.", minutes)
}

// WarnOnce returns what writes a line when a warning begins, for a session that has no status line.
func WarnOnce(t *tty.Terminal) func(device.Deadline) {
	var warned bool
	return func(d device.Deadline) {
		if long, _ := endingOf(d); d.Warn && !warned {
			t.Say("bothy: %s", long)
		}
		warned = d.Warn
	}
}

// takeDeadline hears of the deadline. A warning that was hidden comes back for the last minute.
func (n *notices) takeDeadline(_ *device.Terminal, d device.Deadline) {
	long, short := endingOf(d)
	if d.Reason == protocol.ReasonIdleTimeout && n.person {
		long += " Any key keeps it."
	}
	var begins bool
	n.update(func() {
		e := &n.ending
		switch begins = d.Warn && (e.long == "" || e.hidden && time.Until(d.At) <= time.Minute); {
		case begins:
			*e = ending{long: long, short: short, since: time.Now()}
		case d.Warn:
			e.long, e.short = long, short
		default:
			*e = ending{}
		}
	})
	if begins && n.display != nil {
		n.display.Bell()
	} else if begins {
		n.terminal.Say("bothy: %s", long)
	}
}

// showHelp lists the escapes, and says when the session ends.
func (n *notices) showHelp(remote *device.Terminal, escape byte) {
	d, known := remote.Deadline()
	if !known {
		n.print(escapeHelp, string(escape))
		return
	}
	n.print(escapeHelp+"\nThe host's limits are %[2]s.\nThis session ends %[3]s, and at the latest %[4]s.",
		string(escape), Limits(d.Limits), Ends(time.Until(d.At), d.Reason), Ends(time.Until(d.Latest), d.LatestReason))
}
