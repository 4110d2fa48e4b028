package message

import (
	"cmp"
	"time"

	"bothy.example/terminal/reference/protocol"
)

// Hello opens a control or data connection.
type Hello struct {
	ProtocolVersions    []int            `json:"protocol_versions"`
	Challenge           protocol.Bytes32 `json:"challenge"`
	ServerTime          time.Time        `json:"server_time"`
	HeartbeatIntervalMS int64            `json:"heartbeat_interval_ms"`
	HeartbeatMissLimit  int              `json:"heartbeat_miss_limit"`
	ClockLeewayMS       int64            `json:"clock_leeway_ms"`
	IdleTimeoutMS       int64            `json:"idle_timeout_ms"`
	DetachGraceMS       int64            `json:"detach_grace_ms"`
	JWKS                protocol.JWKS    `json:"jwks"`
	// Extensions answers the host's offer, on a control connection (EXT-4).
	Extensions protocol.Extensions `json:"extensions,omitzero"`
	// LongChallenge is the text of a challenge of more than 32 bytes. If set, it stands in for Challenge (WSC-34).
	LongChallenge string `json:"-"`
}

// maxChallenge is the most bytes that a host takes for a challenge.
const maxChallenge = 64

// ChallengeText returns the challenge as it travels, and as a host's proof repeats it.
func (h Hello) ChallengeText() string { return cmp.Or(h.LongChallenge, h.Challenge.String()) }

type helloOnWire struct {
	Hello
	Challenge string `json:"challenge"`
}

func (h Hello) onWire() helloOnWire { return helloOnWire{h, h.ChallengeText()} }

func (h *Hello) decode(d []byte) error {
	var wire helloOnWire
	if err := protocol.DecodeJSON(d, &wire); err != nil {
		return err
	}
	*h = wire.Hello
	switch challenge, err := protocol.DecodeBase64(wire.Challenge); {
	case err != nil || len(challenge) < len(h.Challenge) || len(challenge) > maxChallenge:
		return &protocol.FieldError{Pointer: "/challenge", Code: protocol.FieldInvalid}
	case len(challenge) == len(h.Challenge):
		h.Challenge = protocol.Bytes32(challenge)
	default:
		h.LongChallenge = wire.Challenge
	}
	return nil
}

// Identify holds what a host says on both of its channels.
type Identify struct {
	ProtocolVersion int         `json:"protocol_version"`
	HostID          protocol.ID `json:"host_id"`
	Proof           string      `json:"proof"`
	HostVersion     string      `json:"host_version"`
}

// ControlIdentify logs a host in on its control connection.
type ControlIdentify struct {
	Identify
	LiveSessions []protocol.ID `json:"live_sessions"`
}

// DataIdentify logs a host in on a data connection.
type DataIdentify struct {
	Identify
	SessionID protocol.ID `json:"session_id"`
}

// StreamHello opens a device's stream.
type StreamHello struct {
	ProtocolVersions []int     `json:"protocol_versions"`
	DPoPNonce        string    `json:"dpop_nonce"`
	ServerTime       time.Time `json:"server_time"`
}

// StreamIdentify logs a device in on a stream. The console leaves the last two out.
type StreamIdentify struct {
	ProtocolVersion int         `json:"protocol_version"`
	DeviceID        protocol.ID `json:"device_id"`
	AccessToken     string      `json:"access_token,omitzero"`
	DPoP            string      `json:"dpop,omitzero"`
}

// Op implements [Message].
func (Hello) Op() string { return "hello" }

// Op implements [Message].
func (StreamHello) Op() string { return "hello" }

// Op implements [Message].
func (ControlIdentify) Op() string { return "identify" }

// Op implements [Message].
func (DataIdentify) Op() string { return "identify" }

// Op implements [Message].
func (StreamIdentify) Op() string { return "identify" }
