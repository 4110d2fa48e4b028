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

// The further results of an [AuditEntry], whose result is otherwise its outcome (AUD-11).
const (
	AuditFailed = "failed"  // the server allowed an open or an attach, which the host refused or which failed
	AuditStepUp = "step_up" // a denial that only asked for a step-up
)

// An AuditEnd tells how the session of an [AuditEntry] ended.
type AuditEnd struct {
	At          time.Time            `json:"at"`
	CloseReason protocol.CloseReason `json:"close_reason"`
	CloseDetail protocol.CloseDetail `json:"close_detail,omitzero"`
	ExitCode    *int32               `json:"exit_code,omitzero"`
}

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
	// Result and End say what came of it, if the list was asked for results. They are no part of the row either.
	Result string    `json:"result,omitzero"`
	End    *AuditEnd `json:"end,omitzero"`
}
