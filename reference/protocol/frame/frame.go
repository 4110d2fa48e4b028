// Package frame encodes and decodes the plaintext of transport messages.
package frame

import (
	"encoding/binary"
	"errors"
	"fmt"

	"bothy.example/terminal/reference/protocol"
)

// MaxData bounds the body of a data frame, so that it fits a Noise message
// with its type byte and tag.
const MaxData = protocol.MaxNoiseMessage - 1 - 16

// A Type is a frame's first byte.
type Type byte

// The types. Those from Resume on exist only while their extension is in force.
const (
	Start Type = iota + 1
	Data
	Resize
	Close
	Exit
	ReplayBegin
	ReplayEnd
	Resume
	Resumed
	Ack
	Detach
	Terminal
	Command
	EOF
	Signal
	Shut
	Lock
)

// MaxTerminal bounds the body of a terminal frame (TRM-1).
const MaxTerminal = 1024

// MaxLock bounds the body of a lock frame (LCK-9).
const MaxLock = 2048

// maxPosition keeps a u64 exact in JavaScript (RES-1).
const maxPosition = 1<<53 - 1

var types = [...]struct {
	name      string
	from      protocol.Role // or both, if empty
	min, max  int           // of the body
	extension protocol.Extensions
}{
	Start:       {"start", protocol.Device, 4, 4, ""},
	Data:        {"data", "", 1, MaxData, ""},
	Resize:      {"resize", protocol.Device, 4, 4, ""},
	Close:       {"close", protocol.Device, 0, 0, ""},
	Exit:        {"exit", protocol.Host, 4, 4, ""},
	ReplayBegin: {"replay_begin", protocol.Host, 0, 0, ""},
	ReplayEnd:   {"replay_end", protocol.Host, 0, 0, ""},
	Resume:      {"resume", protocol.Device, 17, 17, protocol.ExtResume},
	Resumed:     {"resumed", protocol.Host, 25, 25, protocol.ExtResume},
	Ack:         {"ack", "", 12, 12, protocol.ExtResume},
	Detach:      {"detach", protocol.Device, 0, 0, protocol.ExtResume},
	Terminal:    {"terminal", protocol.Device, 1, MaxTerminal, protocol.ExtTerminal},
	Command:     {"command", protocol.Device, 1, MaxData, protocol.ExtExec},
	EOF:         {"eof", protocol.Device, 0, 0, protocol.ExtExec},
	Signal:      {"signal", protocol.Device, 5, 5, protocol.ExtExec},
	Shut:        {"shut", protocol.Device, 1, 1, protocol.ExtExec},
	Lock:        {"lock", protocol.Device, 1, MaxLock, protocol.ExtLock},
}

func (t Type) known() bool { return Start <= t && int(t) < len(types) }

// existsWith reports whether t is of the base, or of one of these extensions (EXT-7).
func (t Type) existsWith(inForce protocol.Extensions) bool {
	return t.known() && (types[t].extension == "" || inForce.Has(types[t].extension) || t == Command && inForce.Has(protocol.ExtExecPTY))
}

// String returns the name that the specification gives t.
func (t Type) String() string {
	if !t.known() {
		return "unknown"
	}
	return types[t].name
}

// SentBy reports whether role may send frames of type t.
func (t Type) SentBy(role protocol.Role) bool {
	return t.known() && role != protocol.Server && (types[t].from == "" || types[t].from == role)
}

// A Frame uses only the fields of its type.
type Frame struct {
	Type       Type
	Cols, Rows uint16 // start, resize
	ExitCode   int32  // exit
	Data       []byte // data, terminal, command, lock

	Turn     uint32 // resume, resumed
	Output   uint64 // resume, resumed
	Replay   bool   // resume, resumed
	Input    uint64 // resumed
	Received uint64 // ack
	Room     uint32 // resume, resumed, ack

	Signal SignalNumber // signal
	Count  uint32       // signal
	Stream Stream       // shut
}

// The ways in which a frame is refused.
var (
	ErrType      = errors.New("empty frame, or unknown type")
	ErrDirection = errors.New("frame from the wrong side")
	ErrSize      = errors.New("frame of a wrong size")
	ErrValue     = errors.New("frame with a wrong value")
	ErrOrder     = errors.New("frame out of order")
)

