package offlinecases

import (
	"encoding/hex"
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"testing"

	"bothy.example/terminal/conformance/nk"
	"bothy.example/terminal/vectors"
)

// mistaken returns what an initiator with this mistake sends for v, as far as it gets.
func mistaken(t *testing.T, v vectors.Vector, mistake nk.Mistake, traced bool) (json.RawMessage, bool) {
	var in channelInput
	if err := json.Unmarshal(v.Input, &in); err != nil {
		t.Fatal(err)
	}
	params, ok := in.params(v.Kind)
	if !ok {
		return nil, false
	}
	right := nk.Compute(params)
	params.Mistake = mistake
	h := nk.Compute(params)
	out := channelResult{Message1: hex.EncodeToString(h.Message1), Hash: vectors.Refused, Trace: map[string]string{}}
	for _, value := range h.Values {
		if traced {
			out.Trace[value.Name] = hex.EncodeToString(value.Bytes)
		}
	}
	var nonce uint64
	for _, s := range in.Steps {
		result := vectors.Refused
		if s.Op == "set_nonces" {
			nonce, _ = strconv.ParseUint(s.Send, 10, 64)
		} else if s.Op == "send" && slices.Equal(h.Message2, right.Message2) {
			result, nonce = hex.EncodeToString(h.Device.Seal(nonce, s.Bytes)), nonce+1
		}
		out.Steps = append(out.Steps, result)
	}
	return encode(out), true
}

func initiatorVectors(t *testing.T) []vectors.Vector {
	all, err := vectors.All()
	if err != nil {
		t.Fatal(err)
	}
	return slices.DeleteFunc(all, func(v vectors.Vector) bool { return v.Kind != "initiator" || v.Fault != "none" })
}

func TestClassicMistakesAreRecognised(t *testing.T) {
	all := initiatorVectors(t)
	for _, mistake := range nk.Mistakes() {
		recognised := slices.ContainsFunc(all, func(v vectors.Vector) bool {
			// Without a trace, a mistake after message 1 shows only as a refusal of message 2.
			result, ok := mistaken(t, v, mistake, mistake == nk.PlaintextHashed)
			return ok && slices.Contains(diagnose(v, result), string(mistake))
		})
		if !recognised {
			t.Errorf("no vector reveals that %s", mistake)
		}
	}
}

func TestTheFirstValueThatDiffersIsNamed(t *testing.T) {
	v := initiatorVectors(t)[0]
	for traced, want := range map[bool]string{true: "differs is message1_ck =", false: "differs is message1_ciphertext ="} {
		result, _ := mistaken(t, v, nk.HKDFArgumentsSwapped, traced)
		if hints := strings.Join(diagnose(v, result), "\n"); !strings.Contains(hints, want) {
			t.Errorf("want %q in:\n%s", want, hints)
		}
	}
	result, _ := mistaken(t, v, "", true)
	if hints := strings.Join(diagnose(v, result), ""); hints != "" {
		t.Errorf("a right result gets the hint %q", hints)
	}
}
