package offlinecases

import (
	"crypto/rand"
	"encoding/json"
	"errors"

	"bothy.example/terminal/conformance/internal/adapter"
	"bothy.example/terminal/conformance/internal/suite"
	"bothy.example/terminal/conformance/peer"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/channel"
	"bothy.example/terminal/vectors"
)

// What the adapter is told wrongly, while the reference keeps to the truth.
var disagreements = []struct {
	name, requirements, about string
	apply                     func(*scenario)
}{
	{"wrong-prologue", "CHN-2 CHN-11", "the two sides have different session IDs", func(s *scenario) { s.Session = protocol.NewID() }},
	{"swapped-host-id", "CHN-2 CHN-11", "the two sides have different host IDs", func(s *scenario) { s.Host = protocol.NewID() }},
	{"wrong-static-key", "CHN-1 CHN-11", "the device has another key than the host's", func(s *scenario) {
		key := peer.NewKey()
		s.StaticPrivate, s.StaticPublic = key.Private, key.Public
	}},
}

func interop(adapterRole string) (cases []suite.Case) {
	for _, role := range []string{"device", "host"} {
		if role == "device" && adapterRole == "host" {
			continue
		}
		prefix := "interop/" + kindOf[role] + "/"
		some := []suite.Case{suite.New(prefix+"right", "CHN-1 CHN-2 CHN-8", "a handshake and messages both ways with the Go reference, under new keys",
			func(e *suite.Env) { judge(e, record(e, role).vector(role)) })}
		for _, d := range disagreements {
			some = append(some, suite.New(prefix+d.name, d.requirements, d.about+": the handshake fails",
				func(e *suite.Env) { disagree(e, role, d.apply) }).TwinOf(prefix+"right"))
		}
		for _, c := range some {
			c.Responder = role != adapterRole
			cases = append(cases, c)
		}
	}
	return cases
}

func disagree(e *suite.Env, role string, apply func(*scenario)) {
	truth := record(e, role)
	told := truth
	apply(&told)
	v, refused := told.vector(role), make([]string, len(truth.Transport))
	for i := range refused {
		refused[i] = vectors.Refused
	}
	expected := map[string]any{"message1_payload": vectors.Refused, "message2": vectors.Refused, "steps": refused}
	if role == "device" {
		expected = map[string]any{"message2_payload": vectors.Refused, "steps": refused}
	}
	v.Expected = encode(expected)
	result := judge(e, v)
	if role == "host" {
		return
	}
	var sent struct{ Message1 adapter.Hex }
	if err := json.Unmarshal(result, &sent); err != nil || len(sent.Message1) == 0 {
		e.Fail(e.Rule, "message1 in hex", "%s", peer.Clip(string(result), 200))
	}
	if _, err := truth.responder().ReadHandshake(sent.Message1); err == nil {
		e.Fail(e.Rule, "a message 1 that the reference refuses", "one that it reads")
	}
}

func (s scenario) responder() *channel.Channel {
	return channel.NewResponder(channel.Prologue(s.Session, s.Host), channel.NewKey([32]byte(s.StaticPrivate)), channel.NewKey([32]byte(s.HostEphemeral)))
}

// record runs the reference's channel under new keys. first sends first, so that
// the adapter shows its nonces before a refusal can silence it.
func record(e *suite.Env, first string) scenario {
	static := peer.NewKey()
	s := scenario{
		Session: protocol.NewID(), Host: protocol.NewID(), StaticPrivate: static.Private, StaticPublic: static.Public,
		DeviceEphemeral: peer.NewKey().Private, HostEphemeral: peer.NewKey().Private,
		Payload1: []byte(rand.Text()), Payload2: []byte(peer.HostInfo),
	}
	device := channel.NewInitiator(channel.Prologue(s.Session, s.Host), protocol.Bytes32(s.StaticPublic), channel.NewKey([32]byte(s.DeviceEphemeral)))
	sides := map[string]*channel.Channel{"device": device, "host": s.responder()}
	var errs []error
	keep := func(b []byte, err error) []byte {
		errs = append(errs, err)
		return b
	}
	s.Message1 = keep(device.WriteHandshake(s.Payload1))
	keep(sides["host"].ReadHandshake(s.Message1))
	s.Message2 = keep(sides["host"].WriteHandshake(s.Payload2))
	keep(device.ReadHandshake(s.Message2))
	s.Hash = device.HandshakeHash()
	other := map[string]string{"device": "host", "host": "device"}[first]
	for _, from := range []string{first, first, other, other, first, other} {
		f := peer.Data(rand.Text())
		s.Transport = append(s.Transport, transport{from, f, keep(sides[from].Seal(nil, f))})
	}
	if err := errors.Join(errs...); err != nil {
		e.Abort(err)
	}
	return s
}
