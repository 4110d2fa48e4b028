package message_test

import (
	"fmt"

	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/message"
)

func Example() {
	text, _ := message.Encode(message.Heartbeat{ActiveSessions: 2})
	fmt.Printf("%s\n", text)
	m, _ := message.Decode(message.Control, protocol.Host, text)
	if heartbeat, ok := m.(*message.Heartbeat); ok {
		fmt.Println(heartbeat.ActiveSessions)
	}
	_, err := message.Decode(message.Stream, protocol.Device, text)
	fmt.Println(err)
	// Output:
	// {"op":"heartbeat","d":{"active_sessions":2}}
	// 2
	// unknown op
}
