// Package stream holds the decisions of the extension resume: what each side may
// send, what it must keep, and where it goes on after a cut. It does no I/O and
// reads no clock. One method is one action of tla/Stream.tla.
//
// Both [Host] and [Device] are driven alike. The caller passes on each frame and
// each event, sends what Next returns until that returns false, and calls Next
// again at the time that Due names. Neither type is safe for concurrent use.
package stream

import (
	"errors"
	"time"
)

// The protocol's numbers.
const (
	// MaxWait is how long input may wait for a link and still be sent without asking (RES-16).
	MaxWait = 10 * time.Second
	// OutputHold is how long a program waits for a device that has gone, or is silent (RES-11, RES-21).
	OutputHold = 30 * time.Second

	ackBody  = 12       // RES-22
	ackBatch = 32 << 10 // RES-5
	minFrame = 4 << 10
)

// The reference's choices, each within the bounds of its rule.
const (
	// Window is the room of a side whose reader has taken everything.
	Window = 256 << 10
	// InputBound is how much unacknowledged input a device keeps (RES-15).
	InputBound = 1 << 20

	// MaxFrame fills two TLS records, with the 25 bytes of its type, tag and WebSocket header.
	MaxFrame = 32<<10 - 25

	ackDelay    = 500 * time.Millisecond // RES-5, RES-18
	heartbeat   = 4 * time.Second        // RES-18
	keyPatience = 4 * time.Second        // RES-19
	maxSilence  = 13 * time.Second       // RES-19
)

// The ways in which a frame is refused. Each fails the channel.
var (
	ErrLimit    = errors.New("data past the limit")
	ErrAck      = errors.New("an ack that cannot be true")
	ErrPosition = errors.New("a position that cannot be true")
)

// earliest takes the zero time for never.
func earliest(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}

func reached(at, now time.Time) bool { return !at.IsZero() && !now.Before(at) }
