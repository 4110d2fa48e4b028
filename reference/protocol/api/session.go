package api

import (
	"time"

	"bothy.example/terminal/reference/protocol"
)

// A SessionState is a step of a session's lifecycle.
type SessionState string

// The states of a session.
const (
	SessionOpening  SessionState = "opening"
	SessionActive   SessionState = "active"
	SessionDetached SessionState = "detached"
	SessionClosed   SessionState = "closed"
)

// A Session is one PTY and its processes, as the server sees it.
type Session struct {
	ID       protocol.ID  `json:"id"`
	HostID   protocol.ID  `json:"host_id"`
	UserID   protocol.ID  `json:"user_id"`
	DeviceID protocol.ID  `json:"device_id"`
	Profile  string       `json:"profile"`
	State    SessionState `json:"state"`
	OpenedAt time.Time    `json:"opened_at"`
	BytesIn  int64        `json:"bytes_in"`  // ciphertext from the device
	BytesOut int64        `json:"bytes_out"` // ciphertext from the host
	Version  int64        `json:"version"`

	StartedAt   time.Time            `json:"started_at,omitzero"`
	DetachedAt  time.Time            `json:"detached_at,omitzero"`
	ClosedAt    time.Time            `json:"closed_at,omitzero"`
	CloseReason protocol.CloseReason `json:"close_reason,omitzero"`
	CloseDetail protocol.CloseDetail `json:"close_detail,omitzero"`
	ExitCode    *int32               `json:"exit_code,omitzero"`

	// Exec is exec or exec-pty for a session that runs a command (EXE-5).
	Exec string `json:"exec,omitzero"`

	// A server with the extension limits gives these when it is asked with=limits (LIM-8).
	Name     string    `json:"name,omitzero"`
	Deadline *Deadline `json:"deadline,omitzero"`
}

// OpenRequest is the body of POST /hosts/{id}/terminal/sessions.
type OpenRequest struct {
	Profile                string           `json:"profile"`
	Cols                   uint16           `json:"cols"`
	Rows                   uint16           `json:"rows"`
	ClientEphemeralKeyHash protocol.Bytes32 `json:"client_ephemeral_key_hash"`
	WorkdirIndex           *int             `json:"workdir_index,omitzero"`
	PinChanged             bool             `json:"pin_changed,omitzero"`
	Name                   *string          `json:"name,omitzero"` // a server without the extension limits refuses it
}

// AttachRequest is the body of POST /terminal/sessions/{id}/attach.
type AttachRequest struct {
	Cols                   uint16           `json:"cols"`
	Rows                   uint16           `json:"rows"`
	ClientEphemeralKeyHash protocol.Bytes32 `json:"client_ephemeral_key_hash"`
	PinChanged             bool             `json:"pin_changed,omitzero"`
}

// A SessionGrant answers an open or an attach.
type SessionGrant struct {
	Session               Session          `json:"session"`
	SessionToken          string           `json:"session_token"`
	SessionTokenExpiresAt time.Time        `json:"session_token_expires_at"`
	StreamPath            string           `json:"stream_path"`
	NoisePublicKey        protocol.Bytes32 `json:"noise_public_key"`
	KeyFingerprint        string           `json:"key_fingerprint"`
	KeyGeneration         int64            `json:"key_generation"`
	NoiseProtocol         string           `json:"noise_protocol"`   // protocol.Noise
	PrologueVersion       string           `json:"prologue_version"` // protocol.Name

	AuthPublicKey protocol.Bytes32 `json:"auth_public_key,omitzero"` // for computing the fingerprint (CHN-16)
	LockSeq       int              `json:"lock_seq,omitzero"`        // the length of the lock's log (LCK-19)
}
