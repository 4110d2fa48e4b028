package peer

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/gorilla/websocket"

	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/frame"
)

// A Mode is how a [Flow] answers data.
type Mode int

// The modes.
const (
	Reading  Mode = iota // acknowledges at once, and gives the room back
	Stuck                // acknowledges at once, and gives no more room
	AcksLost             // only repeats its last ack
	Silent               // sends nothing by itself
)

// A Flow follows a channel in the background. With resume in force it keeps its own counts, holds the
// other side to RES-3, RES-4 and RES-22, acknowledges, and as a host gives signs of life. Its fields
// are read under the script's lock.
type Flow struct {
	// Live and Replayed are the data received, and Seen the frames that are neither data nor ack.
	Live, Replayed []byte
	Seen           []frame.Frame
	// Sent counts the data sent. Acked and Limit are the other side's latest word on it, and Acks counts its acks.
	Sent, Acked, Limit uint64
	Acks               int
	// Over says that the other side has closed, and that all its frames are in.
	Over bool

	s           *Script
	c           *Channel
	sending     sync.Mutex
	mode        Mode
	room        uint32
	told, given uint64 // the count and the limit of our latest ack
	open        bool   // the device has sent resume, or the host resumed
	replaying   bool
}

// Follow hands the channel over to a Flow. Frames are sent and received through that alone from then on.
func (c *Channel) Follow(inForce protocol.Extensions) *Flow {
	c.order.InForce = inForce
	f := &Flow{s: c.s, c: c}
	if !f.counts() {
		f.mode, f.Limit, f.given, f.open = Silent, math.MaxInt64, math.MaxInt64, true
	}
	go func() { _ = c.s.Run(f.read) }() // the script itself meets the failure
	if f.isHost() {
		f.Beat(time.Second) // far more often than RES-18 asks, so that a busy machine does not look like a dead link
	}
	return f
}

func (f *Flow) counts() bool { return f.c.order.InForce.Has(protocol.ExtResume) }

func (f *Flow) isHost() bool { return f.c.order.From == protocol.Device }

func (f *Flow) received() uint64 { return uint64(len(f.Live) + len(f.Replayed)) }

func (f *Flow) read() {
	for f.s.until(math.MaxInt64, f.c.Ready) && Read(f.s, func() bool { return len(f.c.inbox) > 0 }) {
		next := f.c.NextFrame("FRM-1", "a frame that may come now")
		var failure *Failure
		f.s.Update(func() {
			if failure = f.check(next); failure == nil {
				f.take(next)
			}
		})
		if failure != nil {
			f.s.Abort(failure)
		}
		if next.Type == frame.Data {
			f.acknowledge()
		}
	}
	f.s.Update(func() { f.Over = f.c.Closed() })
}

func (f *Flow) check(next frame.Frame) *Failure {
	fail := func(requirement, expected string, args ...any) *Failure {
		return &Failure{Requirement: requirement, Expected: fmt.Sprintf(expected, args...), Actual: Describe(next)}
	}
	isData, isAck := next.Type == frame.Data, next.Type == frame.Ack
	switch {
	case (isData || isAck) && !f.open && f.isHost():
		return fail("RES-3", "neither data nor ack before resumed")
	case isData && f.received()+uint64(len(next.Data)) > f.given:
		return fail("RES-3", "at most %d more bytes of data", f.given-f.received())
	case isData && len(next.Data) == 12 && f.isHost() && f.Seen[0].Type != frame.Start:
		return fail("RES-22", "no data of exactly 12 bytes")
	case isAck && !f.isHost() && len(f.Seen) == 0 && next.Received+uint64(next.Room) > 0:
		return fail("RES-4", "two zeros in an ack before resumed")
	case isAck && (next.Received < f.Acked || next.Received > f.Sent):
		return fail("RES-4", "an ack that has received from %d to %d", f.Acked, f.Sent)
	case isAck && next.Received+uint64(next.Room) < f.Limit:
		return fail("RES-4", "an ack whose limit is at least %d", f.Limit)
	}
	return nil
}

func (f *Flow) take(next frame.Frame) {
	switch {
	case next.Type == frame.Ack:
		f.Acked, f.Limit, f.Acks = next.Received, next.Received+uint64(next.Room), f.Acks+1
	case next.Type == frame.Data && f.replaying:
		f.Replayed = append(f.Replayed, next.Data...)
	case next.Type == frame.Data:
		f.Live = append(f.Live, next.Data...)
	default:
		f.Seen, f.replaying = append(f.Seen, next), next.Type == frame.ReplayBegin
		if next.Type == frame.Resume || next.Type == frame.Resumed {
			f.Limit = uint64(next.Room)
		}
	}
}

// Beat repeats the ack until the connection or the script ends.
func (f *Flow) Beat(every time.Duration) {
	go func() {
		for !f.s.until(every, f.c.Closed) && f.s.ctx.Err() == nil {
			f.acknowledge()
		}
	}()
}

