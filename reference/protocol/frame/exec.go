package frame

import (
	"bytes"
	"encoding/binary"
	"errors"

	"bothy.example/terminal/reference/protocol"
)

// A SignalNumber names a signal in a signal frame, alike on every system.
type SignalNumber uint8

// The signals that a device can send to a command.
const (
	SIGHUP  SignalNumber = 1
	SIGINT  SignalNumber = 2
	SIGQUIT SignalNumber = 3
	SIGKILL SignalNumber = 9
	SIGUSR1 SignalNumber = 10
	SIGUSR2 SignalNumber = 12
	SIGTERM SignalNumber = 15
)

// Valid reports whether a signal frame may hold n.
func (n SignalNumber) Valid() bool {
	switch n {
	case SIGHUP, SIGINT, SIGQUIT, SIGKILL, SIGUSR1, SIGUSR2, SIGTERM:
		return true
	}
	return false
}

// A Stream is one of a command's two outputs.
type Stream uint8

// The streams.
const (
	Stdout Stream = 1
	Stderr Stream = 2
)

// Valid reports whether a record or a shut frame may hold s.
func (s Stream) Valid() bool { return s == Stdout || s == Stderr }

// ValidCommand reports whether a command frame can carry command.
func ValidCommand(command []byte) bool {
	return Command.fits(len(command)) && bytes.IndexByte(command, 0) < 0
}

// A record begins with RecordHeader bytes, and at most MaxRecord follow.
const (
	RecordHeader = 3
	MaxRecord    = 1<<16 - 1
)

// ErrRecord refuses the output of an exec session (EXE-10).
var ErrRecord = errors.New("output that is no sequence of records")

// AppendRecordHeader begins a record of 1 to [MaxRecord] bytes.
func AppendRecordHeader(dst []byte, s Stream, length int) []byte {
	return binary.BigEndian.AppendUint16(append(dst, byte(s)), uint16(length))
}

// Records keeps the place in the output of an exec session, however that is cut. The zero value is at its beginning.
type Records struct {
	header [RecordHeader]byte
	have   int // bytes of the header
	left   int // bytes of the record
}

// Cut takes bytes from the front of output, up to the end of a record, and returns the rest. The
// program wrote data, which may be empty, to the stream s. After an error r is of no further use.
func (r *Records) Cut(output []byte) (s Stream, data, rest []byte, err error) {
	if r.left == 0 {
		n := copy(r.header[r.have:], output)
		if r.have, output = r.have+n, output[n:]; r.have > 0 && !Stream(r.header[0]).Valid() {
			return 0, nil, nil, ErrRecord
		}
		if r.have < RecordHeader {
			return 0, nil, nil, nil
		}
		if r.have, r.left = 0, int(binary.BigEndian.Uint16(r.header[1:])); r.left == 0 {
			return 0, nil, nil, ErrRecord
		}
	}
	n := min(r.left, len(output))
	r.left -= n
	return Stream(r.header[0]), output[:n], output[n:], nil
}

// Whole reports whether the output so far ends where a record does, as it must at exit.
func (r *Records) Whole() bool { return r.have == 0 && r.left == 0 }

// fitsExec adds EXE-2 and EXE-12 to the patterns of the other extensions.
func (o *Order) fitsExec(f Frame) bool {
	switch {
	case f.Type == Start:
		return o.InForce.Exec() == "" || o.phase == commanded
	case !o.InForce.Has(protocol.ExtExec):
		return true
	case o.inputEnded && (f.Type == Data || f.Type == EOF):
		return false
	}
	o.inputEnded = o.inputEnded || f.Type == EOF
	return f.Type != Detach && (f.Type != Resumed || f.Turn == 1 && !f.Replay)
}
