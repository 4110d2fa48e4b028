package message

import "bothy.example/terminal/reference/protocol"

// Limits tells a host the limits in force on it. It belongs to [protocol.ExtLimits] (LIM-4).
type Limits struct {
	IdleTimeoutMS int64 `json:"idle_timeout_ms"`
	DetachGraceMS int64 `json:"detach_grace_ms"`
	OutputCounts  bool  `json:"output_counts"`
}

// MaxActivity bounds the entries of an [Activity].
const MaxActivity = 1024

// Activity names the sessions that have printed. It belongs to [protocol.ExtLimits] (LIM-7).
type Activity struct {
	Sessions []SessionActivity `json:"sessions"`
}

// A SessionActivity says how long ago a session last had input or output.
type SessionActivity struct {
	SessionID protocol.ID `json:"session_id"`
	IdleMS    int64       `json:"idle_ms"`
}

// Op implements [Message].
func (Limits) Op() string { return "limits" }

// Op implements [Message].
func (Activity) Op() string { return "activity" }
