package offlinecases

import (
	"encoding/hex"
	"encoding/json"
	"fmt"
	"strconv"

	"golang.org/x/crypto/chacha20poly1305"

	"bothy.example/terminal/conformance/internal/adapter"
	"bothy.example/terminal/conformance/nk"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/vectors"
)

// channelInput is the input of the kinds prologue, initiator and responder.
type channelInput struct {
	Session       protocol.ID `json:"session_id"`
	Host          protocol.ID `json:"host_id"`
	StaticPublic  adapter.Hex `json:"responder_static_public,omitzero"`
	StaticPrivate adapter.Hex `json:"static_private,omitzero"`
	Ephemeral     adapter.Hex `json:"ephemeral_private"`
	Payload1      adapter.Hex `json:"message1_payload,omitzero"`
	Message1      adapter.Hex `json:"message1,omitzero"`
	Payload2      adapter.Hex `json:"message2_payload,omitzero"`
	Message2      adapter.Hex `json:"message2,omitzero"`
	Steps         []step      `json:"steps"`
}

type step struct {
	Op    string      `json:"op"`
	Bytes adapter.Hex `json:"bytes"`
	Send  string      `json:"send,omitzero"`
}

type channelResult struct {
	Prologue string            `json:"prologue"`
	Message1 string            `json:"message1"`
	Message2 string            `json:"message2"`
	Hash     string            `json:"handshake_hash"`
	Steps    []string          `json:"steps"`
	Trace    map[string]string `json:"trace"`
}

// diagnose names the first value of the handshake that differs, and the mistake that explains the result.
func diagnose(v vectors.Vector, result json.RawMessage) (hints []string) {
	var in channelInput
	var out channelResult
	if json.Unmarshal(v.Input, &in) != nil || json.Unmarshal(result, &out) != nil {
		return nil
	}
	params, ok := in.params(v.Kind)
	if !ok {
		return nil
	}
	reported := out.values()
	if value, differs := nk.Compute(params).FirstDifference(reported); differs && v.Kind != "prologue" {
		hints = append(hints, fmt.Sprintf("the first value that differs is %s = %s", value.Name, value.How),
			fmt.Sprintf("  right: %.64x", value.Bytes), fmt.Sprintf("  yours: %.64x", reported[value.Name]))
		if len(out.Trace) == 0 {
			hints = append(hints, `with a "trace" in the result, the values before it are compared too`)
		}
	}
	mistake := nk.Diagnose(params, func(h *nk.Handshake) bool {
		_, differs := h.FirstDifference(reported)
		cipher := map[string]nk.Cipher{"initiator": h.Device, "responder": h.Host}[v.Kind]
		return !differs && sendsAs(cipher, in.Steps, out.Steps)
	})
	return append(hints, string(mistake))
}

// params reports false unless the input holds a handshake that succeeds.
func (in channelInput) params(kind string) (p nk.Params, ok bool) {
	p = nk.Params{SessionID: in.Session, HostID: in.Host, Payload1: in.Payload1, Payload2: in.Payload2}
	switch {
	case kind == "prologue":
		key := nk.Key{Private: make([]byte, 32)}
		p.InitiatorEphemeral, p.ResponderStatic, p.ResponderEphemeral = key, key, key
		return p, true
	case kind == "initiator" && len(in.Message2) >= 48:
		p.InitiatorEphemeral, p.ResponderStatic, p.ResponderEphemeral = nk.Key{Private: in.Ephemeral}, nk.Key{Public: in.StaticPublic}, nk.Key{Public: in.Message2[:32]}
		p.Payload2, ok = decrypt(p, "message2", in.Message2)
	case kind == "responder" && len(in.Message1) >= 48:
		p.InitiatorEphemeral, p.ResponderStatic, p.ResponderEphemeral = nk.Key{Public: in.Message1[:32]}, nk.Key{Private: in.StaticPrivate}, nk.Key{Private: in.Ephemeral}
		p.Payload1, ok = decrypt(p, "message1", in.Message1)
	}
	return p, ok
}

func decrypt(p nk.Params, name string, message []byte) ([]byte, bool) {
	h := nk.Compute(p)
	aead, err := chacha20poly1305.New(h.Get(name + "_k"))
	if err != nil {
		return nil, false
	}
	payload, err := aead.Open(nil, make([]byte, aead.NonceSize()), message[32:], h.Get(name+"_h_e"))
	return payload, err == nil
}

// values returns what the result shows of the handshake, by the names of package nk.
func (out channelResult) values() map[string][]byte {
	values := map[string][]byte{}
	add := func(name, text string) {
		if value, err := hex.DecodeString(text); err == nil && text != "" {
			values[name] = value
		}
	}
	for name, message := range map[string]string{"message1": out.Message1, "message2": out.Message2} {
		if len(message) > 64 {
			add(name+"_e", message[:64])
			add(name+"_ciphertext", message[64:])
		}
	}
	add("prologue", out.Prologue)
	add("handshake_hash", out.Hash)
	for name, text := range out.Trace {
		add(name, text)
	}
	return values
}

// sendsAs reports whether cipher gives every message that the adapter sent.
func sendsAs(cipher nk.Cipher, steps []step, results []string) bool {
	var nonce uint64
	for i, s := range steps[:min(len(steps), len(results))] {
		switch {
		case s.Op == "set_nonces":
			nonce, _ = strconv.ParseUint(s.Send, 10, 64)
		case s.Op != "send" || results[i] == vectors.Refused:
		case hex.EncodeToString(cipher.Seal(nonce, s.Bytes)) != results[i]:
			return false
		default:
			nonce++
		}
	}
	return true
}
