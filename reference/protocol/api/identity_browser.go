package api

import (
	"encoding/json"
	"time"

	"bothy.example/terminal/reference/protocol"
)

// ConsoleHeader goes with every write by a console, with the value 1.
const ConsoleHeader = "X-Console-Request"

// A PasskeyChallenge begins a WebAuthn ceremony. PasskeyOptions is the JSON form
// of the publicKey member for navigator.credentials.create or get.
type PasskeyChallenge struct {
	ChallengeID    protocol.ID     `json:"challenge_id"`
	ExpiresAt      time.Time       `json:"expires_at"`
	PasskeyOptions json.RawMessage `json:"passkey_options"`
}

// InvitationChallengeRequest is the body of POST /auth/invitation/challenge.
type InvitationChallengeRequest struct {
	Code string `json:"code"`
}

// AcceptInvitationRequest is the body of POST /auth/invitation/accept.
type AcceptInvitationRequest struct {
	Code       string `json:"code"`
	DeviceName string `json:"device_name"`
	AddPasskeyRequest
}

// AddPasskeyRequest is the body of POST /passkeys.
type AddPasskeyRequest struct {
	ChallengeID protocol.ID     `json:"challenge_id"`
	Credential  json.RawMessage `json:"credential"`
	PasskeyName string          `json:"passkey_name"`
}

// ConsoleLoginRequest is the body of POST /auth/console/login.
type ConsoleLoginRequest struct {
	ChallengeID protocol.ID     `json:"challenge_id"`
	Credential  json.RawMessage `json:"credential"`
	DeviceName  string          `json:"device_name"`
}

// A Passkey is a person's WebAuthn credential.
type Passkey struct {
	ID         protocol.ID `json:"id"`
	UserID     protocol.ID `json:"user_id"`
	Name       string      `json:"name"`
	CreatedAt  time.Time   `json:"created_at"`
	LastUsedAt time.Time   `json:"last_used_at,omitzero"`
}

// An Action is what a native device asks a person to approve in a browser.
type Action string

// The actions.
const (
	ActionLogin  Action = "login"
	ActionOpen   Action = "open"   // the target is a host
	ActionAttach Action = "attach" // the target is a session
	ActionManage Action = "manage" // the changes that need a recent step-up, and no opening
)

// An ApprovalState is a step of an approval's life.
type ApprovalState string

// The states of an approval.
const (
	ApprovalPending  ApprovalState = "pending"
	ApprovalApproved ApprovalState = "approved"
	ApprovalDenied   ApprovalState = "denied"
	ApprovalUsed     ApprovalState = "used"
	ApprovalExpired  ApprovalState = "expired"
)

// LoginApprovalRequest is the body of POST /auth/login. The key of its DPoP proof becomes the device's.
type LoginApprovalRequest struct {
	DeviceName string        `json:"device_name"`
	StepUpJWK  *protocol.JWK `json:"step_up_jwk,omitzero"`
}

// StepUpApprovalRequest is the body of POST /approvals. [ActionManage] has neither target nor key.
type StepUpApprovalRequest struct {
	Action                 Action           `json:"action"`
	TargetID               protocol.ID      `json:"target_id,omitzero"`
	ClientEphemeralKeyHash protocol.Bytes32 `json:"client_ephemeral_key_hash,omitzero"`
}

// An Approval is a native device's request, which its person decides at URL.
type Approval struct {
	ID            protocol.ID   `json:"id"`
	Action        Action        `json:"action"`
	State         ApprovalState `json:"state"`
	DeviceName    string        `json:"device_name"`
	Address       string        `json:"address"` // from which the device asked
	AddsStepUpKey bool          `json:"adds_step_up_key"`
	TargetID      protocol.ID   `json:"target_id,omitzero"`
	Code          string        `json:"code,omitzero"` // for a login, only the device gets it, and the person types it
	URL           string        `json:"url"`
	CreatedAt     time.Time     `json:"created_at"`
	ExpiresAt     time.Time     `json:"expires_at"`
}

// ApproveRequest is the body of POST /approvals/{id}/approve.
type ApproveRequest struct {
	ChallengeID protocol.ID     `json:"challenge_id"`
	Credential  json.RawMessage `json:"credential"`
	Code        string          `json:"code,omitzero"` // for a login
}

// An ApprovalOutcome answers a device's wait. An approved login comes with Tokens, once.
type ApprovalOutcome struct {
	State  ApprovalState `json:"state"`
	Tokens *Tokens       `json:"tokens,omitzero"`
}
