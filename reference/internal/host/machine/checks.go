// Package machine states what the host service needs from the machine it runs
// on: its checks, its way of reaching helpers, and what each profile starts.
// Production supplies ones that keep accounts apart; the demo's serve one user.
package machine

import (
	"context"

	"bothy.example/terminal/reference/internal/host/config"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/message"
)

// Checks judges the machine. The service makes one call at a time, and each
// returns the whole present verdict. A check that cannot run is a failed
// check, so there is no error to return.
type Checks interface {
	// Full runs all eleven checks: at start, when the declaration changes,
	// and on the operator's command. Work that outlasts the call, such as the
	// entry scan, may go on until the helpers are closed.
	Full(ctx context.Context, s Situation) Verdict
	// Quick runs the checks that precede every PTY and recur at the interval.
	// The others keep the results of the last full run. If ctx ends, it returns
	// soon, and its verdict is dropped.
	Quick(ctx context.Context, s Situation) Verdict
}

// A Situation is what the service knows and the checks cannot find out.
type Situation struct {
	ServerURL      string
	LLMCredentials protocol.LLMCredentials // as last declared; none before the first login
	EverBound      []string                // every session user that was ever tied to a person
	// Opening says that a PTY waits for this run, which then does only what HST-17 asks for.
	Opening bool
	// Recheck asks for a Quick run soon, as when an entry scan has finished. It does not block.
	Recheck func()
}

// A Verdict is the report to the server and its consequences on the host.
type Verdict struct {
	Findings     []message.Finding
	Profiles     []config.Profile // those offered
	SessionUsers []SessionUser
	IsServerHost bool

	ClaudeBin  string   // resolved; empty when it counts as empty
	SearchPath []string // the fixed search list

	// NoStart makes a starting service report and exit. Fatal does the same to a running one.
	NoStart, Fatal bool
	// Halt, if not empty, is the close detail with which every session ends and none opens.
	Halt protocol.CloseDetail
	// Blocked does the same for single session users.
	Blocked map[string]protocol.CloseDetail
	// Scanning says that an entry scan has yet to finish.
	Scanning bool

	// Causes has a line for each finding with such a consequence. Like Local, it is for the operator alone.
	Causes []string
	// Local is for the operator alone, and may name accounts and paths. The
	// service hands it to the doctor command unread.
	Local []byte
}

// Bar returns the close detail that keeps user from having sessions, or "".
func (v Verdict) Bar(user string) protocol.CloseDetail {
	if v.Halt != "" {
		return v.Halt
	}
	return v.Blocked[user]
}

// A SessionUser is an account as reported, with the working directories that
// remain. A token's wdi indexes Workdirs.
type SessionUser struct {
	Name     string
	Workdirs []config.Workdir
}
