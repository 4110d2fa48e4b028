package stream

import (
	"time"

	"bothy.example/terminal/reference/protocol"
)

// Numbers are what a [Host] knows beyond one channel, and so what one process leaves to the next (SUR-4).
type Numbers struct {
	Input, Output, Confirmed uint64
	Turn                     uint32
	Device                   protocol.ID
	Awaited                  bool
}

// Numbers returns those of h.
func (h *Host) Numbers() Numbers {
	return Numbers{Input: h.input, Output: h.output, Confirmed: h.confirmed, Turn: h.turn, Device: h.device, Awaited: h.awaited}
}

// Restore has a new Host go on from n, as one whose channel was lost at that time.
func (h *Host) Restore(n Numbers, lost time.Time) {
	h.input, h.output, h.confirmed, h.turn, h.device, h.awaited = n.Input, n.Output, n.Confirmed, n.Turn, n.Device, n.Awaited
	h.holdUntil = lost.Add(OutputHold)
}
