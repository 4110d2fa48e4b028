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

// The types.
const (
	Start Type = iota + 1
	Data
	Resize
	Close
	Exit
	ReplayBegin
	ReplayEnd
)

var names = [...]string{
	Start: "start", Data: "data", Resize: "resize", Close: "close",
	Exit: "exit", ReplayBegin: "replay_begin", ReplayEnd: "replay_end",
}

func (t Type) known() bool { return Start <= t && t <= ReplayEnd }

// String returns the name that the specification gives t.
func (t Type) String() string {
	if !t.known() {
		return "unknown"
	}
	return names[t]
}

// SentBy reports whether role may send frames of type t.
func (t Type) SentBy(role protocol.Role) bool {
	switch t {
	case Start, Resize, Close:
		return role == protocol.Device
	case Exit, ReplayBegin, ReplayEnd:
		return role == protocol.Host
	}
	return t == Data && role != protocol.Server
}

// A Frame uses only the fields of its type.
type Frame struct {
	Type       Type
	Cols, Rows uint16 // start, resize
	ExitCode   int32  // exit
	Data       []byte // data
}

// The ways in which a frame is refused.
var (
	ErrType      = errors.New("empty frame, or unknown type")
	ErrDirection = errors.New("frame from the wrong side")
	ErrSize      = errors.New("frame of a wrong size")
	ErrOrder     = errors.New("frame out of order")
)

// Append appends f's encoding to dst (FRM-1).
func Append(dst []byte, f Frame) ([]byte, error) {
	if err := f.check(); err != nil {
		return nil, err
	}
	dst = append(dst, byte(f.Type))
	switch f.Type {
	case Start, Resize:
		dst = binary.BigEndian.AppendUint16(dst, f.Cols)
		dst = binary.BigEndian.AppendUint16(dst, f.Rows)
	case Data:
		dst = append(dst, f.Data...)
	case Exit:
		dst = binary.BigEndian.AppendUint32(dst, uint32(f.ExitCode))
	}
	return dst, nil
}

// Parse decodes a frame that the role from has sent. Its Data points into b.
func Parse(b []byte, from protocol.Role) (Frame, error) {
	if len(b) == 0 || !Type(b[0]).known() { // FRM-2
		return Frame{}, ErrType
	}
	f, body := Frame{Type: Type(b[0])}, b[1:]
	if !f.Type.SentBy(from) { // FRM-3
		return Frame{}, fmt.Errorf("%w: %s", ErrDirection, f.Type)
	}
	if f.Type != Data && len(body) != f.Type.fixedSize() { // FRM-4
		return Frame{}, fmt.Errorf("%w: %s", ErrSize, f.Type)
	}
	switch f.Type {
	case Start, Resize:
		f.Cols, f.Rows = binary.BigEndian.Uint16(body), binary.BigEndian.Uint16(body[2:])
	case Data:
		f.Data = body
	case Exit:
		f.ExitCode = int32(binary.BigEndian.Uint32(body))
	}
	if err := f.check(); err != nil {
		return Frame{}, err
	}
	return f, nil
}

func (t Type) fixedSize() int {
	if t == Start || t == Resize || t == Exit {
		return 4
	}
	return 0
}

func (f Frame) check() error {
	switch {
	case !f.Type.known():
		return ErrType
	case f.Type == Data && (len(f.Data) == 0 || len(f.Data) > MaxData),
		(f.Type == Start || f.Type == Resize) && (f.Cols == 0 || f.Rows == 0):
		return fmt.Errorf("%w: %s", ErrSize, f.Type) // FRM-4
	}
	return nil
}
