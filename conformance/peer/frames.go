package peer

import (
	"encoding/binary"
	"fmt"

	"bothy.example/terminal/reference/protocol/frame"
)

// Start returns a start frame. Like its siblings it checks nothing.
func Start(cols, rows uint16) []byte { return sized(frame.Start, cols, rows) }

// Resize returns a resize frame.
func Resize(cols, rows uint16) []byte { return sized(frame.Resize, cols, rows) }

func sized(t frame.Type, cols, rows uint16) []byte {
	return binary.BigEndian.AppendUint16(binary.BigEndian.AppendUint16(Bare(t), cols), rows)
}

// Data returns a data frame.
func Data(text string) []byte { return append(Bare(frame.Data), text...) }

// Exit returns an exit frame.
func Exit(code int32) []byte { return binary.BigEndian.AppendUint32(Bare(frame.Exit), uint32(code)) }

// A Position is what a resume or resumed frame says. Input is in resumed alone.
type Position struct {
	Turn   uint32
	Output uint64
	Replay bool
	Input  uint64
}

func (p Position) String() string {
	return fmt.Sprintf("turn %d, output %d, replay %t, input %d", p.Turn, p.Output, p.Replay, p.Input)
}

func positionIn(f frame.Frame) Position { return Position{f.Turn, f.Output, f.Replay, f.Input} }

func (p Position) frame(t frame.Type, room uint32) []byte {
	be := binary.BigEndian
	b := be.AppendUint32(be.AppendUint64(be.AppendUint32(Bare(t), p.Turn), p.Output), room)
	if p.Replay {
		return append(b, 1)
	}
	return append(b, 0)
}

// Resume returns a resume frame.
func (p Position) Resume(room uint32) []byte { return p.frame(frame.Resume, room) }

// Resumed returns a resumed frame.
func (p Position) Resumed(room uint32) []byte {
	return binary.BigEndian.AppendUint64(p.frame(frame.Resumed, room), p.Input)
}

// Ack returns an ack frame.
func Ack(received uint64, room uint32) []byte {
	return binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint64(Bare(frame.Ack), received), room)
}

// Terminal returns a terminal frame.
func Terminal(lines string) []byte { return append(Bare(frame.Terminal), lines...) }

// Lock returns a lock frame.
func Lock(opening string) []byte { return append(Bare(frame.Lock), opening...) }

// Bare returns a frame with no body.
func Bare(t frame.Type) []byte { return []byte{byte(t)} }

// Describe shows a frame on one line.
func Describe(f frame.Frame) string {
	switch f.Type {
	case frame.Start, frame.Resize:
		return fmt.Sprintf("%s %dx%d", f.Type, f.Cols, f.Rows)
	case frame.Signal:
		return fmt.Sprintf("signal %d, count %d", f.Signal, f.Count)
	case frame.Shut:
		return fmt.Sprintf("shut %d", f.Stream)
	case frame.Data, frame.Command, frame.Terminal:
		return f.Type.String() + " " + Quote(string(f.Data))
	case frame.Resume, frame.Resumed:
		return fmt.Sprintf("%s: %s, room %d", f.Type, positionIn(f), f.Room)
	case frame.Ack:
		return fmt.Sprintf("ack: received %d, room %d", f.Received, f.Room)
	case frame.Exit:
		return fmt.Sprintf("exit %d", f.ExitCode)
	}
	return f.Type.String()
}

// Quote shows the beginning of terminal bytes.
func Quote(text string) string {
	const most = 40
	if len(text) <= most {
		return fmt.Sprintf("%q", text)
	}
	return fmt.Sprintf("%q… (%d bytes)", text[:most], len(text))
}

// SameBytes fails unless got is want, and says where they part.
func SameBytes(s *Script, requirement, what, want, got string) {
	if want == got {
		return
	}
	at := 0
	for at < min(len(want), len(got)) && want[at] == got[at] {
		at++
	}
	if max(len(want), len(got)) <= 40 {
		s.Fail(requirement, what+": "+Quote(want), "%s", Quote(got))
	}
	s.Fail(requirement, fmt.Sprintf("%s: %d bytes, from offset %d on %s", what, len(want), at, Quote(want[at:])),
		"%d bytes, from offset %d on %s", len(got), at, Quote(got[at:]))
}

// Numbered returns n bytes of text in which every place can be told from every other.
func Numbered(n int) string {
	var b []byte
	for len(b) < n {
		b = fmt.Appendf(b, "%d,", len(b))
	}
	return string(b[:n])
}

// Pattern returns n bytes of every value, in which no chunk repeats another.
func Pattern(n int) string {
	b := make([]byte, n)
	for i := range b {
		b[i] = byte(i + i/251)
	}
	return string(b)
}
