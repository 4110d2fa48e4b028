// Package api holds the request and answer bodies of the HTTP API, and its paths.
// Write and read them with [protocol.EncodeJSON] and [protocol.DecodeJSON], which keep to strict JSON.
package api

import "bothy.example/terminal/reference/protocol"

// Prefix begins every path, after the server's base URL.
const Prefix = "/api/v1"

// ControlPath is where a host dials its control connection.
const ControlPath = Prefix + "/hosts/connect"

// DataPath returns where a host dials a session's data connection.
func DataPath(session protocol.ID) string {
	return Prefix + "/hosts/sessions/" + session.String() + "/stream"
}

// StreamPath returns where a device dials a session's stream.
func StreamPath(session protocol.ID) string {
	return Prefix + "/terminal/sessions/" + session.String() + "/stream"
}

// A Page is one part of a list. NextCursor is empty on the last.
type Page[T any] struct {
	Items      []T    `json:"items"`
	NextCursor string `json:"next_cursor,omitzero"`
}

// A ReasonRequest is the body of a change that needs nothing but its reason.
type ReasonRequest struct {
	Reason string `json:"reason"`
}
