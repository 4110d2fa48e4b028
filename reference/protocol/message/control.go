package message

import (
	"strings"
	"time"

	"bothy.example/terminal/reference/protocol"
)

// Ready accepts a host's login, or brings a new declaration. A [Report] answers it.
type Ready struct {
	HostID         protocol.ID             `json:"host_id"`
	State          string                  `json:"state"`
	LLMCredentials protocol.LLMCredentials `json:"llm_credentials"`
}

// Heartbeat shows that a host is alive.
type Heartbeat struct {
	ActiveSessions int `json:"active_sessions"`
}

// HeartbeatAck answers a [Heartbeat], with the token keys if they have changed.
type HeartbeatAck struct {
	ServerTime time.Time      `json:"server_time"`
	JWKS       *protocol.JWKS `json:"jwks,omitzero"`
}

// SessionOpen asks a host for one data connection, for an open or an attach.
type SessionOpen struct {
	SessionID protocol.ID `json:"session_id"`
	DataPath  string      `json:"data_path"`
	Profile   string      `json:"profile"`
	ExpiresAt time.Time   `json:"expires_at"`
}

// SessionClose tells a host to end a session.
type SessionClose struct {
	SessionID   protocol.ID          `json:"session_id"`
	CloseReason protocol.CloseReason `json:"close_reason"`
}

// SessionStarted reports a new PTY.
type SessionStarted struct {
	SessionID protocol.ID `json:"session_id"`
}

// SessionEnded reports that a session has ended on the host.
type SessionEnded struct {
	SessionID   protocol.ID          `json:"session_id"`
	CloseReason protocol.CloseReason `json:"close_reason"`
	CloseDetail protocol.CloseDetail `json:"close_detail,omitzero"`
	ExitCode    *int32               `json:"exit_code,omitzero"`
}

// SessionEndedAck says that the server has stored an end. It belongs to [protocol.ExtEndedAck].
type SessionEndedAck struct {
	SessionID protocol.ID `json:"session_id"`
}

// Error refuses one message of a host. The connection stays open.
type Error struct {
	FailedOp string `json:"op"`
	Code     string `json:"code"`
	Detail   string `json:"detail,omitzero"`
}

// The codes of an [Error].
const (
	CodeValidationFailed = "validation_failed"
	CodeNotFound         = "not_found"
)

// ValidDataPath reports whether a host may dial the data_path of a [SessionOpen].
// It allows unreserved characters alone, so that no escape can hide "..".
func ValidDataPath(path string) bool {
	const allowed = "/-._~0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
	rest, found := strings.CutPrefix(path, "/api/v1/hosts/sessions/")
	return found && rest != "" && len(rest) <= 256 && strings.Trim(rest, allowed) == "" && !strings.Contains(rest, "..")
}

// Op implements [Message].
func (Ready) Op() string { return "ready" }

// Op implements [Message].
func (Heartbeat) Op() string { return "heartbeat" }

// Op implements [Message].
func (HeartbeatAck) Op() string { return "heartbeat_ack" }

// Op implements [Message].
func (SessionOpen) Op() string { return "session.open" }

// Op implements [Message].
func (SessionClose) Op() string { return "session.close" }

// Op implements [Message].
func (SessionStarted) Op() string { return "session.started" }

// Op implements [Message].
func (SessionEnded) Op() string { return "session.ended" }

// Op implements [Message].
func (SessionEndedAck) Op() string { return "session.ended_ack" }

// Op implements [Message].
func (Error) Op() string { return "error" }
