package cli

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"bothy.example/terminal/reference/device"
	"bothy.example/terminal/reference/protocol/api"
)

const longestApproval = 15 * time.Minute

// approveInBrowser steps up by a passkey approval that is good for this one request.
func (a *app) approveInBrowser(ctx context.Context, c *device.Client, need api.StepUpApprovalRequest) error {
	approval, err := call[api.Approval](ctx, a, http.MethodPost, "/approvals", need)
	if err != nil {
		return err
	}
	defer a.terminal.Aside()()
	a.terminal.Say("Approve with your passkey at\n  %s\nif that page shows the code %s.", approval.URL, approval.Code)
	_, err = await(ctx, c, device.Request{Method: http.MethodPost, Path: "/approvals/" + approval.ID.String() + "/wait"})
	return err
}

func (a *app) loginInBrowser(ctx context.Context, request api.LoginApprovalRequest) error {
	approval, err := device.Call[api.Approval](ctx, a.client, device.Request{Method: http.MethodPost, Path: "/auth/login", Body: request, Anonymous: true})
	if err != nil {
		return err
	}
	a.terminal.Say("Approve with your passkey at\n  %s\nand type the code %s there.", approval.URL, approval.Code)
	outcome, err := await(ctx, a.client, device.Request{Method: http.MethodPost, Path: "/auth/login/" + approval.ID.String() + "/wait", Anonymous: true})
	if err != nil {
		return err
	}
	if outcome.Tokens == nil {
		return errors.New("the server approved the login and sent no tokens")
	}
	return a.client.SetTokens(*outcome.Tokens)
}

// await repeats a request that the server holds open until the person has decided.
func await(ctx context.Context, c *device.Client, wait device.Request) (api.ApprovalOutcome, error) {
	ctx, cancel := context.WithTimeout(ctx, longestApproval)
	defer cancel()
	for pace := time.Tick(time.Second); ; <-pace {
		outcome, err := device.Call[api.ApprovalOutcome](ctx, c, wait)
		switch reaction, _ := device.React(err); {
		case reaction == device.ReattachLater && ctx.Err() == nil: // the server may be restarting
		case err != nil || outcome.State == api.ApprovalApproved:
			return outcome, err
		case outcome.State != api.ApprovalPending:
			return outcome, fmt.Errorf("the request for approval is %s", outcome.State)
		}
	}
}
