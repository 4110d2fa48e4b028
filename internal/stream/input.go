package stream

import "time"

// A Hold is why a device sends no input until the person has chosen.
type Hold uint8

// The holds. A later one outranks an earlier.
const (
	NoHold  Hold = iota
	Waited       // input has waited too long for a link (RES-16)
	InDoubt      // earlier input may be lost (RES-17)
)

// input is what a device has yet to see acknowledged.
type input struct {
	bound    int
	bytes    []byte
	position uint64    // of bytes[0]
	sent     int       // how many of the bytes have gone out
	since    time.Time // when they began to wait for a link
	hold     Hold
	isData   bool // of a command, so it is never held (EXE-12)
}

// Write takes as much of p as the bound allows (RES-15).
func (d *Device) Write(p []byte, now time.Time) int {
	in := &d.input
	if len(in.bytes) == 0 {
		in.since = now
	}
	n := min(len(p), in.bound-len(in.bytes))
	in.bytes = append(in.bytes, p[:n]...)
	return n
}

// Waiting returns how many bytes of input are not known to have arrived.
func (d *Device) Waiting() int { return len(d.input.bytes) }

// Hold returns why input is held, if it is.
func (d *Device) Hold() Hold { return d.input.hold }

// Release ends a hold, and lets the input that waits go.
func (d *Device) Release(now time.Time) { d.input.hold, d.input.since = NoHold, now }

// Discard ends a hold, and drops the input that has not gone out.
func (d *Device) Discard() { d.input.hold, d.input.bytes = NoHold, d.input.bytes[:d.input.sent] }

func (in *input) ready() int {
	if in.hold != NoHold {
		return 0
	}
	return len(in.bytes) - in.sent
}

func (in *input) send(n int) []byte {
	in.sent += n
	return in.bytes[in.sent-n : in.sent]
}

// began reports whether any input has gone out in this turn.
func (in *input) began() bool { return in.position > 0 || in.sent > 0 }

// acknowledge drops n bytes that have arrived. The others count as waiting from since on.
func (in *input) acknowledge(n int, since time.Time) {
	if n == 0 {
		return
	}
	in.position, in.sent, in.since = in.position+uint64(n), in.sent-n, since
	if in.bytes = in.bytes[n:]; len(in.bytes) == 0 {
		in.bytes = nil
	}
}

// resume makes all that is unacknowledged ready to go again (RES-12).
func (in *input) resume(now time.Time) {
	in.sent = 0
	// The monotonic clock stands still while a machine sleeps, and the wall clock does not.
	if waited := max(now.Sub(in.since), now.Round(0).Sub(in.since.Round(0))); len(in.bytes) > 0 && waited > MaxWait && !in.isData {
		in.hold = max(in.hold, Waited) // RES-16
	}
}

// restart begins a new turn. What has gone out may have arrived, and is never sent again (RES-12).
func (in *input) restart(inDoubt bool, now time.Time) {
	in.bytes, in.position = in.bytes[in.sent:], 0
	if in.resume(now); inDoubt {
		in.hold = InDoubt // RES-17
	}
}
