package stream

import (
	"math"
	"time"

	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/frame"
)

// A Host is the host's side of one session's streams. It holds numbers alone.
// The caller keeps the bytes: the scrollback, and the input that waits for the
// PTY, whose length it passes as queued.
type Host struct {
	window, capacity int
	keepsAll         bool // EXE-11

	turn   uint32
	device protocol.ID // whose turn it is
	input  uint64      // the position after the last byte received in this turn

	output    uint64 // the position after the last byte printed
	confirmed uint64 // the device has all output before this position
	exited    bool
	exitCode  int32

	awaited   bool      // the latest attachment resumes, and has not sent detach
	holdUntil time.Time // once it is lost (RES-11)
	channel   hostChannel
}

type hostPhase uint8

const (
	detached hostPhase = iota
	resumedDue
	replayBeginDue
	replaying
	live
	exitSent
)

type hostChannel struct {
	phase   hostPhase
	out     sender
	in      receiver
	replay  uint64 // its length; it is sent first
	replays bool
	from    uint64 // the position of the first live byte

	spokeAt time.Time
	quietAt time.Time // since when output is unacknowledged, and no frame has come
}

// NewHost returns the state of a session whose PTY is about to start. It gives
// window bytes of room for input. Its scrollback holds the last capacity bytes, at least one.
func NewHost(window, capacity int) Host { return Host{window: window, capacity: capacity, turn: 1} }

// KeepAll says that the output is a command's, of which no byte may give way (EXE-11).
// Its input gets as much room as its output, up to [CommandWindow].
func (h *Host) KeepAll() { h.keepsAll, h.window = true, max(h.window, min(h.capacity, CommandWindow)) }

// Attach makes the channel of device, which began with resume, the attachment.
// A replay would have replayLength bytes. Unless the turn continues, the caller
// discards the queued input (RES-8). After an error nothing has changed.
func (h *Host) Attach(device protocol.ID, resume frame.Frame, replayLength int, now time.Time) (continues bool, err error) {
	if resume.Output > h.output { // RES-10
		return false, ErrPosition
	}
	continues = resume.Turn == h.turn && (h.device.IsZero() || h.device == device)                  // RES-8
	if h.keepsAll && (!continues || resume.Replay || h.output-resume.Output > uint64(h.capacity)) { // EXE-11
		return false, ErrPosition
	}
	if !continues {
		h.turn, h.input = h.turn+1, 0
	}
	c := hostChannel{phase: resumedDue, out: sender{limit: uint64(resume.Room)}, from: resume.Output, spokeAt: now}
	if kept := h.output-resume.Output <= uint64(h.capacity); !continues || resume.Replay || !kept { // RES-10
		c.from, c.replays = h.output, h.output > 0
	}
	if c.replays {
		c.replay = uint64(replayLength)
	}
	h.device, h.confirmed, h.awaited, h.channel = device, c.from, true, c
	return continues, nil
}

// Replays reports whether the attachment begins with a replay.
func (h *Host) Replays() bool { return h.channel.replays }

// AttachBase makes a channel without the extension the attachment, which the caller serves (RES-8).
func (h *Host) AttachBase() {
	h.turn, h.device, h.input, h.awaited, h.channel = h.turn+1, protocol.ID{}, 0, false, hostChannel{}
}

// Receive takes a frame of the attachment. Unless it refuses a data frame, the
// caller queues its body. The caller itself acts on resize and close.
func (h *Host) Receive(f frame.Frame, now time.Time) error {
	c := &h.channel
	c.quietAt = now
	switch f.Type {
	case frame.Data:
		if err := c.in.accept(len(f.Data)); err != nil {
			return err
		}
		h.input += uint64(len(f.Data))
	case frame.Ack:
		if c.phase == resumedDue { // RES-3
			return ErrAck
		}
		if err := c.out.ack(f); err != nil {
			return err
		}
		h.confirmed = c.position(c.out.acked)
	case frame.Detach: // RES-23
		h.awaited, h.channel = false, hostChannel{}
	}
	return nil
}

// position returns the output position that the channel has reached after count bytes.
func (c hostChannel) position(count uint64) uint64 { return c.from + max(count, c.replay) - c.replay }

// Lost says that the attachment's connection has gone.
func (h *Host) Lost(now time.Time) {
	if h.channel.phase != detached {
		h.holdUntil, h.channel = now.Add(OutputHold), hostChannel{}
	}
}

