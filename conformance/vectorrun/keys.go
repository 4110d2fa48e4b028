package vectorrun

import (
	"time"

	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/jws"
	"bothy.example/terminal/reference/protocol/token"
)

func fingerprint(in struct {
	Noise hexKey `json:"noise_public_key"`
	Auth  hexKey `json:"auth_public_key"`
}) (result, error) {
	return result{"fingerprint": protocol.Fingerprint(protocol.Bytes32(in.Noise), protocol.Bytes32(in.Auth))}, nil
}

func pairingCode(in struct {
	Code string `json:"code"`
}) (result, error) {
	return verdict(protocol.PairingCode.Check(in.Code) == nil)
}

func noiseKey(in struct {
	Key string `json:"noise_public_key"`
}) (result, error) {
	key, err := protocol.ParseBytes32(in.Key)
	return verdict(err == nil && protocol.ValidNoiseKey(key))
}

func thumbprint(in struct {
	Key protocol.JWK `json:"jwk"`
}) (result, error) {
	return result{"thumbprint": in.Key.Thumbprint()}, nil
}

func verifyJWS(in struct {
	Text string       `json:"jws"`
	Key  protocol.JWK `json:"jwk"`
}) (result, error) {
	object, err := jws.Parse(in.Text)
	if err != nil || object.Verify(in.Key) != nil {
		return verdict(false)
	}
	return result{"ok": true, "payload": hexBytes(object.Payload)}, nil
}

func hostProof(in struct {
	Proof     string           `json:"proof"`
	Key       protocol.JWK     `json:"jwk"`
	Challenge protocol.Bytes32 `json:"challenge"`
	Host      protocol.ID      `json:"host_id"`
	Now       int64            `json:"now_ms"`
	Leeway    int64            `json:"leeway_ms"`
}) (result, error) {
	return verdict(token.VerifyHostProof(in.Proof, in.Key, in.Host, in.Challenge, time.UnixMilli(in.Now), milliseconds(in.Leeway)) == nil)
}

func milliseconds(n int64) time.Duration { return time.Duration(n) * time.Millisecond }
