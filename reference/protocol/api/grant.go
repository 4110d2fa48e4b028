package api

import (
	"time"

	"bothy.example/terminal/reference/protocol"
)

// The fixed words of a grant.
const (
	SubjectUser        = "user"
	SubjectGroup       = "group"
	TargetHost         = "host"
	CapabilityTerminal = "terminal"
)

// GrantRequest is the body of POST /grants.
type GrantRequest struct {
	SubjectKind  string      `json:"subject_kind"`
	SubjectID    protocol.ID `json:"subject_id"`
	TargetKind   string      `json:"target_kind"`
	TargetID     protocol.ID `json:"target_id"`
	Capabilities []string    `json:"capabilities"`
	Reason       string      `json:"reason"`
	ExpiresAt    time.Time   `json:"expires_at,omitzero"`
}

// A Grant lets a person or a group open terminals on a host.
type Grant struct {
	ID protocol.ID `json:"id"`
	GrantRequest
	GrantedBy protocol.ID `json:"granted_by"`
	GrantedAt time.Time   `json:"granted_at"`
}