func (f *Flow) acknowledge() {
	f.sending.Lock()
	defer f.sending.Unlock()
	var ack []byte
	var repeated bool
	f.s.Update(func() {
		told, given := f.told, f.given
		switch f.mode {
		case Silent:
			return
		case Reading:
			f.told, f.given = f.received(), max(f.given, f.received()+uint64(f.room))
		case Stuck:
			f.told = f.received()
		}
		ack, repeated = Ack(f.told, uint32(f.given-f.told)), told == f.told && given == f.given
	})
	if ack != nil && repeated {
		f.c.write(websocket.BinaryMessage, f.c.seal(ack)) // it would crowd the record of the wire
	} else if ack != nil {
		f.c.SendFrames(ack)
	}
}

// Set changes the mode. Unless that is Silent, an ack follows once the Flow has given its first room.
func (f *Flow) Set(mode Mode) {
	f.sending.Lock()
	f.s.Update(func() { f.mode = mode })
	f.sending.Unlock()
	if Read(f.s, func() bool { return f.open }) {
		f.acknowledge()
	}
}

// Give sends an ack that raises the limit by n.
func (f *Flow) Give(n uint64) {
	f.s.Update(func() { f.given += n })
	f.acknowledge()
}

// Send sends any frames, with no ack between them. The room of a resume or resumed is the one that the Flow keeps up.
func (f *Flow) Send(frames ...[]byte) {
	f.sending.Lock()
	defer f.sending.Unlock()
	f.s.Update(func() {
		for _, b := range frames {
			switch t := frame.Type(b[0]); {
			case t == frame.Data:
				f.Sent += uint64(len(b) - 1)
			case (t == frame.Resume || t == frame.Resumed) && !f.open && len(b) >= 17:
				f.room = binary.BigEndian.Uint32(b[13:])
				f.open, f.given = true, uint64(f.room)
			case t == frame.Exit, t == frame.Close, t == frame.Detach:
				f.mode = Silent
			}
		}
	})
	f.c.SendFrames(frames...)
}

// Wait is [Script.Wait], and fails at once if the other side closes first.
func (f *Flow) Wait(requirement, expected string, done func() bool) {
	var ok bool
	f.s.Wait(requirement, expected, func() bool { ok = done(); return ok || f.Over })
	if !ok {
		f.s.Fail(requirement, expected, "close %s", f.c.closing)
	}
}

// Write sends text as data, and waits for room where it has to.
func (f *Flow) Write(text string) {
	for text != "" {
		var n uint64
		f.Wait("RES-5", "an ack that gives room", func() bool {
			n = min(f.Limit-min(f.Sent, f.Limit), uint64(len(text)), frame.MaxData)
			return n > 0
		})
		if n == 12 && !f.isHost() {
			n-- // RES-22
		}
		f.Send(Data(text[:n]))
		text = text[n:]
	}
}

// Has reports whether a frame of this type has come. It is for use under the script's lock.
func (f *Flow) Has(t frame.Type) bool {
	return slices.ContainsFunc(f.Seen, func(seen frame.Frame) bool { return seen.Type == t })
}

// Await waits for the first frame of this type.
func (f *Flow) Await(requirement string, t frame.Type) frame.Frame {
	f.Wait(requirement, "the frame "+t.String(), func() bool { return f.Has(t) })
	return Read(f.s, func() frame.Frame {
		return f.Seen[slices.IndexFunc(f.Seen, func(seen frame.Frame) bool { return seen.Type == t })]
	})
}

// Position waits for the other side's resume or resumed, and returns what it says.
func (f *Flow) Position(requirement string) Position {
	if f.isHost() {
		return positionIn(f.Await(requirement, frame.Resume))
	}
	return positionIn(f.Await(requirement, frame.Resumed))
}

// AwaitAck waits until all data is acknowledged, and returns the room that is left.
func (f *Flow) AwaitAck() (room uint64) {
	f.Wait("RES-5", "an ack of all the data", func() bool { room = f.Limit - f.Sent; return f.Acked == f.Sent })
	return room
}

// AwaitAckOrClose waits until all data is acknowledged, or the other side has closed instead.
func (f *Flow) AwaitAckOrClose(requirement string) (closed bool) {
	f.s.Wait(requirement, "an ack of all the data, or a close", func() bool { closed = f.Acked != f.Sent; return !closed || f.Over })
	return closed
}

// Text returns the live data so far.
func (f *Flow) Text() string { return Read(f.s, func() string { return string(f.Live) }) }

// Parts reports whether the live data is as long as want, or ends otherwise than want does at that place.
// It is for use under the script's lock.
func (f *Flow) Parts(want string) bool {
	from := max(0, len(f.Live)-64)
	return len(f.Live) >= len(want) || string(f.Live[from:]) != want[from:len(f.Live)]
}

// Expect waits for as much live data as want, and compares all of it.
func (f *Flow) Expect(requirement, want string) {
	for n, done := 0, false; !done; n += 64 << 10 { // each step has its own patience
		f.Wait(requirement, "the data "+Quote(want), func() bool { done = f.Parts(want); return done || len(f.Live) > n })
	}
	SameBytes(f.s, requirement, "the data of this channel", want, f.Text())
}

// AwaitClose waits until the other side has closed, and all its frames are in.
func (f *Flow) AwaitClose(requirement, expected string) Closing {
	f.s.Wait(requirement, expected, func() bool { return f.Over })
	return *f.c.closing
}
