package frame

import (
	"fmt"

	"bothy.example/terminal/reference/protocol"
)

type phase int

const (
	first     phase = iota
	resumed         // the device has sent resume
	signed          // the device has sent lock
	described       // the device has sent terminal
	commanded       // the device has sent command
	replayDue       // the host has announced a replay
	replaying
	live
	ended
)

// An Order follows the frames that one side sends on one channel (FRM-5, FRM-11):
//
//	device: start (data | resize)* close?
//	host:   (replay_begin data* replay_end)? data* exit?
//
// Extensions add to these patterns (RES-2, TRM-1, EXE-2, LCK-9).
type Order struct {
	From    protocol.Role
	InForce protocol.Extensions
	phase   phase

	inputEnded bool // the device has sent eof
}

// Next is [Order.Accept] for a frame of which only the type is known.
func (o *Order) Next(t Type) error { return o.Accept(Frame{Type: t}) }

// Accept takes f as the next frame, or refuses it and all that follow.
func (o *Order) Accept(f Frame) error {
	after := o.afterHost
	if o.From == protocol.Device {
		after = o.afterDevice
	}
	next, ok := after(f, o.InForce.Has(protocol.ExtResume))
	if !ok || !f.Type.SentBy(o.From) || !f.Type.existsWith(o.InForce) || !o.fitsExec(f) {
		o.phase = ended
		return fmt.Errorf("%w: %s", ErrOrder, f.Type)
	}
	o.phase = next
	return nil
}

func (o *Order) afterDevice(f Frame, resumes bool) (next phase, ok bool) {
	greeted := o.phase == resumed || o.phase == first && !resumes
	ready := o.phase == signed || greeted && !o.InForce.Has(protocol.ExtLock)
	switch f.Type {
	case Lock:
		return signed, greeted
	case Resume:
		return resumed, o.phase == first
	case Terminal:
		return described, ready
	case Command:
		return commanded, ready || o.phase == described
	case Start:
		return live, ready || o.phase == described || o.phase == commanded
	case Close, Detach:
		return ended, o.phase == live
	}
	return live, o.phase == live
}

func (o *Order) afterHost(f Frame, resumes bool) (next phase, ok bool) {
	fresh := o.phase == first && !resumes
	switch {
	case f.Type == Resumed && f.Replay:
		return replayDue, o.phase == first
	case f.Type == Resumed:
		return live, o.phase == first
	case f.Type == Ack:
		return o.phase, o.phase != replayDue && o.phase != ended
	case f.Type == ReplayBegin:
		return replaying, fresh || o.phase == replayDue
	case f.Type == ReplayEnd:
		return live, o.phase == replaying
	case f.Type == Exit:
		return ended, fresh || o.phase == live
	case o.phase == replaying:
		return replaying, true
	}
	return live, fresh || o.phase == live
}
