package device

import (
	"context"
	"crypto"
	"fmt"
	"net/http"
	"time"

	"bothy.example/terminal/reference/protocol/api"
	"bothy.example/terminal/reference/protocol/token"
)

// A StepUpFunc steps up the login of c. Need says what for, as an approval in
// a browser is bound to that.
type StepUpFunc func(ctx context.Context, c *Client, need api.StepUpApprovalRequest) error

// KeyStepUp returns a [StepUpFunc] that signs with the device's step-up key.
func KeyStepUp(key crypto.Signer) StepUpFunc {
	return func(ctx context.Context, c *Client, _ api.StepUpApprovalRequest) error { return c.StepUp(ctx, key) }
}

// StepUp answers a new challenge with the device's step-up key (DEV-5).
func (c *Client) StepUp(ctx context.Context, key crypto.Signer) error {
	var challenge api.StepUpChallenge
	if err := c.call(ctx, Request{Method: http.MethodPost, Path: "/auth/step-up/challenge"}, &challenge); err != nil {
		return err
	}
	signature, err := token.SignStepUp(key, c.Tokens().LoginID, challenge.Challenge, time.Now())
	if err != nil {
		return err
	}
	answer := api.DeviceKeyStepUpRequest{ChallengeID: challenge.ChallengeID, Signature: signature}
	return c.call(ctx, Request{Method: http.MethodPost, Path: "/auth/step-up/device-key", Body: answer}, nil)
}

func stepUpError(err error) error { return fmt.Errorf("stepping up: %w", err) }
