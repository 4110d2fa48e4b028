// Package message encodes and decodes the text messages of the three WebSocket channels.
package message

import (
	"encoding/json"
	"errors"

	"bothy.example/terminal/reference/protocol"
)

// MaxSize bounds a text message.
const MaxSize = protocol.MaxJSON

// A Channel is one of the three kinds of WebSocket.
type Channel string

// The channels.
const (
	Control Channel = "control" // host to server, one per host
	Data    Channel = "data"    // host to server, one per attachment
	Stream  Channel = "stream"  // device to server, one per attachment
)

// A Message is one of this package's message types.
type Message interface{ Op() string }

// ErrOp marks an op that this sender may not use on this channel.
var ErrOp = errors.New("unknown op")

type envelope[D any] struct {
	Op string `json:"op"`
	D  D      `json:"d"`
}

// Encode writes m, a value or a pointer, as a text message.
func Encode(m Message) ([]byte, error) {
	var d any = m
	if hello, ok := m.(interface{ onWire() helloOnWire }); ok {
		d = hello.onWire()
	}
	text, err := protocol.EncodeJSON(envelope[any]{m.Op(), d})
	if err == nil && len(text) > MaxSize {
		return nil, errors.New("the message is longer than 1 MiB")
	}
	return text, err
}

// Decode reads a message that from has sent on channel, and returns a pointer
// to its type. It checks the shape alone. On an error the receiver closes with 4002.
func Decode(channel Channel, from protocol.Role, text []byte) (Message, error) {
	return DecodeWith(channel, from, text, "")
}

// DecodeWith is [Decode] for a connection with extensions: for a hello those that
// were offered, and after it those in force (EXT-6, EXT-7).
func DecodeWith(channel Channel, from protocol.Role, text []byte, extensions protocol.Extensions) (Message, error) {
	var e envelope[json.RawMessage]
	if err := protocol.DecodeJSON(text, &e); err != nil {
		return nil, err
	}
	for _, m := range repertoire(channel, from, extensions) {
		if m.Op() == e.Op {
			if err := decode(e.D, m); err != nil {
				return nil, err
			}
			if hello, ok := m.(*Hello); ok && !hello.Extensions.Answers(extensions) {
				return nil, protocol.ErrExtensions
			}
			if report, ok := m.(*Report); ok && report.Lock != nil && !extensions.Has(protocol.ExtLock) {
				return nil, &protocol.FieldError{Pointer: "/lock", Code: protocol.FieldUnknown}
			}
			return m, nil
		}
	}
	return nil, ErrOp
}

// decode reads the member d into m. A few messages are not on the wire as they are in their type.
func decode(d []byte, m Message) error {
	if own, ok := m.(interface{ decode([]byte) error }); ok {
		return own.decode(d)
	}
	return protocol.DecodeJSON(d, m)
}

func repertoire(channel Channel, from protocol.Role, inForce protocol.Extensions) []Message {
	type sender struct {
		Channel
		protocol.Role
	}
	switch (sender{channel, from}) {
	case sender{Control, protocol.Server}:
		all := []Message{&Hello{}, &Ready{}, &HeartbeatAck{}, &SessionOpen{}, &SessionClose{}, &Error{}}
		if inForce.Has(protocol.ExtEndedAck) {
			all = append(all, &SessionEndedAck{})
		}
		if inForce.Has(protocol.ExtLock) {
			all = append(all, &LockStatements{})
		}
		if inForce.Has(protocol.ExtLimits) {
			all = append(all, &Limits{})
		}
		return all
	case sender{Control, protocol.Host}:
		all := []Message{
			&ControlIdentify{}, &Report{}, &Heartbeat{}, &SessionStarted{}, &SessionEnded{},
			&Reserved{"computer.started"}, &Reserved{"computer.state"}, &Reserved{"computer.ended"},
		}
		if inForce.Has(protocol.ExtLimits) {
			all = append(all, &Activity{})
		}
		return all
	case sender{Data, protocol.Server}:
		return []Message{&Hello{}}
	case sender{Data, protocol.Host}:
		return []Message{&DataIdentify{}}
	case sender{Stream, protocol.Server}:
		return []Message{&StreamHello{}}
	case sender{Stream, protocol.Device}:
		return []Message{&StreamIdentify{}}
	}
	return nil
}
