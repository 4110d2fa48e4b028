package api

import (
	"encoding/json"
	"time"

	"bothy.example/terminal/reference/protocol"
)

// EnrolRequest is the body of POST /auth/enrol. The key of its DPoP proof becomes the device's.
type EnrolRequest struct {
	Code       string        `json:"code"`
	DeviceName string        `json:"device_name"`
	StepUpJWK  *protocol.JWK `json:"step_up_jwk,omitzero"`
}

// RefreshRequest is the body of POST /auth/refresh, sent with a DPoP proof and no access token.
type RefreshRequest struct {
	RefreshToken string `json:"refresh_token"`
}

// Tokens answers an enrolment or a refresh.
type Tokens struct {
	UserID       protocol.ID `json:"user_id"`
	DeviceID     protocol.ID `json:"device_id"`
	LoginID      protocol.ID `json:"login_id"`
	AccessToken  string      `json:"access_token"`
	ExpiresIn    int64       `json:"expires_in"` // seconds
	RefreshToken string      `json:"refresh_token"`
}

// StepUpChallenge answers POST /auth/step-up/challenge.
type StepUpChallenge struct {
	ChallengeID    protocol.ID     `json:"challenge_id"`
	Challenge      string          `json:"challenge"`
	ExpiresAt      time.Time       `json:"expires_at"`
	PasskeyOptions json.RawMessage `json:"passkey_options,omitzero"`
}

// DeviceKeyStepUpRequest is the body of POST /auth/step-up/device-key.
type DeviceKeyStepUpRequest struct {
	ChallengeID protocol.ID `json:"challenge_id"`
	Signature   string      `json:"signature"`
}

// PasskeyStepUpRequest is the body of POST /auth/step-up/passkey.
type PasskeyStepUpRequest struct {
	ChallengeID protocol.ID     `json:"challenge_id"`
	Credential  json.RawMessage `json:"credential"`
}

// StepUp answers a step-up.
type StepUp struct {
	StepUpAt   time.Time `json:"step_up_at"`
	ValidUntil time.Time `json:"valid_until"`
}
