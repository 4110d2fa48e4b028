package demo

import (
	"crypto/ed25519"
	"encoding/json"
	"fmt"
	"io"
	"os"

	"bothy.example/terminal/reference/internal/atomicfile"
	"bothy.example/terminal/reference/protocol"
)

// credentials is what a client in any language needs to reach the demo's shell.
type credentials struct {
	URL          string      `json:"url"`
	HostID       protocol.ID `json:"host_id"`
	Profile      string      `json:"profile"`
	DeviceID     protocol.ID `json:"device_id"`
	LoginID      protocol.ID `json:"login_id"`
	AccessToken  string      `json:"access_token"`
	RefreshToken string      `json:"refresh_token"`
	DPoPJWK      privateJWK  `json:"dpop_jwk"`
	StepUpJWK    privateJWK  `json:"step_up_jwk"`
}

type privateJWK struct {
	protocol.JWK
	D protocol.Bytes32 `json:"d"`
}

func publicJWK(key ed25519.PrivateKey) protocol.JWK {
	return protocol.Ed25519JWK(protocol.Bytes32(key.Public().(ed25519.PublicKey)))
}

// WriteCredentials writes the owner's device to a file that appears whole, and for its user alone.
// It replaces only an empty file, or one that an earlier demo has left.
func (d *Demo) WriteCredentials(path string) error {
	if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && info.Size() > 0 && !holdsCredentials(path) {
		return fmt.Errorf("%s exists and is not a demo's: name another file", path)
	}
	private := func(key ed25519.PrivateKey) privateJWK {
		return privateJWK{publicJWK(key), protocol.Bytes32(key.Seed())}
	}
	t := d.Client.Tokens()
	text, err := json.MarshalIndent(credentials{
		d.Client.Server(), d.HostID, Profile, t.DeviceID, t.LoginID, t.AccessToken, t.RefreshToken, private(d.dpopKey), private(d.stepUpKey),
	}, "", "  ")
	if err != nil {
		return err
	}
	return atomicfile.Write(path, append(text, '\n'))
}

func holdsCredentials(path string) bool {
	f, err := os.Open(path)
	if err != nil {
		return false
	}
	defer f.Close()
	var members map[string]json.RawMessage
	return json.NewDecoder(io.LimitReader(f, protocol.MaxJSON)).Decode(&members) == nil && members["dpop_jwk"] != nil
}
