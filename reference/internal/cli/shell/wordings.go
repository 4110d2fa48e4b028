package shell

import (
	"errors"
	"fmt"
	"strings"

	"bothy.example/terminal/reference/device"
	"bothy.example/terminal/reference/protocol/api"
)

// A warning is a set of things that may have been lost.
type warning uint8

const (
	inDoubt warning = 1 << iota // RES-17
	dropped                     // RES-15
	missing                     // RES-14
)

var warnings = []struct {
	warning
	long, short, atEnd string
}{
	{inDoubt, "Input may have been lost: check the line.", "Input may be lost.", "input from before a broken connection may have been lost."},
	{dropped, "Input past 16 MiB was dropped.", "Input dropped.", "input past 16 MiB was dropped while it could not be sent."},
	{missing, "Output may be missing.", "Output may be missing.", "output from the time of a broken connection may be missing."},
}

// wordings returns the status line, long and short, and the hold that it asks
// about. It never holds the input, which may be a password. It needs n.mu.
func (n *notices) wordings(down bool) (wordings []string, question device.Hold) {
	var long, short []string
	say := func(l, s string) { long, short = append(long, l), append(short, s) }
	status, due := n.status, n.due
	if status.Hold == device.InDoubt && n.person {
		due |= inDoubt
	}
	count := fmt.Sprintf("%d bytes", status.Waiting)
	if status.Waiting == 1 {
		count = "1 byte"
	}
	switch {
	case n.closing:
		return []string{"bothy: Closing the session."}, device.NoHold
	case down:
		why := whyDown(status.Cause)
		if status.Cause == nil && n.confirms {
			why = "Someone on the host has to agree."
		}
		say(why+" Attaching again; Ctrl-C stops.", "No link.")
		if due &= dropped; status.Waiting > 0 {
			say(count+" waiting.", count+" waiting.")
		}
	case status.Up && status.Hold != device.NoHold && status.Waiting > 0 && n.person:
		question, due = status.Hold, due&^missing
	}
	for _, w := range warnings {
		if due&w.warning != 0 {
			say(w.long, w.short)
		}
	}
	if e := n.ending; e.long != "" && !e.hidden && n.display != nil && question == device.NoHold {
		say(e.long, e.short)
	}
	if question != device.NoHold {
		say(count+" waiting. Ctrl-G y sends, Ctrl-G n discards.", "Send "+count+"? Ctrl-G y/n")
	}
	if long == nil {
		return nil, question
	}
	return []string{"bothy: " + strings.Join(long, " "), "bothy: " + strings.Join(short, " ")}, question
}

// whyDown leaves out details, such as a port, that differ from one attempt to the next.
func whyDown(err error) string {
	switch reaction, _ := device.React(err); {
	case errors.Is(err, device.ErrHostAway), device.IsProblem(err, api.CodeHostUnavailable):
		return "The host is not connected."
	case reaction == device.Wait:
		return "The server asks for a pause."
	case reaction == device.ReattachLater && !errors.As(err, new(*device.CutOff)):
		return "The server cannot be reached."
	}
	return "The link is down."
}

// warnAtEnd repeats the warnings as lines that stay, and tells of input that was left over.
func (n *notices) warnAtEnd(lost int) {
	n.mu.Lock()
	all := n.all
	n.mu.Unlock()
	for _, w := range warnings {
		if all&w.warning != 0 {
			n.terminal.Say("\nbothy: WARNING: %s", w.atEnd)
		}
	}
	if lost > 0 && n.person {
		n.terminal.Say("\nbothy: WARNING: some input was not sent, or may not have arrived (bytes: %d).", lost)
	}
}
