package peer

import (
	"encoding/binary"

	"bothy.example/terminal/reference/protocol/frame"
)

// Command returns a command frame.
func Command(line string) []byte { return append(Bare(frame.Command), line...) }

// Signal returns a signal frame.
func Signal(number byte, count uint32) []byte {
	return binary.BigEndian.AppendUint32(append(Bare(frame.Signal), number), count)
}

// Shut returns a shut frame.
func Shut(stream byte) []byte { return append(Bare(frame.Shut), stream) }

// Record returns one record of a command's output.
func Record(stream byte, text string) string {
	return string(binary.BigEndian.AppendUint16([]byte{stream}, uint16(len(text)))) + text
}

// Streams takes a command's output apart, as far as it has come, without the reference's code for that.
func Streams(output []byte) (stdout, stderr string, ok bool) {
	var streams [3][]byte
	for len(output) >= 3 {
		stream, length := output[0], int(binary.BigEndian.Uint16(output[1:]))
		if stream != 1 && stream != 2 || length == 0 {
			return "", "", false
		}
		end := min(3+length, len(output))
		streams[stream], output = append(streams[stream], output[3:end]...), output[end:]
	}
	return string(streams[1]), string(streams[2]), true
}
