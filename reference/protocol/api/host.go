package api

import (
	"time"

	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/message"
)

// A HostState is a step of a host's lifecycle.
type HostState string

// The states of a host.
const (
	HostPairing    HostState = "pairing"
	HostConfirming HostState = "confirming"
	HostActive     HostState = "active"
	HostDisabled   HostState = "disabled"
	HostRetired    HostState = "retired"
)

// A Host is a machine that runs shells. Changing one needs its Version in If-Match.
type Host struct {
	ID                 protocol.ID             `json:"id"`
	Name               string                  `json:"name"`
	State              HostState               `json:"state"`
	LLMCredentials     protocol.LLMCredentials `json:"llm_credentials"`
	DeclaredServerHost bool                    `json:"declared_server_host"`
	KeyGeneration      int64                   `json:"key_generation"`
	Profiles           []message.Profile       `json:"profiles"`
	Doctor             []message.Finding       `json:"doctor"`
	Connected          bool                    `json:"connected"`
	CreatedAt          time.Time               `json:"created_at"`
	Version            int64                   `json:"version"`

	DisabledReason       string                `json:"disabled_reason,omitzero"`
	Platform             string                `json:"platform,omitzero"`
	AssignedUserID       protocol.ID           `json:"assigned_user_id,omitzero"`
	CredentialHolderID   protocol.ID           `json:"credential_holder_id,omitzero"`
	ReportedIsServerHost *bool                 `json:"reported_is_server_host,omitzero"`
	NoisePublicKey       protocol.Bytes32      `json:"noise_public_key,omitzero"`
	AuthPublicKey        protocol.Bytes32      `json:"auth_public_key,omitzero"`
	Lock                 message.Lock          `json:"lock,omitzero"`
	KeyFingerprint       string                `json:"key_fingerprint,omitzero"`
	SessionUsers         []Assignment          `json:"session_users,omitzero"`
	ReportedSessionUsers []message.SessionUser `json:"reported_session_users,omitzero"`
	RequireLocalConfirm  *bool                 `json:"require_local_confirm,omitzero"`
	HostVersion          string                `json:"host_version,omitzero"`
	OSVersion            string                `json:"os_version,omitzero"`
	LastSeenAt           time.Time             `json:"last_seen_at,omitzero"`
}

// An Assignment gives a person a session user on a host.
type Assignment struct {
	UserID    protocol.ID `json:"user_id"`
	OSUser    string      `json:"os_user"`
	CreatedAt time.Time   `json:"created_at"`
}

// An AssignmentRequest asks for an [Assignment].
type AssignmentRequest struct {
	UserID protocol.ID `json:"user_id"`
	OSUser string      `json:"os_user"`
}

// CreateHostRequest is the body of POST /hosts.
type CreateHostRequest struct {
	Name           string      `json:"name"`
	Reason         string      `json:"reason"`
	AssignedUserID protocol.ID `json:"assigned_user_id,omitzero"`
}

// PairingCode answers POST /hosts and POST /hosts/{id}/pairing-code.
type PairingCode struct {
	HostID      protocol.ID `json:"host_id"`
	PairingCode string      `json:"pairing_code"`
	ExpiresAt   time.Time   `json:"expires_at"`
}

// PairRequest is the body of POST /hosts/pair.
type PairRequest struct {
	PairingCode    string                `json:"pairing_code"`
	NoisePublicKey protocol.Bytes32      `json:"noise_public_key"`
	AuthPublicJWK  protocol.JWK          `json:"auth_public_jwk"`
	Platform       string                `json:"platform"`
	HostVersion    string                `json:"host_version"`
	Profiles       []message.Profile     `json:"profiles"`
	SessionUsers   []message.SessionUser `json:"session_users"`
	OSVersion      string                `json:"os_version,omitzero"`
}

// Paired answers POST /hosts/pair.
type Paired struct {
	HostID         protocol.ID `json:"host_id"`
	KeyFingerprint string      `json:"key_fingerprint"`
	InstanceID     protocol.ID `json:"instance_id"`
}

// ConfirmHostRequest is the body of POST /hosts/{id}/confirm.
type ConfirmHostRequest struct {
	FingerprintPrefix  string                  `json:"fingerprint_prefix"`
	LLMCredentials     protocol.LLMCredentials `json:"llm_credentials"`
	DeclaredServerHost bool                    `json:"declared_server_host"`
	Reason             string                  `json:"reason"`
	CredentialHolderID protocol.ID             `json:"credential_holder_id,omitzero"`
	SessionUsers       []AssignmentRequest     `json:"session_users,omitzero"`
}

// UpdateHostRequest is the body of PATCH /hosts/{id}.
type UpdateHostRequest struct {
	Reason             string              `json:"reason"`
	Name               *string             `json:"name,omitzero"`
	AssignedUserID     protocol.ID         `json:"assigned_user_id,omitzero"`
	ClearAssignedUser  bool                `json:"clear_assigned_user,omitzero"`
	AddSessionUsers    []AssignmentRequest `json:"add_session_users,omitzero"`
	RevokeSessionUsers []protocol.ID       `json:"revoke_session_users,omitzero"`
}

// LLMCredentialsRequest is the body of PUT /hosts/{id}/llm-credentials.
type LLMCredentialsRequest struct {
	LLMCredentials     protocol.LLMCredentials `json:"llm_credentials"`
	Reason             string                  `json:"reason"`
	CredentialHolderID protocol.ID             `json:"credential_holder_id,omitzero"`
}

// HostStateRequest is the body of POST /hosts/{id}/state.
type HostStateRequest struct {
	State  HostState `json:"state"`
	Reason string    `json:"reason"`
}
