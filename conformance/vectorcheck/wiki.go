package vectorcheck

import (
	"fmt"

	"github.com/go-json-experiment/json"

	"bothy.example/terminal/conformance/nk"
)

func checkWiki(text []byte) (report tally, err error) {
	var file struct {
		Vectors []any `json:"vectors"`
	}
	if err := json.Unmarshal(text, &file); err != nil {
		return tally{}, explain(text, err)
	}
	for i, entry := range file.Vectors {
		f, label := newFields(entry), fmt.Sprintf("vector %d", i+1)
		if name := protocolName(f); *f.err == nil && (name != nk.ProtocolName || f.members["fallback"] == true) {
			report.others++
			continue
		}
		t := readWiki(f)
		if *f.err != nil {
			return tally{}, fmt.Errorf("%s: %w", label, *f.err)
		}
		mismatch := t.replay()
		if f.members["fail"] == true {
			mismatch = invert(mismatch)
		}
		report.add(label, mismatch)
	}
	return report, nil
}

// protocolName allows for noise-c, whose files have it under "name".
func protocolName(f fields) string {
	if f.has("name") && !f.has("protocol_name") {
		return f.text("name")
	}
	return f.text("protocol_name")
}

func invert(m *difference) *difference {
	if m != nil {
		return nil
	}
	return &difference{step: `every step succeeds, but the vector says "fail"`}
}

func readWiki(f fields) *transcript {
	t := &transcript{
		devicePrologue: f.optional("init_prologue"), hostPrologue: f.optional("resp_prologue"),
		deviceEphemeral: f.key("init_ephemeral"), hostPublic: f.key("init_remote_static"),
		hostStatic: f.key("resp_static"), hostEphemeral: f.key("resp_ephemeral"),
		hash: f.optional("handshake_hash"),
	}
	for i, m := range f.list("messages") {
		name := fmt.Sprintf("transport message %d (messages[%d])", i-1, i)
		if i < 2 {
			name = fmt.Sprintf("message %d (messages[%d])", i+1, i)
		}
		t.messages = append(t.messages, message{name, i%2 == 0, m.bytes("payload"), m.bytes("ciphertext")})
	}
	if len(t.messages) < 2 {
		f.fail("messages", "lacks the two handshake messages")
	}
	return t
}
