// Package offlinecases holds the cases that need only the op "vector": the
// published vectors, the recordings, and handshakes with the Go reference.
package offlinecases

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"bothy.example/terminal/conformance/internal/adapter"
	"bothy.example/terminal/conformance/internal/suite"
	"bothy.example/terminal/conformance/peer"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/spec"
	"bothy.example/terminal/vectors"
)

// kindOrder puts first what an implementer builds first.
var kindOrder = []string{"prologue", "cek", "fingerprint", "initiator", "responder", "message2_payload", "frame_encode", "frame_decode", "frame_order"}

func rank(v vectors.Vector) int {
	if i := slices.Index(kindOrder, v.Kind); i >= 0 {
		return i
	}
	return len(kindOrder)
}

// All returns the offline cases of a role.
func All(role string) ([]suite.Case, error) {
	all, err := vectors.All()
	if err != nil {
		return nil, err
	}
	recorded, err := recordings()
	if err != nil {
		return nil, err
	}
	extended, err := vectors.Extensions()
	if err != nil {
		return nil, err
	}
	all = slices.Concat(all, recorded, extended)
	slices.SortStableFunc(all, func(a, b vectors.Vector) int { return rank(a) - rank(b) })
	var cases []suite.Case
	for _, v := range all {
		optional := role == "device" && v.Kind == "responder"
		if v.For(role) || optional {
			cases = append(cases, suite.Case{
				Name: "vector/" + v.ID, About: about(v), Requirements: v.Requirements, Level: spec.Level(v.Level),
				Extension: protocol.Extensions(v.Extension), Responder: optional, Run: func(e *suite.Env) { judge(e, v) },
			})
		}
	}
	return append(cases, interop(role)...), nil
}

func about(v vectors.Vector) string {
	switch {
	case v.Fault != "none" && v.Fault != "":
		return "the fault: " + v.Fault
	case v.About != "":
		return v.About
	}
	return "a faultless input"
}

// judge has the adapter run v, and returns the result, which has passed.
func judge(e *suite.Env, v vectors.Vector) json.RawMessage {
	result := e.Start("vector", adapter.Members{"kind": v.Kind, "input": v.Input}).About("of the kind " + v.Kind).Result(e.Rule)
	err := v.Judge(result)
	if err == nil {
		return result
	}
	mismatch, ok := errors.AsType[*vectors.Mismatch](err)
	if !ok {
		e.Fail(e.Rule, "a JSON object as the result", "%s", peer.Clip(string(result), 200))
	}
	want, got := shown(mismatch.Expected), shown(mismatch.Actual)
	hints := diagnose(v, result)
	if strings.EqualFold(want, got) {
		hints = append(hints, "only the case differs; hex is in lower case")
	} else if v.Kind == "cek" && mismatch.Path == "cek" {
		hints = append(hints, peer.EncodingHint(got))
	}
	e.Abort(&peer.Failure{
		Requirement: e.Rule, Expected: mismatch.Path + ": " + peer.Clip(want, 240), Actual: mismatch.Path + ": " + peer.Clip(got, 240),
		Hint: strings.TrimSpace(strings.Join(hints, "\n")),
	})
	return nil
}

func shown(value any) string {
	if value == nil {
		return "nothing"
	}
	return string(encode(value))
}

func encode(value any) json.RawMessage {
	text, _ := json.Marshal(value) // only JSON values and this package's types come here
	return text
}
