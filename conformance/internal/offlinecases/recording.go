package offlinecases

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"strings"

	"bothy.example/terminal/conformance/internal/adapter"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/vectors"
)

// A scenario is one whole session of a recording.
type scenario struct {
	Name            string      `json:"name"`
	Session         protocol.ID `json:"session_id"`
	Host            protocol.ID `json:"host_id"`
	StaticPrivate   adapter.Hex `json:"responder_static_private"`
	StaticPublic    adapter.Hex `json:"responder_static_public"`
	DeviceEphemeral adapter.Hex `json:"initiator_ephemeral_private"`
	HostEphemeral   adapter.Hex `json:"responder_ephemeral_private"`
	Payload1        adapter.Hex `json:"message1_payload"`
	Message1        adapter.Hex `json:"message1"`
	Payload2        adapter.Hex `json:"message2_payload"`
	Message2        adapter.Hex `json:"message2"`
	Hash            adapter.Hex `json:"handshake_hash"`
	Transport       []transport `json:"transport"`
}

type transport struct {
	From    string      `json:"from"`
	Frame   adapter.Hex `json:"frame"`
	Message adapter.Hex `json:"message"`
}

var (
	kindOf  = map[string]string{"device": "initiator", "host": "responder"}
	notWord = regexp.MustCompile(`[^a-z0-9]+`)
)

// recordings returns every recorded scenario as one vector for each role.
func recordings() (all []vectors.Vector, _ error) {
	names, err := fs.Glob(vectors.Files, "recordings/*.json")
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		var file struct{ Scenarios []scenario }
		text, err := vectors.Files.ReadFile(name)
		if err == nil {
			err = json.Unmarshal(text, &file)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		language := strings.TrimSuffix(path.Base(name), ".json")
		for _, s := range file.Scenarios {
			for _, role := range []string{"device", "host"} {
				v := s.vector(role)
				v.ID = fmt.Sprintf("%s/recording/%s/%s", v.Kind, language, strings.Trim(notWord.ReplaceAllString(strings.ToLower(s.Name), "-"), "-"))
				v.About = "a session recorded in " + name
				all = append(all, v)
			}
		}
	}
	return all, nil
}

// vector returns the scenario as one role takes part in it.
func (s scenario) vector(role string) vectors.Vector {
	in := channelInput{Session: s.Session, Host: s.Host, Steps: []step{}}
	expected := struct {
		Message1 adapter.Hex   `json:"message1,omitzero"`
		Payload1 adapter.Hex   `json:"message1_payload,omitzero"`
		Message2 adapter.Hex   `json:"message2,omitzero"`
		Payload2 adapter.Hex   `json:"message2_payload,omitzero"`
		Hash     adapter.Hex   `json:"handshake_hash"`
		Steps    []adapter.Hex `json:"steps"`
	}{Hash: s.Hash, Steps: []adapter.Hex{}}
	if role == "device" {
		in.StaticPublic, in.Ephemeral, in.Payload1, in.Message2 = s.StaticPublic, s.DeviceEphemeral, append([]byte{}, s.Payload1...), s.Message2
		expected.Message1, expected.Payload2 = s.Message1, s.Payload2
	} else {
		in.StaticPrivate, in.Ephemeral, in.Message1, in.Payload2 = s.StaticPrivate, s.HostEphemeral, s.Message1, append([]byte{}, s.Payload2...)
		expected.Payload1, expected.Message2 = s.Payload1, s.Message2
	}
	for _, t := range s.Transport {
		next, result := step{Op: "receive", Bytes: t.Message}, t.Frame
		if t.From == role {
			next, result = step{Op: "send", Bytes: t.Frame}, t.Message
		}
		in.Steps, expected.Steps = append(in.Steps, next), append(expected.Steps, result)
	}
	return vectors.Vector{
		Kind: kindOf[role], Roles: []string{role}, Requirements: []string{"CHN-1", "CHN-2", "CHN-8"}, Level: vectors.Base,
		Input: encode(in), Expected: encode(expected),
	}
}
