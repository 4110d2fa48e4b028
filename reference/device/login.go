package device

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"bothy.example/terminal/reference/protocol/api"
)

// ErrNoLogin marks a client that was never enrolled, or whose login has ended.
var ErrNoLogin = errors.New("this device is not logged in")

// Tokens returns the login's present tokens.
func (c *Client) Tokens() api.Tokens {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.tokens
}

// SetTokens adopts and saves the tokens of a login.
func (c *Client) SetTokens(tokens api.Tokens) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.tokens = tokens
	if c.config.SaveTokens == nil {
		return nil
	}
	if err := c.config.SaveTokens(tokens); err != nil {
		return fmt.Errorf("saving the login: %w", err)
	}
	return nil
}

// Enrol redeems an enrolment code or an invitation, and so logs the device in.
func (c *Client) Enrol(ctx context.Context, request api.EnrolRequest) error {
	return c.fetchTokens(ctx, "/auth/enrol", request)
}

// Refresh renews the access token. [Client.Do] does so by itself; this is the reaction to 4004.
func (c *Client) Refresh(ctx context.Context) error {
	return c.forgetIfRevoked(c.renew(ctx, c.Tokens()))
}

// Logout ends the login, with its sessions, and erases its tokens.
func (c *Client) Logout(ctx context.Context) error {
	err := c.call(ctx, Request{Method: http.MethodPost, Path: "/auth/logout"}, nil)
	if err != nil && !IsProblem(err, api.CodeSessionRevoked) {
		return err
	}
	return c.SetTokens(api.Tokens{})
}

// renew replaces stale, unless another request has done so meanwhile.
func (c *Client) renew(ctx context.Context, stale api.Tokens) error {
	c.renewing.Lock()
	defer c.renewing.Unlock()
	switch {
	case c.Tokens() != stale:
		return nil
	case stale.RefreshToken == "":
		return ErrNoLogin
	}
	return c.fetchTokens(ctx, "/auth/refresh", api.RefreshRequest{RefreshToken: stale.RefreshToken})
}

func (c *Client) fetchTokens(ctx context.Context, path string, body any) error {
	var tokens api.Tokens
	if err := c.send(ctx, Request{Method: http.MethodPost, Path: path, Body: body}, "", &tokens); err != nil {
		return err
	}
	return c.SetTokens(tokens)
}

// forgetIfRevoked erases the tokens when err says that the login has ended (DEV-40).
func (c *Client) forgetIfRevoked(err error) error {
	if reaction, _ := React(err); reaction == Logout {
		if saving := c.SetTokens(api.Tokens{}); saving != nil {
			return errors.Join(err, saving)
		}
	}
	return err
}