// Room returns how many bytes the program may print now (RES-11). While a device
// is attached that is no more than it can take, which keeps Ctrl-C quick. During
// a replay it is 0, so the scrollback stands still.
func (h *Host) Room(now time.Time) int {
	c, kept := h.channel, uint64(h.capacity)-min(h.output-h.confirmed, uint64(h.capacity))
	switch {
	case h.keepsAll:
		return int(kept)
	case c.phase == live:
		unsent := h.output - c.position(c.out.sent)
		return int(min(kept, c.out.room()-min(unsent, c.out.room())))
	case c.phase != detached:
		return 0
	case h.awaited && now.Before(h.holdUntil):
		return int(kept)
	}
	return math.MaxInt
}

// RoomDue returns when Room grows by itself, or zero if it will not.
func (h *Host) RoomDue(now time.Time) time.Time {
	if h.channel.phase == detached && h.awaited && now.Before(h.holdUntil) {
		return h.holdUntil
	}
	return time.Time{}
}

// Print says that n bytes, no more than Room, went into the scrollback.
func (h *Host) Print(n int) { h.output += uint64(n) }

// Exit says that the program has ended, and all its output is printed.
func (h *Host) Exit(code int32) { h.exited, h.exitCode = true, code }

// Awaited reports whether the program's end has to wait for a device (RES-24).
func (h *Host) Awaited() bool { return h.awaited }

// A Send is a frame to send. The caller fills a data frame with Length bytes.
type Send struct {
	frame.Frame
	Length int
	// The bytes begin Behind bytes before the end: of the replay if Replayed, and else of the output.
	Behind   int
	Replayed bool
}

// Next returns the next frame for the attachment, if one is due.
func (h *Host) Next(queued int, now time.Time) (s Send, ok bool) {
	if s, ok = h.next(h.window-queued, now); ok {
		h.channel.spokeAt = now
	}
	return s, ok
}

func (h *Host) next(free int, now time.Time) (Send, bool) {
	c := &h.channel
	behind := h.output - c.position(c.out.sent)
	if c.phase == replaying {
		behind = c.replay - c.out.sent
	}
	var f frame.Frame
	switch n := c.out.next(behind); {
	case c.phase == detached || c.phase == exitSent:
		return Send{}, false
	case c.phase == resumedDue: // RES-9
		f = frame.Frame{Type: frame.Resumed, Turn: h.turn, Output: c.from, Room: c.in.tell(free, now).Room, Replay: c.replays, Input: h.input}
		if c.phase = live; c.replays {
			c.phase = replayBeginDue
		}
	case c.phase == replayBeginDue:
		f.Type, c.phase = frame.ReplayBegin, replaying
	case reached(c.in.due(free), now):
		f = c.in.tell(free, now)
	case n > 0:
		if c.out.sent == c.out.acked {
			c.quietAt = now
		}
		c.out.sent += n
		return Send{Frame: frame.Frame{Type: frame.Data}, Length: int(n), Behind: int(behind), Replayed: c.phase == replaying}, true
	case behind == 0 && c.phase == replaying:
		f.Type, c.phase = frame.ReplayEnd, live
	case behind == 0 && h.exited: // RES-24
		f, c.phase = frame.Frame{Type: frame.Exit, ExitCode: h.exitCode}, exitSent
	case reached(c.spokeAt.Add(heartbeat), now): // RES-18
		f = c.in.tell(free, now)
	default:
		return Send{}, false
	}
	return Send{Frame: f}, true
}

// Due returns when Next or Silent will next have news by time alone, or zero if never.
func (h *Host) Due(queued int) time.Time {
	c := h.channel
	if c.phase == detached || c.phase == exitSent {
		return c.silentAt()
	}
	return earliest(c.silentAt(), earliest(c.in.due(h.window-queued), c.spokeAt.Add(heartbeat)))
}

// Silent reports whether the attachment has to be given up (RES-21).
func (h *Host) Silent(now time.Time) bool { return reached(h.channel.silentAt(), now) }

func (c hostChannel) silentAt() time.Time {
	if c.out.sent == c.out.acked {
		return time.Time{}
	}
	return c.quietAt.Add(OutputHold)
}

// WaitingAck is the sign of life of a channel whose start has not yet taken effect.
// The first goes after [FirstSign], and one more after each [NextSign] (RES-18).
var WaitingAck = frame.Frame{Type: frame.Ack}

// The times of [WaitingAck].
const (
	FirstSign = ackDelay
	NextSign  = heartbeat
)
