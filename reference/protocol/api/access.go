package api

import "bothy.example/terminal/reference/protocol"

// Access says whether a person could open a terminal on a host now, given a step-up.
type Access struct {
	HostID protocol.ID `json:"host_id"`
	UserID protocol.ID `json:"user_id"`
	// Obstacles has the reason of each refusal in the order of the rules, or its code if it has no reason.
	// A disabled person's first is user_disabled. It is empty if the person could open.
	Obstacles []string `json:"obstacles"`
}

// FreeAccounts are the session users that a host reports, and that have never been assigned.
type FreeAccounts struct {
	OSUsers []string `json:"os_users"`
}
