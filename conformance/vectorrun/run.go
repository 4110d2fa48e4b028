// Package vectorrun runs a vector's input on the Go reference, through its public
// packages. It reports a result and judges nothing.
package vectorrun

import (
	"encoding/hex"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"bothy.example/terminal/reference/protocol"
)

// result is a JSON object, as vectors/README.md gives it for each kind.
type result map[string]any

var kinds = map[string]func([]byte) (result, error){
	"prologue":         decoded(prologue),
	"cek":              decoded(cek),
	"fingerprint":      decoded(fingerprint),
	"initiator":        decoded(initiator),
	"responder":        decoded(responder),
	"message2_payload": decoded(message2Payload),
	"frame_encode":     decoded(frameEncode),
	"frame_decode":     decoded(frameDecode),
	"frame_order":      decoded(frameOrder),
	"message":          decodeMessage,
	"data_path":        decoded(dataPath),
	"pairing_code":     decoded(pairingCode),
	"noise_key":        decoded(noiseKey),
	"thumbprint":       decoded(thumbprint),
	"jws":              decoded(verifyJWS),
	"host_proof":       decoded(hostProof),
	"admission":        decoded(admit),
	"offer":            decoded(offer),
	"answer":           decoded(answer),
	"extension_frame":  decoded(frameDecode),
	"extension_order":  decoded(frameOrder),
	"terminal_facts":   decoded(terminalFacts),
	"lock_code":        decoded(lockCode),
	"lock_typed_code":  decoded(lockTypedCode),
	"lock_log":         decoded(lockLog),
	"lock_opening":     decoded(lockOpening),
	"lock_host":        decoded(lockHost),
	"lock_frame":       decoded(frameDecode),
	"lock_order":       decoded(frameOrder),
	"deadline":         decoded(deadline),
	"screen":           decoded(replayedScreen),
	"exec_frame":       decoded(frameDecode),
	"exec_order":       decoded(frameOrder),
	"exec_output":      decoded(execOutput),
}

// Kinds lists the kinds that Run knows.
func Kinds() []string { return slices.Sorted(maps.Keys(kinds)) }

// Run returns the reference's result, a JSON object. A refusal is a result too:
// an error means that the kind is unknown or that the input does not fit it.
func Run(kind string, input []byte) (json.RawMessage, error) {
	run, ok := kinds[kind]
	if !ok {
		return nil, fmt.Errorf("unknown kind %q", kind)
	}
	r, err := run(input)
	if err != nil {
		return nil, fmt.Errorf("unusable input: %w", err)
	}
	return json.Marshal(r)
}

func decoded[In any](run func(In) (result, error)) func([]byte) (result, error) {
	return func(input []byte) (result, error) {
		var in In
		if err := protocol.DecodeOpenJSON(input, &in); err != nil {
			return nil, err
		}
		return run(in)
	}
}

func verdict(ok bool) (result, error) { return result{"ok": ok}, nil }

type hexBytes []byte

func (b hexBytes) MarshalText() ([]byte, error) { return hex.AppendEncode(nil, b), nil }

func (b *hexBytes) UnmarshalText(text []byte) (err error) {
	*b, err = hex.AppendDecode(nil, text)
	return err
}

type hexKey [32]byte

func (k *hexKey) UnmarshalText(text []byte) error {
	if len(text) != hex.EncodedLen(len(k)) {
		return hex.ErrLength
	}
	_, err := hex.Decode(k[:], text)
	return err
}