// Append appends f's encoding to dst (FRM-1).
func Append(dst []byte, f Frame) ([]byte, error) {
	if err := f.check(); err != nil {
		return nil, err
	}
	dst = append(dst, byte(f.Type))
	switch be := binary.BigEndian; f.Type {
	case Start, Resize:
		dst = be.AppendUint16(be.AppendUint16(dst, f.Cols), f.Rows)
	case Data, Terminal, Command, Lock:
		dst = append(dst, f.Data...)
	case Signal:
		dst = be.AppendUint32(append(dst, byte(f.Signal)), f.Count)
	case Shut:
		dst = append(dst, byte(f.Stream))
	case Exit:
		dst = be.AppendUint32(dst, uint32(f.ExitCode))
	case Ack:
		dst = be.AppendUint32(be.AppendUint64(dst, f.Received), f.Room)
	case Resume, Resumed:
		dst = append(be.AppendUint32(be.AppendUint64(be.AppendUint32(dst, f.Turn), f.Output), f.Room), 0)
		if f.Replay {
			dst[len(dst)-1] = 1
		}
		if f.Type == Resumed {
			dst = be.AppendUint64(dst, f.Input)
		}
	}
	return dst, nil
}

// Parse decodes a frame that the role from has sent on a channel without
// extensions. Its Data points into b.
func Parse(b []byte, from protocol.Role) (Frame, error) { return ParseWith(b, from, "") }

// ParseWith is [Parse] for a channel on which extensions are in force.
func ParseWith(b []byte, from protocol.Role, inForce protocol.Extensions) (Frame, error) {
	if len(b) == 0 || !Type(b[0]).existsWith(inForce) { // FRM-2
		return Frame{}, ErrType
	}
	f, body := Frame{Type: Type(b[0])}, b[1:]
	if !f.Type.SentBy(from) { // FRM-3
		return Frame{}, fmt.Errorf("%w: %s", ErrDirection, f.Type)
	}
	if !f.Type.fits(len(body)) { // FRM-4
		return Frame{}, fmt.Errorf("%w: %s", ErrSize, f.Type)
	}
	switch be := binary.BigEndian; f.Type {
	case Start, Resize:
		f.Cols, f.Rows = be.Uint16(body), be.Uint16(body[2:])
	case Data, Terminal, Command, Lock:
		f.Data = body
	case Signal:
		f.Signal, f.Count = SignalNumber(body[0]), be.Uint32(body[1:])
	case Shut:
		f.Stream = Stream(body[0])
	case Exit:
		f.ExitCode = int32(be.Uint32(body))
	case Ack:
		f.Received, f.Room = be.Uint64(body), be.Uint32(body[8:])
	case Resume, Resumed:
		if body[16] > 1 { // RES-1
			return Frame{}, fmt.Errorf("%w: %s", ErrValue, f.Type)
		}
		f.Turn, f.Output, f.Room, f.Replay = be.Uint32(body), be.Uint64(body[4:]), be.Uint32(body[12:]), body[16] == 1
		if f.Type == Resumed {
			f.Input = be.Uint64(body[17:])
		}
	}
	if err := f.check(); err != nil {
		return Frame{}, err
	}
	return f, nil
}

func (t Type) fits(body int) bool { return types[t].min <= body && body <= types[t].max }

func (f Frame) check() error {
	switch {
	case !f.Type.known():
		return ErrType
	case (f.Type == Data || f.Type == Terminal || f.Type == Lock) && !f.Type.fits(len(f.Data)),
		(f.Type == Start || f.Type == Resize) && (f.Cols == 0 || f.Rows == 0):
		return fmt.Errorf("%w: %s", ErrSize, f.Type) // FRM-4
	case max(f.Output, f.Input, f.Received) > maxPosition,
		f.Type == Resume && f.Replay && f.Output != 0,
		f.Type == Resumed && f.Turn == 0:
		return fmt.Errorf("%w: %s", ErrValue, f.Type) // RES-1
	case f.Type == Command && !ValidCommand(f.Data),
		f.Type == Signal && (!f.Signal.Valid() || f.Count == 0),
		f.Type == Shut && !f.Stream.Valid():
		return fmt.Errorf("%w: %s", ErrValue, f.Type) // EXE-1
	}
	return nil
}
