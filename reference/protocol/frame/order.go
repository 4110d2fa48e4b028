package frame

import (
	"fmt"

	"bothy.example/terminal/reference/protocol"
)

type phase int

const (
	first phase = iota
	replaying
	live
	ended
)

// An Order follows the frames that one side sends on one channel (FRM-5, FRM-11):
//
//	device: start (data | resize)* close?
//	host:   (replay_begin data* replay_end)? data* exit?
type Order struct {
	From  protocol.Role
	phase phase
}

// Next accepts t as the next frame, or refuses it and all that follow.
func (o *Order) Next(t Type) error {
	next, ok := o.after(t)
	if !ok || !t.SentBy(o.From) {
		o.phase = ended
		return fmt.Errorf("%w: %s", ErrOrder, t)
	}
	o.phase = next
	return nil
}

func (o *Order) after(t Type) (next phase, ok bool) {
	flowing := o.phase == live || o.phase == first && o.From == protocol.Host
	switch t {
	case Start:
		return live, o.phase == first
	case ReplayBegin:
		return replaying, o.phase == first
	case ReplayEnd:
		return live, o.phase == replaying
	case Close, Exit:
		return ended, flowing
	}
	if o.phase == replaying {
		return replaying, true
	}
	return live, flowing
}
