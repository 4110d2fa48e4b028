package vectorcheck

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json"

	"bothy.example/terminal/conformance/nk"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/channel"
	"bothy.example/terminal/reference/protocol/frame"
)

func checkRecording(text []byte) (report tally, err error) {
	var file struct {
		Format    int    `json:"format"`
		Protocol  string `json:"protocol"`
		Scenarios []any  `json:"scenarios"`
	}
	switch err := json.Unmarshal(text, &file); {
	case err != nil:
		return tally{}, explain(text, err)
	case file.Format == 0 || file.Protocol == "" || file.Scenarios == nil:
		return tally{}, errors.New(`a recording needs "format", "protocol" and "scenarios"`)
	case file.Format != 1:
		return tally{}, fmt.Errorf("it is a recording of format %d, and this program reads format 1", file.Format)
	case file.Protocol != nk.ProtocolName && file.Protocol != protocol.Name:
		return tally{others: len(file.Scenarios)}, nil
	}
	for i, entry := range file.Scenarios {
		f, label := newFields(entry), fmt.Sprintf("scenario %d", i+1)
		if name, ok := f.members["name"].(string); ok {
			label += fmt.Sprintf(" %.80q", name)
		}
		t := readScenario(f)
		mismatch := checkKeyPairs(f)
		if *f.err != nil {
			return tally{}, fmt.Errorf("%s: %w", label, *f.err)
		}
		if mismatch == nil {
			mismatch = t.replay()
		}
		if mismatch == nil {
			mismatch = checkFrames(t.messages[2:])
		}
		report.add(label, mismatch)
	}
	return report, nil
}

func readScenario(f fields) *transcript {
	session, host := f.id("session_id"), f.id("host_id")
	t := &transcript{
		devicePrologue: channel.Prologue(session, host), hostPrologue: channel.Prologue(session, host),
		session: &session, host: &host,
		deviceEphemeral: f.key("initiator_ephemeral_private"), hostPublic: f.key("responder_static_public"),
		hostStatic: f.key("responder_static_private"), hostEphemeral: f.key("responder_ephemeral_private"),
		messages: []message{handshakeMessage(f, 1), handshakeMessage(f, 2)},
		hash:     f.bytes("handshake_hash"),
	}
	for i, m := range f.list("transport") {
		from := m.text("from")
		if from != "device" && from != "host" {
			m.fail("from", `is neither "device" nor "host"`)
		}
		name := fmt.Sprintf("transport message %d (transport[%d])", i+1, i)
		t.messages = append(t.messages, message{name, from == "device", m.bytes("frame"), m.bytes("message")})
	}
	return t
}

// handshakeMessage also takes a payload that is written as text. The message's length tells which it is.
func handshakeMessage(f fields, n int) message {
	name := fmt.Sprint("message", n)
	m := message{fmt.Sprintf("message %d (%s)", n, name), n == 1, []byte(f.text(name + "_payload")), f.bytes(name)}
	if len(m.plaintext) != len(m.wire)-keySize-channel.Overhead {
		m.plaintext = f.bytes(name + "_payload")
	}
	return m
}

func checkKeyPairs(f fields) (first *difference) {
	for _, name := range []string{"responder_static", "initiator_ephemeral", "responder_ephemeral"} {
		derived, stated := channel.NewKey(f.key(name+"_private")).Public(), f.key(name+"_public")
		if first == nil && derived != stated {
			first = differs(name+"_public, derived from "+name+"_private", stated[:], derived[:])
		}
	}
	return first
}

// checkFrames leaves their order alone: a recording may be a list of samples.
func checkFrames(transport []message) *difference {
	for _, m := range transport {
		f, err := frame.Parse(m.plaintext, m.sender())
		if err != nil {
			return &difference{step: fmt.Sprintf("%s decrypts, but its frame is refused: %v", m.name, err)}
		}
		if again, _ := frame.Append(nil, f); !bytes.Equal(again, m.plaintext) {
			return differs(m.name+", its frame encoded again", m.plaintext, again)
		}
	}
	return nil
}
