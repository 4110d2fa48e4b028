package machine

import (
	"context"

	"bothy.example/terminal/reference/protocol"
)

// An Adviser is a [Checks] that also serves the operator's commands.
type Adviser interface {
	// Trial returns checks whose runs leave the Adviser's findings as they are. The two never run side by side.
	Trial() Trial
	// Succeed takes over what a full run must not forget, from the checks that a reload is to replace.
	Succeed(earlier Checks)
	// Abandon ends the work that outlasts a run.
	Abandon()
	// Logins returns, in words, the steps that rid user's account of subscription
	// logins. With remove it takes them. It may be called during a run.
	Logins(ctx context.Context, llm protocol.LLMCredentials, user string, remove bool) ([]string, error)
}

// A Trial is a [Checks] whose verdicts nobody acts on.
type Trial interface {
	Checks
	// Abandon ends the work that outlasts a run.
	Abandon()
}
