package stream

import (
	"cmp"
	"time"

	"bothy.example/terminal/reference/protocol/frame"
)

// A sender counts one direction of one channel, on the side that sends.
type sender struct {
	sent, acked, limit uint64
	step               uint64 // what the latest ack newly acknowledged
}

func (s sender) room() uint64 { return s.limit - s.sent }

// next returns the size of the next data frame, given how much is ready. Acks come
// at least once a second, so a frame of the size of one's step arrives in about as long.
func (s sender) next(ready uint64) uint64 {
	return min(ready, s.room(), max(s.step, minFrame), MaxFrame) // RES-3
}

func (s *sender) ack(f frame.Frame) error {
	limit := f.Received + uint64(f.Room)
	if f.Received < s.acked || f.Received > s.sent || limit < s.limit { // RES-4
		return ErrAck
	}
	if f.Received > s.acked {
		s.step = f.Received - s.acked
	}
	s.acked, s.limit = f.Received, limit
	return nil
}

// A receiver counts one direction of one channel, on the side that receives.
type receiver struct {
	received     uint64
	acked, limit uint64 // as last told
	toldAt       time.Time
	batch        uint64 // in place of ackBatch, for a small window
}

func (r *receiver) accept(n int) error {
	if r.received+uint64(n) > r.limit { // RES-3
		return ErrLimit
	}
	r.received += uint64(n)
	return nil
}

// tell returns an ack that gives free bytes of room.
func (r *receiver) tell(free int, now time.Time) frame.Frame {
	r.acked, r.limit, r.toldAt = r.received, r.limitWith(free), now
	return frame.Frame{Type: frame.Ack, Received: r.received, Room: uint32(r.limit - r.received)}
}

func (r receiver) limitWith(free int) uint64 {
	return max(r.limit, r.received+uint64(max(free, 0))) // RES-4
}

// due returns when the next ack has to go, or zero if it would say nothing new (RES-5).
func (r receiver) due(free int) time.Time {
	switch news := max(r.received-r.acked, r.limitWith(free)-r.limit); {
	case news == 0:
		return time.Time{}
	case news >= cmp.Or(r.batch, ackBatch):
		return r.toldAt
	}
	return r.toldAt.Add(ackDelay)
}
