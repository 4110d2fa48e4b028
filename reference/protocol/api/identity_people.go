package api

import (
	"time"

	"bothy.example/terminal/reference/protocol"
)

// The kinds of secret code that this server has beside those of the protocol.
const (
	InvitationCode protocol.CodeKind = "inv"
	RefreshToken   protocol.CodeKind = "rft"
)

// The kinds of caller beside [SubjectUser].
const (
	SubjectAgent = "agent"
	SubjectApp   = "app"
)

// The reasons of a [Problem] on the routes for identity.
const (
	ReasonOwnerRequired       = "owner_required"
	ReasonLastOwner           = "last_owner"
	ReasonNameTaken           = "name_taken"
	ReasonUserDisabled        = "user_disabled"
	ReasonLimitReached        = "limit_reached"
	ReasonForeignRequest      = "foreign_request"
	ReasonClockSkew           = "clock_skew"
	ReasonCodeUnusable        = "code_unusable"
	ReasonCodeMismatch        = "code_mismatch"
	ReasonChallengeUnusable   = "challenge_unusable"
	ReasonSignatureInvalid    = "signature_invalid"
	ReasonNoStepUpKey         = "no_step_up_key"
	ReasonPasskeyRefused      = "passkey_refused"
	ReasonPasskeysUnavailable = "passkeys_unavailable"
	ReasonDeviceKind          = "device_kind"
)

// Me answers GET /me, and a console's login. An agent or app has only Kind, InstanceID and TokenID.
type Me struct {
	Kind       string      `json:"kind"`
	InstanceID protocol.ID `json:"instance_id"`
	User       *User       `json:"user,omitzero"`
	DeviceID   protocol.ID `json:"device_id,omitzero"`
	LoginID    protocol.ID `json:"login_id,omitzero"`
	TokenID    protocol.ID `json:"token_id,omitzero"`
	Limits     *Limits     `json:"limits,omitzero"`
}

// Limits are the server's settings from which a client works out a session's time left.
type Limits struct {
	IdleTimeoutMS           int64 `json:"idle_timeout_ms"`
	MaxSessionDurationMS    int64 `json:"max_session_duration_ms"`
	DetachGraceMS           int64 `json:"detach_grace_ms"`
	FingerprintConfirmChars int   `json:"fingerprint_confirm_chars"`
}

// A User is a person.
type User struct {
	ID        protocol.ID `json:"id"`
	Name      string      `json:"name"`
	Owner     bool        `json:"owner"`
	Disabled  bool        `json:"disabled"`
	CreatedAt time.Time   `json:"created_at"`
}

// CreateUserRequest is the body of POST /users.
type CreateUserRequest struct {
	Name  string `json:"name"`
	Owner bool   `json:"owner,omitzero"`
}

// UpdateUserRequest is the body of PATCH /users/{id}.
type UpdateUserRequest struct {
	Name     *string `json:"name,omitzero"`
	Owner    *bool   `json:"owner,omitzero"`
	Disabled *bool   `json:"disabled,omitzero"`
}

// A Group is a set of people that a grant can name.
type Group struct {
	ID        protocol.ID   `json:"id"`
	Name      string        `json:"name"`
	MemberIDs []protocol.ID `json:"member_ids"`
	CreatedAt time.Time     `json:"created_at"`
}

// GroupRequest is the body of POST /groups and PATCH /groups/{id}.
type GroupRequest struct {
	Name string `json:"name"`
}

// InvitationRequest is the body of POST /invitations.
type InvitationRequest struct {
	UserID protocol.ID `json:"user_id"`
}

// An Invitation lets a person enrol one device or register one passkey.
// Code and URL are shown once, when it is made.
type Invitation struct {
	ID        protocol.ID `json:"id"`
	UserID    protocol.ID `json:"user_id"`
	CreatedBy protocol.ID `json:"created_by,omitzero"` // unset for the operator
	CreatedAt time.Time   `json:"created_at"`
	ExpiresAt time.Time   `json:"expires_at"`
	Code      string      `json:"code,omitzero"`
	URL       string      `json:"url,omitzero"` // the console, with the code in its fragment
}

// The kinds of [Device].
const (
	DeviceNative  = "native"
	DeviceConsole = "console"
)

// A Device is an app, a command line or a browser in which a person has logged in.
type Device struct {
	ID           protocol.ID `json:"id"`
	UserID       protocol.ID `json:"user_id"`
	Kind         string      `json:"kind"`
	Name         string      `json:"name"`
	HasStepUpKey bool        `json:"has_step_up_key"`
	CreatedAt    time.Time   `json:"created_at"`
	LastSeenAt   time.Time   `json:"last_seen_at"`
	RevokedAt    time.Time   `json:"revoked_at,omitzero"`
}

// A Login is one enrolment of a person on a device.
type Login struct {
	ID        protocol.ID          `json:"id"`
	UserID    protocol.ID          `json:"user_id"`
	DeviceID  protocol.ID          `json:"device_id"`
	CreatedAt time.Time            `json:"created_at"`
	ExpiresAt time.Time            `json:"expires_at"`
	EndedAt   time.Time            `json:"ended_at,omitzero"`
	EndReason protocol.CloseReason `json:"end_reason,omitzero"`
}

// APITokenRequest is the body of POST /tokens.
type APITokenRequest struct {
	Kind      string    `json:"kind"` // SubjectAgent or SubjectApp
	Name      string    `json:"name"`
	ExpiresAt time.Time `json:"expires_at,omitzero"`
}

// An APIToken identifies an agent or an app. Token is shown once, when it is made.
type APIToken struct {
	ID protocol.ID `json:"id"`
	APITokenRequest
	CreatedBy protocol.ID `json:"created_by"`
	CreatedAt time.Time   `json:"created_at"`
	Token     string      `json:"token,omitzero"`
}
