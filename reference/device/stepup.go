package device

import (
	"context"
	"crypto"
	"errors"
	"fmt"
	"net/http"
	"time"

	"bothy.example/terminal/reference/protocol/api"
	"bothy.example/terminal/reference/protocol/token"
)

// A StepUpFunc steps up the login of c. Need says what for, as an approval in
// a browser is bound to that. For an open or an attach, ctx ends once the request
// that spends the step-up has its answer, so programs that share a login can take turns.
type StepUpFunc func(ctx context.Context, c *Client, need api.StepUpApprovalRequest) error

// KeyStepUp returns a [StepUpFunc] that signs with the device's step-up key.
func KeyStepUp(key crypto.Signer) StepUpFunc {
	return func(ctx context.Context, c *Client, _ api.StepUpApprovalRequest) error { return c.StepUp(ctx, key) }
}

var challengeRequest = Request{Method: http.MethodPost, Path: "/auth/step-up/challenge"}

// StepUp answers a new challenge with the device's step-up key (DEV-5).
func (c *Client) StepUp(ctx context.Context, key crypto.Signer) error {
	if early := c.challenge.take(ctx); early != nil {
		err := c.answer(ctx, key, *early)
		if problem, ok := errors.AsType[*api.Problem](err); !ok || problem.Reason != api.ReasonChallengeUnusable {
			return err
		}
	}
	var challenge api.StepUpChallenge
	if err := c.call(ctx, challengeRequest, &challenge); err != nil {
		return err
	}
	return c.answer(ctx, key, challenge)
}

func (c *Client) answer(ctx context.Context, key crypto.Signer, challenge api.StepUpChallenge) error {
	signature, err := token.SignStepUp(key, c.Tokens().LoginID, challenge.Challenge, time.Now())
	if err != nil {
		return err
	}
	answer := api.DeviceKeyStepUpRequest{ChallengeID: challenge.ChallengeID, Signature: signature}
	return c.call(ctx, Request{Method: http.MethodPost, Path: "/auth/step-up/device-key", Body: answer}, nil)
}

func stepUpError(err error) error { return fmt.Errorf("stepping up: %w", err) }
