package device

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"bothy.example/terminal/reference/protocol"
	"bothy.example/terminal/reference/protocol/api"
	"bothy.example/terminal/reference/protocol/dpop"
)

const maxNonceRetries = 3

// A Request is one call of the HTTP API.
type Request struct {
	Method string
	Path   string // after /api/v1
	Query  url.Values
	Body   any
	// Version is sent as If-Match, unless it is 0.
	Version int64
	// Anonymous leaves the access token out, for the routes by which a device gets one.
	Anonymous bool
	// NoWait returns a 429 at once, for a caller that paces its requests by itself.
	NoWait bool

	page  bool // of a list, which its caller could not take up again
	offer protocol.Extensions
}

// An HTTPError is a server's refusal. It unwraps to its [*api.Problem].
type HTTPError struct {
	*api.Problem
	RetryAfter time.Duration
}

func (e *HTTPError) Unwrap() error { return e.Problem }

// IsProblem reports whether err is a refusal with this code.
func IsProblem(err error, code string) bool {
	problem, ok := errors.AsType[*api.Problem](err)
	return ok && problem.Code == code
}

// Do makes a request and decodes its answer into answer, which may be nil. It
// renews the access token and steps up as the server demands, once each (DEV-4).
func (c *Client) Do(ctx context.Context, r Request, answer any) error {
	return c.doWithStepUp(ctx, r, answer, api.StepUpApprovalRequest{Action: api.ActionManage})
}

func (c *Client) doWithStepUp(ctx context.Context, r Request, answer any, need api.StepUpApprovalRequest) error {
	err := c.call(ctx, r, answer)
	if !IsProblem(err, api.CodeStepUpRequired) || c.config.StepUp == nil {
		return err
	}
	if err := c.config.StepUp(ctx, c, need); err != nil {
		return stepUpError(err)
	}
	return c.call(ctx, r, answer)
}

// call makes a request under the login, and never steps up.
func (c *Client) call(ctx context.Context, r Request, answer any) error {
	if r.Anonymous {
		return c.send(ctx, r, "", answer)
	}
	tokens := c.Tokens()
	if tokens.AccessToken == "" {
		return ErrNoLogin
	}
	err := c.send(ctx, r, tokens.AccessToken, answer)
	if IsProblem(err, api.CodeTokenExpired) && tokens.RefreshToken != "" {
		if err = c.renew(ctx, tokens); err == nil {
			err = c.send(ctx, r, c.Tokens().AccessToken, answer)
		}
	}
	return c.forgetIfRevoked(err)
}

func (c *Client) send(ctx context.Context, r Request, accessToken string, answer any) error {
	try := func() error { return c.sendWithNonce(ctx, r, accessToken, answer) }
	if r.page || c.config.OnRateLimit != nil && !r.NoWait {
		return c.waitOutRateLimit(ctx, try)
	}
	return try()
}

// sendWithNonce repeats a request while the server asks for its nonce (DEV-2).
func (c *Client) sendWithNonce(ctx context.Context, r Request, accessToken string, answer any) error {
	for retries := 0; ; retries++ {
		err := c.sendOnce(ctx, r, accessToken, answer)
		if !IsProblem(err, api.CodeUseDPoPNonce) || retries == maxNonceRetries {
			return err
		}
	}
}

func (c *Client) sendOnce(ctx context.Context, r Request, accessToken string, answer any) error {
	request, err := c.build(ctx, r, accessToken)
	if err != nil {
		return err
	}
	response, err := c.http.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if nonce := response.Header.Get(dpop.NonceHeader); nonce != "" { // DEV-2
		c.mu.Lock()
		c.nonce = nonce
		c.mu.Unlock()
	}
	body, err := io.ReadAll(io.LimitReader(response.Body, protocol.MaxJSON+1))
	switch {
	case err != nil:
		return &url.Error{Op: "reading the answer of", URL: request.URL.String(), Err: err}
	case response.StatusCode/100 != 2:
		return refusal(response, body)
	case answer == nil:
		return nil
	}
	if err := protocol.DecodeOpenJSON(body, answer); err != nil {
		return fmt.Errorf("the server's answer to %s %s: %w", r.Method, r.Path, err)
	}
	return nil
}

func (c *Client) build(ctx context.Context, r Request, accessToken string) (*http.Request, error) {
	var body []byte
	var err error
	if r.Body != nil {
		if body, err = protocol.EncodeJSON(r.Body); err != nil {
			return nil, err
		}
	}
	request, err := http.NewRequestWithContext(ctx, r.Method, c.config.Server+api.Prefix+r.Path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	c.mu.Lock()
	nonce := c.nonce
	c.mu.Unlock()
	proof, err := dpop.Sign(c.config.Key, dpop.Request{Method: r.Method, URL: request.URL.String(), AccessToken: accessToken}, nonce, time.Now())
	if err != nil {
		return nil, err
	}
	request.Header.Set(dpop.Header, proof) // DEV-1
	if accessToken != "" {
		request.Header.Set("Authorization", "DPoP "+accessToken)
	}
	if body != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	if r.offer != "" { // EXT-1
		request.Header.Set(protocol.ExtensionsHeader, string(r.offer))
	}
	if r.Version != 0 {
		request.Header.Set("If-Match", fmt.Sprintf(`"%d"`, r.Version))
	}
	if len(r.Query) > 0 {
		request.URL.RawQuery = r.Query.Encode()
	}
	return request, nil
}

// refusal makes up a problem when the body holds none, as from a proxy.
func refusal(response *http.Response, body []byte) *HTTPError {
	problem := &api.Problem{}
	if protocol.DecodeOpenJSON(body, problem) != nil {
		problem = &api.Problem{Code: "http_" + strconv.Itoa(response.StatusCode), Detail: http.StatusText(response.StatusCode)}
	}
	problem.Status = response.StatusCode
	return &HTTPError{problem, retryAfter(response.Header)}
}

// Call is [Client.Do] for an answer of type T.
func Call[T any](ctx context.Context, c *Client, r Request) (answer T, err error) {
	err = c.Do(ctx, r, &answer)
	return answer, err
}

const (
	maxPages = 100_000
	pageSize = "1000" // the most that the API allows, since each page counts against the rate limit
)

// List fetches every page of the list at path. When it meets a rate limit it
// waits as the server says, for at most a minute a page.
func List[T any](ctx context.Context, c *Client, path string, filter url.Values) ([]T, error) {
	items, query := []T{}, url.Values{"limit": {pageSize}}
	maps.Copy(query, filter)
	for range maxPages {
		page, err := Call[api.Page[T]](ctx, c, Request{Method: http.MethodGet, Path: path, Query: query, page: true})
		if err != nil {
			return nil, err
		}
		items = append(items, page.Items...)
		if page.NextCursor == "" {
			return items, nil
		}
		if page.NextCursor == query.Get("cursor") {
			break
		}
		query.Set("cursor", page.NextCursor)
	}
	return nil, errors.New("the server's list does not end")
}
