package peer

import (
	"slices"
	"strings"

	"bothy.example/terminal/reference/protocol/frame"
)

// Flip returns a function that changes one bit of a copy of a message. A negative offset counts from the end.
func Flip(offset int) func([]byte) []byte {
	return func(m []byte) []byte {
		m = slices.Clone(m)
		m[(offset+len(m))%len(m)] ^= 1
		return m
	}
}

// A ChannelFault is something that a relay can do to a running channel, toward either role.
type ChannelFault struct {
	Name, Requirement, About string
	// Commit sends the faulty message, and then right ones for a receiver that carries on.
	// last is the message that was sent before.
	Commit func(c *Channel, last []byte)
}

// ChannelFaults lists the faults.
func ChannelFaults() []ChannelFault {
	damaged := func(damage func([]byte) []byte) func(*Channel, []byte) {
		return func(c *Channel, _ []byte) {
			right := c.Seal(Data("never"))
			c.SendBinary(damage(right))
			c.SendBinary(right) // for one that has not counted the bad message
			c.SendFrames(Data("never"))
		}
	}
	instead := func(bad func(c *Channel, last []byte) []byte) func(*Channel, []byte) {
		return func(c *Channel, last []byte) {
			c.SendBinary(bad(c, last))
			c.SendFrames(Data("never"), Data("never"))
		}
	}
	return []ChannelFault{
		{"tampered-body", "CHN-10", "a message with a changed byte", damaged(Flip(1))},
		{"tampered-tag", "CHN-10", "a message with a changed tag", damaged(Flip(-1))},
		{"truncated", "CHN-10", "a message without its last byte", damaged(func(m []byte) []byte { return m[:len(m)-1] })},
		{"shorter-than-a-tag", "CHN-10", "a message of 15 bytes", damaged(func(m []byte) []byte { return m[:15] })},
		{"empty", "CHN-10", "a message of no bytes", damaged(func([]byte) []byte { return nil })},
		{"replayed", "CHN-10", "a message that comes a second time", instead(func(_ *Channel, last []byte) []byte { return last })},
		{"reflected", "CHN-10", "a message under the key of the other direction", instead(func(c *Channel, _ []byte) []byte { return c.Reflect(Data("never")) })},
		{"plaintext", "CHN-10", "a frame that is not encrypted", instead(func(*Channel, []byte) []byte { return Data("never, and in the clear") })},
		{"two-in-one", "CHN-10", "two messages in one", instead(func(c *Channel, _ []byte) []byte {
			return append(c.Seal(Data("never")), c.Seal(Data("never"))...)
		})},
		{"dropped", "CHN-10", "the message after a dropped one", func(c *Channel, _ []byte) {
			c.Nonce++
			c.SendFrames(Data("never"))
		}},
		{"reordered", "CHN-10", "a message ahead of its turn", func(c *Channel, _ []byte) {
			first, second := c.Seal(Data("never")), c.Seal(Data("never"))
			c.SendBinary(second)
			c.SendBinary(first)
		}},
		{"oversized", "CHN-9", "a message of 65,536 bytes that decrypts", func(c *Channel, _ []byte) {
			c.SendFrames(Data(strings.Repeat("n", frame.MaxData+1)), Data("never"))
		}},
	}
}
