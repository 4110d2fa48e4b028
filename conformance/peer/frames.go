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

// Bare returns a frame with no body.
func Bare(t frame.Type) []byte { return []byte{byte(t)} }

// Describe shows a frame on one line.
func Describe(f frame.Frame) string {
	switch f.Type {
	case frame.Start, frame.Resize:
		return fmt.Sprintf("%s %dx%d", f.Type, f.Cols, f.Rows)
	case frame.Data:
		return "data " + Quote(string(f.Data))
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

// Pattern returns n bytes of every value, in which no chunk repeats another.
func Pattern(n int) string {
	b := make([]byte, n)
	for i := range b {
		b[i] = byte(i + i/251)
	}
	return string(b)
}
