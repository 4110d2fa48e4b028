package api

import (
	"encoding/json"
	"time"

	"bothy.example/terminal/reference/protocol"
)

// SessionLimits are what bounds the sessions of a host.
type SessionLimits struct {
	IdleTimeoutMS        int64 `json:"idle_timeout_ms"`
	DetachGraceMS        int64 `json:"detach_grace_ms"`
	MaxSessionDurationMS int64 `json:"max_session_duration_ms"`
	OutputCounts         bool  `json:"output_counts"` // as activity, for the idle limit
}

// ChosenLimits are what an owner has set for a host. What is nil has its default.
type ChosenLimits struct {
	IdleTimeoutMS        *int64 `json:"idle_timeout_ms,omitzero"`
	DetachGraceMS        *int64 `json:"detach_grace_ms,omitzero"`
	MaxSessionDurationMS *int64 `json:"max_session_duration_ms,omitzero"`
	OutputCounts         bool   `json:"output_counts,omitzero"`
}

// HostLimits answers GET and PUT /hosts/{id}/limits.
type HostLimits struct {
	Chosen   ChosenLimits  `json:"chosen"`
	InForce  SessionLimits `json:"in_force"`
	Defaults SessionLimits `json:"defaults"`
	Ceilings SessionLimits `json:"ceilings"`
	// HostFollows is false for a host that ends sessions by the defaults, whatever is chosen (LIM-2).
	HostFollows bool  `json:"host_follows"`
	Version     int64 `json:"version"` // the host's
}

// HostLimitsRequest is the body of PUT /hosts/{id}/limits.
type HostLimitsRequest struct {
	Limits ChosenLimits `json:"limits"`
	Reason string       `json:"reason"`
}

// FieldAboveCeiling is the field code for a limit that the server's operator does not allow.
const FieldAboveCeiling = "above_ceiling"

// A Deadline says when and why a session ends if nothing more happens, and at the latest (LIM-8).
type Deadline struct {
	At           time.Time            `json:"at"`
	InMS         int64                `json:"in_ms"`
	Reason       protocol.CloseReason `json:"reason"`
	LatestInMS   int64                `json:"latest_in_ms"`
	LatestReason protocol.CloseReason `json:"latest_reason"`
	Limits       SessionLimits        `json:"limits"`
}

// WarnBefore is how long before its end a session's person is warned (LIM-10).
const WarnBefore = 5 * time.Minute

// Attached returns how long a session has left, as its attached device reckons from the time that
// has passed since this answer, its last input and the last output (LIM-9), and whether to warn (LIM-10).
func (d Deadline) Attached(sinceAnswer, sinceInput, sinceOutput time.Duration) (left time.Duration, reason protocol.CloseReason, warn bool) {
	if d.Limits.OutputCounts {
		sinceInput = min(sinceInput, sinceOutput)
	}
	idle, latest := Millis(d.Limits.IdleTimeoutMS), Millis(d.LatestInMS)-sinceAnswer
	if left := idle - sinceInput; left < latest {
		return max(left, 0), protocol.ReasonIdleTimeout, left <= min(WarnBefore, idle/2)
	}
	return max(latest, 0), d.LatestReason, latest <= WarnBefore
}

// Millis reads a time in milliseconds. It keeps a peer's number between none and a century, so that sums cannot overflow.
func Millis(ms int64) time.Duration {
	const century = 100 * 365 * 24 * 3600 * 1000
	return time.Duration(min(max(ms, 0), century)) * time.Millisecond
}

// SessionNameRequest is the body of PUT /terminal/sessions/{id}/name. Without a name it removes the session's.
type SessionNameRequest struct {
	Name *string `json:"name,omitzero"`
}

// PreviewRequest is the body of POST /preview: a request that is not to take effect.
type PreviewRequest struct {
	Method string          `json:"method"`
	Path   string          `json:"path"` // after [Prefix]
	Body   json.RawMessage `json:"body,omitzero"`
}

// A Preview has the sessions that a request would end, or end sooner, each with its new deadline (LIM-13).
type Preview struct {
	Sessions []Session `json:"sessions"`
	Count    int       `json:"count"` // which may be more than are listed
}
