package api

import (
	"encoding/json"
	"time"

	"bothy.example/terminal/reference/protocol"
)

// The outcomes of an [AuditEntry].
const (
	AuditAllowed = "allowed"
	AuditDenied  = "denied"
)

// An AuditEntry is one row of the audit chain. It holds IDs and codes only.
type AuditEntry struct {
	Seq       int64           `json:"seq"`
	At        time.Time       `json:"at"`
	Action    string          `json:"action"`
	Outcome   string          `json:"outcome"`
	ActorKind string          `json:"actor_kind"`
	ActorID   protocol.ID     `json:"actor_id,omitzero"`
	DeviceID  protocol.ID     `json:"device_id,omitzero"`
	TargetID  protocol.ID     `json:"target_id,omitzero"`
	HostID    protocol.ID     `json:"host_id,omitzero"`
	SessionID protocol.ID     `json:"session_id,omitzero"`
	Detail    json.RawMessage `json:"detail"` // an object of codes, whole numbers and booleans
	Hash      string          `json:"hash"`
	// Names has the latest names for the IDs above, if the list was asked for them. It is no part of the row.
	Names map[protocol.ID]string `json:"names,omitzero"`
}
