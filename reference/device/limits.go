package device

import (
	"context"
	"errors"
	"maps"
	"net/http"
	"net/url"
	"slices"

	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
)

// ErrNoNames is the error of an open with a name, on a server without the extension limits.
var ErrNoNames = errors.New("this server has no names for sessions")

// WithLimits returns a filter under which [Client.Sessions] gives names and deadlines, where the server has them (LIM-8).
func WithLimits(filter url.Values) url.Values {
	query := url.Values{"with": {"limits"}}
	maps.Copy(query, filter)
	return query
}

// RenameSession names a session of the person's own. An empty name removes the one that it has.
func (c *Client) RenameSession(ctx context.Context, id protocol.ID, name string) (api.Session, error) {
	return Call[api.Session](ctx, c, Request{Method: http.MethodPut, Path: sessionPath(id) + "/name", Body: api.SessionNameRequest{Name: optional(name)}})
}

// HostLimits fetches the limits of a host. A server without the extension limits answers not_found.
func (c *Client) HostLimits(ctx context.Context, host protocol.ID) (api.HostLimits, error) {
	return Call[api.HostLimits](ctx, c, Request{Method: http.MethodGet, Path: hostPath(host) + "/limits"})
}

// Preview returns the sessions that r would end, or end sooner, and changes nothing (LIM-13). It waits for no rate limit.
func (c *Client) Preview(ctx context.Context, r Request) (preview api.Preview, err error) {
	asked := api.PreviewRequest{Method: r.Method, Path: r.Path}
	if r.Body != nil {
		if asked.Body, err = protocol.EncodeJSON(r.Body); err != nil {
			return preview, err
		}
	}
	err = c.call(ctx, Request{Method: http.MethodPost, Path: "/preview", Version: r.Version, Body: asked, NoWait: true}, &preview)
	return preview, err
}

func optional(name string) *string {
	if name == "" {
		return nil
	}
	return &name
}

// orNoNames tells a server that does not know names from one that refuses this name.
func orNoNames(err error) error {
	if p, ok := errors.AsType[*api.Problem](err); ok && slices.Contains(p.Errors, protocol.FieldError{Pointer: "/name", Code: protocol.FieldUnknown}) {
		return ErrNoNames
	}
	return err
}
