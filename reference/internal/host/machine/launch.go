package machine

import (
	"context"
	"time"

	"bothy.example/terminal/reference/internal/host/config"
	"bothy.example/terminal/reference/protocol"
)

// OpeningTimeout bounds the checks and the launcher of one opening together.
// It is below the 20 s after which a server gives an opening up by default.
const OpeningTimeout = 15 * time.Second

// A Launcher says what a profile starts. It is asked after the checks that
// precede a PTY have passed.
type Launcher interface {
	// Command fails with a [Refusal], or with an error that counts as pty_failed.
	Command(ctx context.Context, o Opening) (Command, error)
}

// An Opening is an admitted request for a PTY.
type Opening struct {
	SessionUser    string
	Profile        config.Profile
	Workdir        string // for the kind claude
	LLMCredentials protocol.LLMCredentials
	Verdict        Verdict
}

// A Command is what a helper starts on a PTY.
type Command struct {
	Path string   `json:"path,omitzero"` // empty: the account's shell, as a login shell
	Args []string `json:"args,omitzero"` // without the program's name
	Dir  string   `json:"dir,omitzero"`  // empty: the home
	Env  []string `json:"env,omitzero"`  // NAME=value, over the helper's allow-listed environment

	// Line, unless it is empty, is what the account's shell runs with -c, and not as a login shell. It need not be UTF-8.
	Line  []byte `json:"line,omitzero"`
	Pipes bool   `json:"pipes,omitzero"` // in place of a PTY
}

// A Refusal is the close detail with which an opening fails.
type Refusal protocol.CloseDetail

func (r Refusal) Error() string { return "refused: " + string(r) }
