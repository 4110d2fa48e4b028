package device

import (
	"context"
	"net/http"
	"net/url"

	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
)

func hostPath(id protocol.ID) string    { return "/hosts/" + id.String() }
func sessionPath(id protocol.ID) string { return "/terminal/sessions/" + id.String() }

// Hosts lists the hosts that the person can see.
func (c *Client) Hosts(ctx context.Context) ([]api.Host, error) {
	return List[api.Host](ctx, c, "/hosts", nil)
}

// Host fetches one host.
func (c *Client) Host(ctx context.Context, id protocol.ID) (api.Host, error) {
	return Call[api.Host](ctx, c, Request{Method: http.MethodGet, Path: hostPath(id)})
}

// CreateHost adds a host and returns its pairing code. It is for owners.
func (c *Client) CreateHost(ctx context.Context, r api.CreateHostRequest) (api.PairingCode, error) {
	return Call[api.PairingCode](ctx, c, Request{Method: http.MethodPost, Path: "/hosts", Body: r})
}

// ConfirmHost activates a paired host, if it is still as fetched. It is for owners.
func (c *Client) ConfirmHost(ctx context.Context, h api.Host, r api.ConfirmHostRequest) (api.Host, error) {
	return Call[api.Host](ctx, c, Request{Method: http.MethodPost, Path: hostPath(h.ID) + "/confirm", Version: h.Version, Body: r})
}

// Sessions lists the person's sessions, or all for an owner. The filter takes host_id and state.
func (c *Client) Sessions(ctx context.Context, filter url.Values) ([]api.Session, error) {
	return List[api.Session](ctx, c, "/terminal/sessions", filter)
}

// Session fetches one session.
func (c *Client) Session(ctx context.Context, id protocol.ID) (api.Session, error) {
	return Call[api.Session](ctx, c, Request{Method: http.MethodGet, Path: sessionPath(id)})
}

// CloseSession ends a session without attaching to it.
func (c *Client) CloseSession(ctx context.Context, id protocol.ID, reason string) (api.Session, error) {
	return Call[api.Session](ctx, c, Request{Method: http.MethodPost, Path: sessionPath(id) + "/close", Body: api.ReasonRequest{Reason: reason}})
}
