package identity

import (
	"context"
	"errors"
	"time"

	"github.com/google/uuid"

	"bothy.example/terminal/reference/internal/server/store"
	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
)

// A challenge is to be signed once, for one purpose, within challenge_ttl (IDN-11).
//
// It is not stored. Its ID holds the time, and its value is an HMAC that only
// the server can make, so asking for challenges costs the database nothing.
type challenge struct {
	id      protocol.ID
	value   string
	expires time.Time
}

// The purposes of a challenge, and what each is bound to.
const (
	forStepUp       = "step-up"       // the login
	forConsoleLogin = "console login" // nothing
	forInvitation   = "invitation"    // the invitation
	forNewPasskey   = "new passkey"   // the login
	forApproval     = "approval"      // the approval
)

var errChallengeUnusable = unauthenticated(api.ReasonChallengeUnusable, "the challenge has expired or was used; ask for a new one")

func (s *Service) challenge(id protocol.ID, purpose string, boundTo protocol.ID) challenge {
	return challenge{
		id:      id,
		value:   s.keys.MAC("challenge "+purpose, id.String()+boundTo.String()),
		expires: time.Unix(uuid.UUID(id).Time().UnixTime()).Add(s.cfg.Auth.ChallengeTTL),
	}
}

// spend is for after the answer has been verified: only that shows the ID to be the server's.
func (c challenge) spend(ctx context.Context, tx *store.Tx) error {
	if !tx.Now.Before(c.expires) {
		return errChallengeUnusable
	}
	err := spend(ctx, tx, c.id.String(), c.expires)
	if errors.Is(err, errSpent) {
		return errChallengeUnusable
	}
	return err
}

func (c challenge) bytes() []byte {
	raw, _ := protocol.DecodeBase64(c.value) // a MAC is base64url
	return raw
}
